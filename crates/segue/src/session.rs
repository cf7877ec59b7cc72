use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use camino::Utf8PathBuf;
use rayon::prelude::*;
use session_core::agent::{Agent, IdQuery, Locator, Row, Stamp, Writer};
use session_core::secrets::{Cleaner, Rules};
use session_core::{AgentId, Env, SessionRef, Transcript};

use crate::settings::{Root, Settings};
use crate::{Error, Result, registry};

/// Every agent's sessions, as one user has them.
///
/// ```
/// let segue = segue::Segue::new(segue::Env::new("/nowhere"));
/// assert!(segue.scan().sessions.is_empty());
/// ```
#[derive(Clone)]
pub struct Segue {
    env: Env,
    agents: Vec<&'static Agent>,
    pub(crate) settings: Arc<Settings>,
    names: Vec<(AgentId, &'static str)>,
}

/// An agent, with the variables that say where its store is.
#[derive(Clone)]
pub struct Installation {
    /// The agent.
    pub agent: &'static Agent,
    /// Its world.
    pub env: Env,
    /// Set if the settings name its root.
    pub(crate) root: Option<Arc<Root>>,
    /// Whether this very store was asked for, so that a hand-off goes there and nowhere else.
    pub(crate) is_chosen: bool,
    /// The person's own patterns for masking, which its adapter does not know.
    pub(crate) secrets: Arc<Rules>,
}

/// One session in one store.
#[derive(Debug, Clone)]
pub struct Session {
    /// Whose it is.
    pub installation: Installation,
    /// Where it is.
    pub locator: Locator,
}

/// Every session, unread.
#[derive(Debug, Default)]
pub struct Scan {
    /// Each with what tells whether it has changed.
    pub sessions: Vec<(Session, Stamp)>,
    /// Why some stores could not be listed. One does not hide the others.
    pub errors: Vec<session_core::Error>,
}

impl Segue {
    /// With every agent in the [`registry`], and the user's settings. See [`check_settings`](Self::check_settings).
    pub fn new(env: Env) -> Self {
        let agents = registry::AGENTS.to_vec();
        Self { settings: Settings::load(&env, &agents).into(), env, agents, names: Vec::new() }
    }

    /// The same, with an adapter of the caller's own.
    pub fn with_agent(mut self, agent: &'static Agent) -> Self {
        self.agents.push(agent);
        self.with_current_settings()
    }

    /// The same, with the settings file read again.
    pub fn with_current_settings(self) -> Self {
        Self { settings: Settings::load(&self.env, &self.agents).into(), ..self }
    }

    /// The same, in another current folder.
    pub fn in_folder(&self, folder: &camino::Utf8Path) -> Self {
        Self { env: self.env.clone().with_cwd(folder), ..self.clone() }.with_current_settings()
    }

