//! What a session's line shows beyond its row.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use segue::core::agent::Retention;
use segue::core::read::files::resolved;
use segue::core::{AgentId, SessionRef};
use segue::{Env, Listed, Listing, Project, Segue};

use crate::message::{Item, Sessions, Source};

/// A workspace, as the fields of an [`Item`] describe it.
#[derive(Clone)]
struct Folder {
    place: String,
    group: String,
    is_gone: bool,
}

impl Folder {
    fn new(env: &Env, workspace: Option<&Utf8Path>) -> Self {
        let place = workspace.map_or("unknown folder".into(), |path| render::short_path(env, path));
        let workspace = workspace.filter(|path| path.is_absolute());
        let project = workspace.map(Project::of);
        // A home folder that is a repository of dotfiles would make one group of nearly everything.
        let is_group = |root: &&Utf8Path| {
            Some(*root) != workspace.map(resolved).as_deref() && *root != resolved(env.home())
        };
        let root = project.as_ref().map(Project::root).filter(is_group);
        Self {
            group: root.map_or_else(|| place.clone(), |root| render::short_path(env, root)),
            is_gone: !workspace.is_some_and(Utf8Path::is_dir),
            place,
        }
    }
}

/// Looks at each folder and each agent's settings once, however many sessions they have.
pub(super) struct Describer<'a> {
    segue: &'a Segue,
    now: Timestamp,
    places: HashMap<Option<Utf8PathBuf>, Folder>,
    installed: HashMap<AgentId, bool>,
    retentions: HashMap<AgentId, Option<Retention>>,
    kept: Option<HashMap<SessionRef, Timestamp>>,
}

impl<'a> Describer<'a> {
    pub fn new(segue: &'a Segue) -> Self {
        let (places, installed, retentions) = Default::default();
        Self { segue, now: segue.env().now(), places, installed, retentions, kept: None }
    }

    pub fn sessions<'l>(
        mut self,
        listing: Listing,
        unfiltered: impl IntoIterator<Item = &'l Listed>,
    ) -> Sessions {
        let agents: BTreeSet<_> = unfiltered.into_iter().map(|each| each.row.session.agent).collect();
        Sessions {
            hidden: listing.hidden_runs + listing.hidden_copies,
            items: listing.sessions.into_iter().map(|listed| self.item(listed)).collect(),
            agents: agents.into_iter().collect(),
            searched: Vec::new(),
        }
    }

    pub fn item(&mut self, Listed { session, row }: Listed) -> Arc<Item> {
        let (segue, store, agent) = (self.segue, &session.installation, row.session.agent);
        let folder = self.places.entry(row.workspace.clone());
        let Folder { place, group, is_gone } =
            folder.or_insert_with_key(|path| Folder::new(segue.env(), path.as_deref())).clone();
        let is_installed = *self.installed.entry(agent).or_insert_with(|| {
            segue
                .find_agent(agent.as_str())
                .is_some_and(|own| own.agent.launcher.is_some() && own.is_installed())
        });
        let retention =
            self.retentions.entry(store.id()).or_insert_with(|| store.agent.retention(&store.env));
        // A session is written no earlier than its last record, so a recent one's file need not be looked at.
        let expires = retention
            .filter(|retention| retention.period - self.now.duration_since(row.updated) < Retention::WARNING)
            .and_then(|retention| retention.expiry(&session.locator, &row))
            .filter(|end| end.duration_since(self.now) < Retention::WARNING)
            .filter(|_| self.kept.get_or_insert_with(|| kept(segue)).get(&row.session) < Some(&row.updated));
        let is_kept = session.is_kept();
        Arc::new(Item {
            group,
            is_gone,
            is_installed,
            is_kept,
            expires,
            ..Item::new(Source::Here(session), row, place)
        })
    }
}

/// When each session in the archive was kept. One that is safe there needs no warning.
fn kept(segue: &Segue) -> HashMap<SessionRef, Timestamp> {
    let archives = segue.installations().iter().filter(|each| each.agent.original_agent.is_some());
    let held = archives.flat_map(|archive| {
        let stored = archive.agent.store.scan(&archive.env).unwrap_or_default().into_iter();
        stored.map(|(locator, stamp)| (archive.session(locator).reference(), stamp.modified))
    });
    held.collect()
}
