//! Which rules hold for a conversation.
//!
//! A rule that covers one of its sessions holds for all of them, and for every session made from one. Each
//! copy also records the rules that held when it was written, so they outlast the session that they covered.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::PoisonError;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::Row;
use session_core::marks::{Loan, Origin};
use session_core::{SessionRef, Transcript};

use super::hosts::{HostName, check_loans, loans_of};
use super::rule::{Place, Rule};
use crate::follow::Family;
use crate::{Error, Installation, Result, Segue};

/// Finds the rules that hold, by their number, and remembers what it learns of each place.
struct Judge<'a> {
    rules: &'a [Rule],
    known: HashMap<Place, Vec<usize>>,
}

impl<'a> Judge<'a> {
    fn new(segue: &'a Segue) -> Self {
        Self { rules: &segue.settings.rules, known: HashMap::new() }
    }

    fn covering(&mut self, places: impl IntoIterator<Item = Place>) -> BTreeSet<usize> {
        let mut found = BTreeSet::new();
        for place in places {
            found.extend(
                self.known
                    .entry(place)
                    .or_insert_with_key(|place| {
                        let aliases = place.aliases();
                        (0..self.rules.len())
                            .filter(|number| self.rules[*number].covers(place, &aliases))
                            .collect()
                    })
                    .iter(),
            );
        }
        found
    }

    /// The rules for `start` and all that it comes from. `sessions` gives the one named, and its copies.
    fn inherited<R: std::borrow::Borrow<Row>>(
        &mut self,
        mut start: Vec<SessionRef>,
        mut sessions: impl FnMut(&SessionRef) -> Vec<R>,
    ) -> BTreeSet<usize> {
        let (mut found, mut seen) = (BTreeSet::new(), HashSet::new());
        while let Some(next) = start.pop() {
            for row in if seen.insert(next.clone()) { sessions(&next) } else { Vec::new() } {
                let Row { path, workspace, former_workspaces, origin, .. } = row.borrow();
                let folders = workspace.iter().chain(former_workspaces);
                found.extend(self.covering(places(folders, origin.as_ref()).chain([stored_in(path)])));
                start.extend(ancestors(origin.as_ref()));
            }
        }
        found
    }
}

/// Files of lines share a folder, which is then looked at once. A database is a root by itself.
fn stored_in(path: &Utf8Path) -> Place {
    Place::Stored(path.parent().filter(|_| path.extension() == Some("jsonl")).unwrap_or(path).to_owned())
}

fn places<'a>(
    workspaces: impl Iterator<Item = &'a Utf8PathBuf> + 'a,
    origin: Option<&'a Origin>,
) -> impl Iterator<Item = Place> + 'a {
    let marks = origin.into_iter().flat_map(|origin| &origin.restricted_by).cloned().map(Place::Marked);
    marks.chain(workspaces.cloned().map(Place::Workspace))
}

fn ancestors(origin: Option<&Origin>) -> impl Iterator<Item = SessionRef> {
    origin.into_iter().flat_map(|origin| [origin.root.clone(), origin.from.clone()])
}

impl Segue {
    /// The sessions among `rows` that `reader` may not see. With no reader, all that are restricted at all.
    ///
    /// `rows` should be every session, as a restriction passes from one to the others of its conversation.
    pub fn withheld<'a>(
        &self,
        reader: Option<&Installation>,
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Result<HashSet<SessionRef>> {
        let bars_rule = |rule: &Rule| !reader.is_some_and(|reader| rule.admits(reader));
        let bars_loan = |loan: &Loan| !reader.is_some_and(|reader| loan.agents.contains(&reader.account()));
        self.barred(bars_rule, bars_loan, Vec::from_iter(rows))
    }