    /// The same, knowing what people call sources that have no store, such as a web chat.
    pub fn with_names(mut self, names: &[(AgentId, &'static str)]) -> Self {
        self.names.extend(names);
        self
    }

    /// The world that it was given.
    pub fn env(&self) -> &Env {
        &self.env
    }

    /// Every agent's store and then the settings' other roots, without those that the settings hide.
    pub fn installations(&self) -> &[Installation] {
        &self.settings.stores[..self.settings.shown]
    }

    /// The agent, or the root in the settings, of this name in any letter case. It may be hidden.
    ///
    /// The name of an agent's program, such as `mimo`, works as the agent's name.
    pub fn agent(&self, name: &str) -> Result<&Installation> {
        let Settings { stores, named, .. } = &*self.settings;
        self.find_agent(name).ok_or_else(|| {
            let mut seen = HashSet::new();
            let all = stores.iter().chain(named).filter(|each| seen.insert(each.account()));
            let (installed, others): (Vec<_>, Vec<_>) = all.partition(|each| each.is_installed());
            let names = |all: Vec<&Installation>| all.iter().map(|each| each.account().to_string()).collect();
            Error::UnknownAgent { name: name.into(), installed: names(installed), others: names(others) }
        })
    }

    /// The same for a name that may well be none. It spares the search of the `PATH` that the error takes.
    pub fn find_agent(&self, name: &str) -> Option<&Installation> {
        let Settings { stores, named, .. } = &*self.settings;
        let is_named = |id: AgentId| id.as_str().eq_ignore_ascii_case(name);
        let root = || named.iter().find(|each| is_named(each.account()));
        let by_program = || {
            let agent = Agent::named(&stores.iter().map(|each| each.agent).collect::<Vec<_>>(), name)?;
            stores.iter().find(|each| each.id() == agent.id)
        };
        stores.iter().find(|each| is_named(each.id())).or_else(root).or_else(by_program)
    }

    /// An agent's name as people write it; its id if this build does not know it.
    pub fn name_of(&self, agent: AgentId) -> String {
        let other = || self.names.iter().find(|(id, _)| *id == agent).map(|(_, name)| *name);
        self.find_agent(agent.as_str())
            .map(Installation::name)
            .or_else(other)
            .unwrap_or(agent.as_str())
            .into()
    }

    /// The folders and files in which sessions are looked for.
    pub fn roots(&self) -> Vec<Utf8PathBuf> {
        self.installations().iter().flat_map(Installation::roots).collect()
    }

    /// Finds every session without reading any.
    pub fn scan(&self) -> Scan {
        let mut scan = self.scan_stores(self.installations());
        scan.sessions.retain(|(session, _)| !self.hides_owner(session));
        // What a cache holds of a session is masked, so it is as stale after a change of patterns as after a new turn.
        let patterns = self.settings.secrets.fingerprint();
        scan.sessions.iter_mut().for_each(|(_, stamp)| stamp.revision ^= patterns);
        scan
    }

    /// Like [`Segue::scan`], with the sessions of the agents that the settings hide.
    pub fn scan_with_hidden(&self) -> Scan {
        self.scan_stores(&self.settings.stores)
    }

    pub(crate) fn scan_stores(&self, installations: &[Installation]) -> Scan {
        let stores: Vec<_> =
            installations.par_iter().map(|each| (each, each.agent.store.scan(&each.env))).collect();
        let mut scan = Scan::default();
        for (installation, found) in stores {
            match found {
                Ok(found) => scan
                    .sessions
                    .extend(found.into_iter().map(|(locator, stamp)| (installation.session(locator), stamp))),
                Err(error) => scan.errors.push(error),
            }
        }
        if installations.iter().any(|each| each.root.is_some()) {
            // Two roots of an agent can share a folder that a project names.
            let mut seen = HashSet::new();
            scan.sessions
                .retain(|(each, _)| seen.insert((each.locator.id.clone(), each.locator.path.clone())));
        }
        // An original that has not changed since it was kept is sound.
        crate::kept::settle(
            &mut scan.sessions,
            |each| &each.0,
            |own, kept| own.1.modified >= kept.1.modified,
        );
        scan
    }
}

impl Installation {
    /// The agent's name as it is typed.
    pub fn id(&self) -> AgentId {
        self.agent.id
    }

    /// The agent's name as people write it.
    pub fn name(&self) -> &'static str {
        self.agent.name
    }

    /// Whether the agent's command is on the `PATH`.
    pub fn is_installed(&self) -> bool {
        self.env.has_program(self.agent.program)
    }

    /// The folders and files in which its sessions are looked for.
    pub fn roots(&self) -> Vec<Utf8PathBuf> {
        self.agent.store.roots(&self.env)
    }

    /// The session at `locator`.
    pub fn session(&self, locator: Locator) -> Session {
        Session { installation: self.clone(), locator }
    }

    /// The sessions whose id matches.
    pub fn find(&self, query: IdQuery<'_>) -> Result<Vec<Session>> {
        Ok(self
            .agent
            .store
            .find(&self.env, query)?
            .into_iter()
            .map(|locator| self.session(locator))
            .collect())
    }

    /// The same, as seen from another folder. Some agents keep sessions where a project's settings say.
    pub(crate) fn in_folder(&self, folder: Option<&camino::Utf8Path>) -> Self {
        Self { env: self.env.clone().with_cwd(folder.unwrap_or(self.env.cwd())), ..self.clone() }
    }

    pub(crate) fn writer(&self) -> Result<&'static dyn Writer> {
        self.agent.writer.ok_or_else(|| self.cannot("write sessions for"))
    }

