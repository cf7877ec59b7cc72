//! From what a person types for SESSION to a session.

use std::cmp::Reverse;

use camino::Utf8Path;
use session_core::AgentId;
use session_core::agent::{IdQuery, Row, RunKind, Stamp};
use session_core::read::files;
use session_core::read::files::resolved;

use crate::listing::is_conversation;
use crate::{Error, Filter, Installation, Project, Result, Segue, Session};

/// Enough of a file's start to hold its first record.
const HEAD_BYTES: u64 = 256 << 10;
const MOST_MATCHES_SHOWN: usize = 8;

impl Segue {
    /// The session that `selector` names: an id or a unique prefix of one, `AGENT:ID`, an exact title,
    /// `latest`, an agent's name (its latest), `current`, or a path.
    pub fn select(&self, selector: &str) -> Result<Session> {
        let selector = selector.trim();
        let path = self.env().expand(selector, self.env().cwd());
        if selector.eq_ignore_ascii_case("latest") {
            return self.latest(None);
        } else if selector.eq_ignore_ascii_case("current") {
            return self.current();
        } else if let Some(agent) = self.find_agent(selector) {
            return self.latest(Some(agent.id()));
        } else if selector.contains(['/', '\\']) && path.exists() {
            return self.open(&path);
        }
        match self.select_stored(selector) {
            Err(Error::NotFound { .. }) if !selector.is_empty() && path.exists() => self.open(&path),
            found => found,
        }
    }

    /// The session in a store that has this id, prefix, `AGENT:ID` or title. It never opens a path.
    pub fn select_stored(&self, selector: &str) -> Result<Session> {
        let qualified =
            selector.split_once(':').and_then(|(agent, id)| Some((self.find_agent(agent)?.id(), id)));
        let prefix = qualified.map_or(selector, |(_, id)| id);
        let agent = qualified.map(|(agent, _)| agent);
        let stores = if agent.is_some() { &self.settings.stores } else { self.installations() };
        let stores = stores.iter().filter(|each| each.may_hold(agent));
        let (mut found, mut failure) = (Vec::new(), None);
        for installation in stores.filter(|_| !prefix.is_empty()) {
            match installation.find(IdQuery::Prefix(prefix)) {
                Ok(sessions) => found.extend(sessions),
                Err(error) => failure = Some(error),
            }
        }
        found.retain(|session| session.is_of(agent));
        crate::kept::settle(&mut found, |session| session, |_, _| true);
        // Of one session in two roots, the one that was used last counts.
        found.sort_by_cached_key(|each| {
            (each.reference(), Reverse(Stamp::of_file(&each.locator).map(|stamp| stamp.modified)))
        });
        found.dedup_by_key(|each| each.reference());
        if found.iter().any(|session| session.locator.id.as_str() == prefix) {
            found.retain(|session| session.locator.id.as_str() == prefix);
        }
        if found.is_empty() && !selector.is_empty() {
            found = self.titled(selector);
        }
        match (found.len(), failure) {
            (0, None) => Err(Error::NotFound { selector: selector.into() }),
            (0, Some(error)) => Err(error),
            (1, _) => Ok(found.remove(0)),
            _ => Err(ambiguous(selector, &found)),
        }
    }

    /// The copies of a conversation share a title, so only the latest of them counts.
    fn titled(&self, title: &str) -> Vec<Session> {
        let title = session_core::text::one_line(title, Row::TITLE_CHARS);
        let mut all = self.list(&Filter { all: true, ..Filter::default() }).sessions;
        let mut roots = std::collections::HashSet::new();
        all.retain(|each| each.row.title == title && roots.insert(each.row.root().clone()));
        if all.iter().any(|each| each.row.kind != RunKind::Subagent) {
            all.retain(|each| each.row.kind != RunKind::Subagent);
        }
        all.into_iter().map(|each| each.session).collect()
    }

    /// The session in a file, in whichever format its content has.
    pub fn open(&self, path: &Utf8Path) -> Result<Session> {
        let head = files::read_text(path, HEAD_BYTES)?;
        let sniff =
            |each: &Installation| each.agent.sniff(&each.env, path, &head).map(|found| each.session(found));
        let real = resolved(path);
        let is_inside =
            |each: &&Installation| each.roots().iter().any(|root| real.starts_with(resolved(root)));
        let stores = self.settings.stores.iter();
        let mut own_first = stores.clone().filter(is_inside).chain(stores);
        own_first.find_map(sniff).ok_or_else(|| Error::Unrecognised { path: path.to_owned() })
    }

    /// The latest session in this worktree, else in this project, else anywhere.
    ///
    /// A headless run counts only where there is no other.
    fn latest(&self, agent: Option<AgentId>) -> Result<Session> {
        let mut sessions = self.scan().sessions;
        sessions.retain(|(session, _)| session.is_of(agent));
        sessions.sort_by_key(|(_, stamp)| Reverse(stamp.modified));
        let mut here = Project::of(self.env().cwd());
        let mut best: Option<((bool, bool, bool, jiff::Timestamp), Session)> = None;
        for (session, stamp) in sessions {
            // No session's last record is newer than its last write, so the rest need not be looked at.
            if best.as_ref().is_some_and(|(rank, _)| *rank > (true, true, true, stamp.modified)) {
                break;
            }
            let Some(row) =
                session.glance().ok().filter(|row| row.kind != RunKind::Subagent && !row.is_empty())
            else {
                continue;
            };
            let is_here = row.workspace.as_deref().is_some_and(|workspace| here.contains(workspace));
            let is_at_hand =
                is_here && row.workspace.as_deref().is_some_and(|workspace| here.is_at_hand(workspace));
            let rank = (is_at_hand, is_here, is_conversation(&row), row.updated);
            if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                best = Some((rank, session));
            }
        }
        let searched = || {
            self.installations()
                .iter()
                .filter(|each| each.may_hold(agent))
                .flat_map(Installation::roots)
                .collect()
        };
        best.map(|(_, session)| session).ok_or_else(|| Error::NoSessions { searched: searched() })
    }
}

fn ambiguous(selector: &str, found: &[Session]) -> Error {
    let describe = |session: &Session| {
        format!("{}  {}", session.reference(), session.peek().map(|row| row.title).unwrap_or_default())
    };
    let more = found.len().checked_sub(MOST_MATCHES_SHOWN + 1).map(|more| format!("and {} more", more + 1));
    Error::Ambiguous {
        selector: selector.into(),
        matches: found.iter().take(MOST_MATCHES_SHOWN).map(describe).chain(more).collect(),
    }
}