    /// The same for the machine that has these names: the sessions that no agent there may have.
    pub fn withheld_from_host<'a>(
        &self,
        host: &[HostName],
        rows: impl IntoIterator<Item = &'a Row>,
    ) -> Result<HashSet<SessionRef>> {
        let bars_loan = |loan: &Loan| !host.iter().any(|name| name.is(&loan.lender));
        self.barred(|rule| rule.admitted_on(host).is_empty(), bars_loan, Vec::from_iter(rows))
    }

    fn barred(
        &self,
        bars_rule: impl Fn(&Rule) -> bool,
        bars_loan: impl Fn(&Loan) -> bool,
        rows: Vec<&Row>,
    ) -> Result<HashSet<SessionRef>> {
        self.check_settings()?;
        let is_on_loan = |row: &&&Row| row.origin.iter().flat_map(|origin| &origin.loans).any(&bars_loan);
        let lent: HashSet<_> = rows.iter().filter(is_on_loan).map(|row| row.root()).collect();
        let on_loan: HashSet<_> =
            rows.iter().filter(|row| lent.contains(row.root())).map(|row| row.session.clone()).collect();
        let bars: Vec<_> = self.settings.rules.iter().map(bars_rule).collect();
        if !bars.contains(&true) {
            return Ok(on_loan);
        }
        let hidden = self.scan_stores(&self.settings.stores[self.settings.shown..]).sessions;
        let hidden: Vec<_> = hidden.iter().filter_map(|(session, _)| session.peek().ok()).collect();
        let mut named = HashMap::<_, Vec<&Row>>::new();
        for row in hidden.iter().chain(rows.iter().copied()) {
            named.entry(&row.session).or_default().push(row);
            if *row.root() != row.session {
                named.entry(row.root()).or_default().push(row);
            }
        }
        let (mut judge, bar) =
            (Judge::new(self), |rules: BTreeSet<usize>| rules.iter().any(|number| bars[*number]));
        let sessions = |name: &SessionRef| named.get(name).cloned().unwrap_or_default();
        let (mut barred, others): (Vec<&Row>, Vec<&Row>) =
            rows.into_iter().partition(|row| bar(judge.inherited(vec![row.root().clone()], sessions)));
        // An agent's own fork of a copy has no origin in its row, and begins with the same words.
        let openings: HashSet<_> = barred.iter().map(|row| row.first_message.as_str()).collect();
        let alike = others.into_iter().filter(|row| openings.contains(row.first_message.as_str()));
        barred.extend(alike.filter(|row| bar(self.rules_by_reading(row))));
        Ok(barred.into_iter().map(|row| row.session.clone()).chain(on_loan).collect())
    }

    /// The paths of the rules that hold for `source` in `workspace`, or an error if one bars `target`.
    ///
    /// Staying in the store and the folder where it already is hands it to nobody.
    pub(crate) fn permit(
        &self,
        source: &Transcript,
        workspace: &Utf8Path,
        target: &Installation,
    ) -> Result<Vec<Utf8PathBuf>> {
        self.check_settings()?;
        check_loans(loans_of(source), target)?;
        let held = self.rules_for(source);
        let all = &held | &Judge::new(self).covering([Place::Workspace(workspace.into())]);
        let stays = || {
            let holders = self.holders(&source.session, source.meta.workspace.as_deref());
            let mut originals = holders.filter(|each| !each.is_kept()).peekable();
            originals.peek().is_some() && originals.all(|each| each.installation.is_same_store(target))
        };
        let rules = || all.iter().map(|number| (held.contains(number), &self.settings.rules[*number]));
        match rules().find(|(is_held, rule)| !(rule.admits(target) || *is_held && stays())) {
            None => Ok(rules().map(|(_, rule)| rule.path.clone()).collect()),
            Some((_, rule)) => Err(self.refusal(rule, target.account().to_string())),
        }
    }

    pub(super) fn refusal(&self, rule: &Rule, target: String) -> Error {
        let (path, settings) = (rule.path.clone(), Self::settings_path(self.env()));
        Error::NotShared { target, path, allowed: rule.allowed(), settings }
    }

    /// Whether every rule that holds for `source` also holds for `target`.
    pub(crate) fn is_as_restricted(&self, target: &Transcript, source: &Transcript) -> bool {
        self.rules_for(source).is_subset(&self.rules_for(target))
            && loans_of(source).iter().all(|loan| loans_of(target).contains(loan))
    }

    pub(super) fn rules_for(&self, source: &Transcript) -> BTreeSet<usize> {
        if self.settings.rules.is_empty() {
            return BTreeSet::new();
        }
        let (folder, origin) = (source.meta.workspace.as_deref(), source.meta.origin.as_ref());
        let sessions = |name: &SessionRef| {
            let copies =
                Family::new(self, name.clone(), folder).members().into_iter().map(|member| member.row);
            copies.chain(self.holders(name, folder).filter_map(|session| session.peek().ok())).collect()
        };
        // One that cannot be peeked at is still where it is.
        let stores = self.holders(&source.session, folder).map(|each| stored_in(&each.locator.path));
        let mut judge = Judge::new(self);
        let folders = source.meta.workspace.iter().chain(&source.meta.former_workspaces);
        let own = judge.covering(places(folders, origin).chain(stores));
        let start = ancestors(origin).chain([source.session.clone()]).chain(self.homes_of(source));
        &own | &judge.inherited(start.collect(), sessions)
    }

    /// The rules that only a session's entries tell of. Reading it is slow, so the answer is remembered.
    fn rules_by_reading(&self, row: &Row) -> BTreeSet<usize> {
        let known = || self.settings.read_rules.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(rules) = known().get(&row.session) {
            return rules.clone();
        }
        let stored =
            self.holders(&row.session, row.workspace.as_deref()).find_map(|each| each.read_stored().ok());
        let rules = stored.map(|stored| self.rules_for(&stored)).unwrap_or_default();
        known().insert(row.session.clone(), rules.clone());
        rules
    }

    /// The sessions in which the copied entries of an agent's own fork happened. It may have no other trace of them.
    fn homes_of(&self, fork: &Transcript) -> Vec<SessionRef> {
        let copied = fork.entries.iter().filter(|entry| entry.trace.copied && !entry.is_aside());
        let homes: HashSet<_> = copied.map(|entry| entry.trace.home).collect();
        if homes.is_empty() || fork.meta.origin.is_some() {
            return Vec::new();
        }
        let all = self.scan_stores(&self.settings.stores).sessions;
        all.iter()
            .map(|(session, _)| session.reference())
            .filter(|name| homes.contains(&name.home()))
            .collect()
    }
}