    pub(crate) fn cannot(&self, what: &'static str) -> Error {
        let advice = self.agent.why_read_only.unwrap_or("choose another agent");
        Error::Unsupported { agent: self.name(), what, advice }
    }
}

impl fmt::Debug for Segue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Segue")
            .field("env", &self.env)
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Installation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.id().fmt(f)
    }
}

impl Session {
    /// `AGENT:ID`. A kept session has that of its original.
    pub fn reference(&self) -> SessionRef {
        let owner = self.installation.agent.original_agent.and_then(|agent_of| agent_of(&self.locator));
        SessionRef { agent: owner.unwrap_or(self.installation.id()), id: self.locator.id.clone() }
    }

    /// Whether its agent would find it, which it would not if it is a file from elsewhere.
    pub fn is_in_store(&self) -> bool {
        let found = self.installation.find(IdQuery::Prefix(self.locator.id.as_str())).unwrap_or_default();
        let path = session_core::read::files::resolved(&self.locator.path);
        found.iter().any(|stored| session_core::read::files::resolved(&stored.locator.path) == path)
    }

    /// What differs whenever it has changed.
    pub fn stamp(&self) -> Option<Stamp> {
        let (Installation { agent, env, .. }, locator) = (&self.installation, &self.locator);
        let is_one_log = agent.format.is_some_and(|format| format.encoder.is_some())
            && locator.path.extension() == Some("jsonl");
        if is_one_log {
            return Stamp::of_file(locator);
        }
        let is_it = |(each, _): &(Locator, Stamp)| (&each.id, &each.path) == (&locator.id, &locator.path);
        agent.store.scan(env).ok()?.into_iter().find(is_it).map(|(_, stamp)| stamp)
    }

    /// What a list shows of it.
    pub fn peek(&self) -> Result<Row> {
        Ok(self.with_own_masks(self.installation.agent.store.peek(&self.installation.env, &self.locator)?))
    }

    /// The same for a caller who needs no title, which can take searching all of a large file.
    pub fn glance(&self) -> Result<Row> {
        Ok(self.with_own_masks(self.installation.agent.store.glance(&self.installation.env, &self.locator)?))
    }

    fn with_own_masks(&self, mut row: Row) -> Row {
        if self.installation.secrets.fingerprint() != 0 {
            let mut cleaner = self.cleaner();
            for text in [&mut row.first_message, &mut row.last_message, &mut row.title] {
                *text = cleaner.mask_text(text).into_inner();
            }
        }
        row
    }

    /// A cleaner for its text, as [`Segue::cleaner`] gives.
    pub fn cleaner(&self) -> Cleaner {
        Cleaner::new(self.installation.secrets.clone())
    }

    /// What its store holds, unmasked and with segue's own notes. [`Segue::read`] gives the conversation.
    pub fn read_stored(&self) -> Result<Transcript> {
        let mut transcript = self.installation.agent.store.read(&self.installation.env, &self.locator)?;
        let mut start = [0; 3];
        let file = self.installation.agent.format.and_then(|_| std::fs::File::open(&self.locator.path).ok());
        transcript.meta.has_byte_order_mark = file.is_some_and(|mut file| {
            std::io::Read::read_exact(&mut file, &mut start).is_ok() && start == *b"\xEF\xBB\xBF"
        });
        Ok(transcript)
    }
}
