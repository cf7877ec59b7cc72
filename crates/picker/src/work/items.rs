//! What a session's line shows beyond its row.

use std::collections::HashMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use segue::core::AgentId;
use segue::core::agent::Retention;
use segue::{Listed, Segue};

use crate::message::Item;

/// Looks at each folder and each agent's settings once, however many sessions they have.
pub(super) struct Describer<'a> {
    segue: &'a Segue,
    now: Timestamp,
    places: HashMap<Option<Utf8PathBuf>, (String, bool)>,
    installed: HashMap<AgentId, bool>,
    retentions: HashMap<AgentId, Option<Retention>>,
}

impl<'a> Describer<'a> {
    pub fn new(segue: &'a Segue) -> Self {
        let (places, installed, retentions) = Default::default();
        Self { segue, now: segue.env().now(), places, installed, retentions }
    }

    pub fn item(&mut self, Listed { session, row }: Listed) -> Arc<Item> {
        let (segue, store, agent) = (self.segue, &session.installation, row.session.agent);
        let (place, is_gone) =
            self.places.entry(row.workspace.clone()).or_insert_with_key(|path| match path {
                Some(path) => (render::short_path(segue.env(), path), !(path.is_absolute() && path.is_dir())),
                None => ("unknown folder".into(), true),
            });
        let is_installed = *self.installed.entry(agent).or_insert_with(|| {
            segue.agent(agent.as_str()).is_ok_and(|own| own.agent.launcher().is_some() && own.is_installed())
        });
        let retention =
            self.retentions.entry(store.id()).or_insert_with(|| store.agent.retention(&store.env));
        let expires = retention
            .and_then(|retention| retention.expiry(&session.locator, &row))
            .filter(|end| end.duration_since(self.now) < Retention::WARNING);
        Arc::new(Item {
            place: place.clone(),
            lower_title: row.title.to_lowercase(),
            lower_id: row.session.to_string().to_lowercase(),
            is_gone: *is_gone,
            is_installed,
            is_kept: session.is_kept(),
            expires,
            session,
            row,
        })
    }
}
