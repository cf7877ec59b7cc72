//! Bringing one agent up to a conversation: asking the rule what to do, and doing it.

mod account;
mod candidates;
mod remember;
mod sound;
mod writes;

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::secrets::Cleaner;
use session_core::write::WriteLock;
use session_core::{EntryId, Loss, Report};

use self::candidates::Own;
use crate::delivery::{Attempt, Delivery};
use crate::follow::{Conversation, Decision, Outline, Pick, Union};
use crate::settings::check_loans;
use crate::settled::Secrets;
use crate::{Action, Carried, HandOff, Installation, Options, Reason, Result, Segue, Session, Turns};

/// A conversation on its way to an agent.
pub(crate) struct Transfer<'a> {
    segue: &'a Segue,
    options: &'a Options,
    lock: Option<WriteLock>,
    conversation: Conversation,
    /// What the agent's session should hold.
    union: Union,
    /// The same before any scope or filter. Secrets are learned from all of it.
    whole: Vec<Pick>,
    /// What the conversation lacks, and what the options leave out.
    omissions: Report,
    /// The session whose folder the conversation goes on in.
    lead: usize,
}

impl<'a> Transfer<'a> {
    pub fn new(
        segue: &'a Segue,
        conversation: Conversation,
        options: &'a Options,
        lock: Option<WriteLock>,
    ) -> Self {
        Self::without(segue, conversation, options, lock, &HashSet::new())
    }

    /// The same, leaving out what a filter took out.
    pub fn without(
        segue: &'a Segue,
        conversation: Conversation,
        options: &'a Options,
        lock: Option<WriteLock>,
        filtered_out: &HashSet<EntryId>,
    ) -> Self {
        let (mut union, mut omissions) = (Union::of(&conversation.outlines), Report::default());
        let whole = union.picks.clone();
        let missing = union.left_out.iter().filter(|id| !options.new && !filtered_out.contains(id));
        omissions.add(Loss::MessageMissing, missing.count());
        omissions.add(Loss::MessageFiltered, filtered_out.len());
        union.leave_out(|item| filtered_out.contains(&item.id));
        if let Some(turns) = options.copy.scope {
            omissions.add(Loss::TurnOutOfScope, union.scope(turns));
        }
        // A copy that has lost its head does not say where it ran.
        let lead = conversation.outlines.iter().position(|each| each.meta.workspace.is_some()).unwrap_or(0);
        Self { segue, options, lock, conversation, union, whole, omissions, lead }
    }

    /// The named session, if it lacks nothing of the conversation.
    pub fn source_if_whole(&self) -> Result<Option<HandOff>> {
        let (Some(stored), outline) = (&self.conversation.sessions[0], &self.conversation.outlines[0]) else {
            return Ok(None);
        };
        let is_unfit = outline.meta.is_stranded || outline.needs_repair();
        if is_unfit && stored.installation.agent.writer.is_some() || !self.lacks_nothing(outline) {
            return Ok(None);
        }
        self.workspace()?;
        self.reuse(0, stored).map(Some)
    }

    /// Goes on in the agent, and the folder, in which the conversation's last entry happened.
    pub fn finish_in_last_agent(mut self, named: &Session) -> Result<HandOff> {
        let last = self.whole.last().map_or(0, |pick| pick.session);
        let session = self.conversation.sessions[last].clone().unwrap_or_else(|| named.clone());
        if self.conversation.outlines[last].meta.workspace.as_deref().is_some_and(Utf8Path::is_dir) {
            self.lead = last;
        }
        let segue = self.segue;
        self.finish_in(segue.owner_of(&session)?)
    }

    pub fn finish_in(mut self, target: &Installation) -> Result<HandOff> {
        let workspace = self.workspace()?;
        let target = self.segue.store_for(self.conversation.transcript(0), target);
        check_loans(&self.conversation.loans(), target)?;
        let is_verbatim = self.stays_in_its_agent(target);
        let own = self.sessions_in(target, &workspace, is_verbatim);
        if let Decision::Reuse { candidate } = self.decide(&own) {
            self.segue.permit(self.conversation.transcript(0), &workspace, target)?;
            return self.reuse(own[candidate].session, &own[candidate].stored);
        }

        self.conversation.load_for(&self.whole)?;
        let settled = self.settled(|| self.conversation.slices(&self.whole).map(Carried::of).sum());
        let oldest = self.whole.first().and_then(|pick| self.conversation.sessions[pick.session].clone());
        let cleaner = self.segue.cleaner(self.options.copy.allow_secrets || is_verbatim);
        let (segue, mut delivery) = (self.segue, self.delivery(target, workspace, cleaner, &own)?);
        let done = self.write(target, &mut delivery, own)?;
        if let Some(mut settled) = settled {
            settled.secrets = oldest.and_then(|oldest| Secrets::find(&delivery.cleaner, &oldest));
            settled.add_written(&done.session, done.row.workspace.clone());
            settled.store(segue);
        }
        Ok(done)
    }

    /// Adds to the second of two [ends](Conversation::of_ends) what only the first has. `cleaner` knows the secrets
    /// of the turns before them. Gives `None` if that takes more than an append, or a fork of the whole original.
    pub fn add_to_end(
        mut self,
        target: &Installation,
        cleaner: Cleaner,
        may_fork: bool,
    ) -> Result<Option<HandOff>> {
        let workspace = self.workspace()?;
        check_loans(&self.conversation.loans(), target)?;
        let own = self.sessions_in(target, &workspace, false);
        let (turns, mut delivery) = (self.turns(&own), self.delivery(target, workspace, cleaner, &own)?);
        let behind = &self.conversation.outlines[1];
        let may_fork =
            |kept| may_fork && behind.session == self.conversation.root && kept == behind.items.len();
        let attempt = match self.decide(&own) {
            Decision::Append { candidate, from } => self.append(&mut delivery, &own, candidate, from)?,
            Decision::Fork { candidate, kept, from, .. } if may_fork(kept) => {
                delivery.has_neighbour = true;
                self.fork(&mut delivery, &own, (candidate, kept), from, Action::Forked)?
            }
            _ => return Ok(None),
        };
        let Attempt::Done(done) = attempt else { return Ok(None) };
        Ok(Some(self.completed(*done, turns)))
    }

    fn write(
        mut self,
        target: &Installation,
        delivery: &mut Delivery<'_>,
        mut own: Vec<Own>,
    ) -> Result<HandOff> {
        let turns = self.turns(&own);
        let Conversation { outlines, root, guest, unreadable, .. } = &self.conversation;
        let earlier: Vec<_> = own.iter().filter(|own| Some(own.session) != *guest).collect();
        let has_unread = unreadable.iter().any(|each| each.installation.is_same_store(target));
        let (has_any, has_copy) = (
            has_unread || !earlier.is_empty(),
            has_unread || earlier.iter().any(|own| outlines[own.session].session != *root),
        );
        delivery.has_neighbour = has_unread || earlier.iter().any(|own| !own.is_elsewhere);
        // What only trying shows, such as a session that is open or full, is noted and the rule asked again.
        let why = loop {
            let attempt = match self.decide(&own) {
                Decision::Fresh { .. } if self.examine_damage(&mut own)? => continue,
                Decision::Fresh { why } => break has_any.then_some(why.unwrap_or(Reason::Unreadable)),
                Decision::Reuse { candidate } => {
                    return self.reuse(own[candidate].session, &own[candidate].stored);
                }
                Decision::Append { candidate, from } => {
                    let attempt = self.append(delivery, &own, candidate, from)?;
                    if let Attempt::Blocked(why) = attempt {
                        own[candidate].no_append = Some(why);
                    }
                    attempt
                }
                Decision::Fork { candidate, kept, from, why } => {
                    own[candidate].can_fork = false;
                    let is_news = has_copy || why == Reason::Damaged && has_any;
                    let action = if is_news { Action::Superseded(why) } else { Action::Forked };
                    self.fork(delivery, &own, (candidate, kept), from, action)?
                }
            };
            match attempt {
                Attempt::Done(done) => return Ok(self.completed(*done, turns)),
                Attempt::Blocked(Reason::NoRoom) => own[0].no_append = Some(Reason::NoRoom),
                Attempt::Blocked(_) => {}
            }
        };

        let mut news = self.news(&own, 0, None);
        let (warnings, source) =
            (std::mem::take(&mut self.conversation.warnings), self.conversation.sessions[0].clone());
        news.entries = self.conversation.into_entries(&self.union.picks);
        // Writing takes the most memory, and can use theirs.
        drop((self.union, self.whole));
        self.segue.interpret_foreign_calls(&mut news.entries);
        let mut done = delivery.create(news, why.map_or(Action::Created, Action::Superseded))?;
        done.warnings.extend(warnings);
        let is_digested = done.report.count(Loss::TurnDigested) > 0;
        let worth_keeping = source.filter(|_| is_digested).and_then(|source| self.segue.unkept(&source));
        Ok(HandOff { turns, worth_keeping, ..done })
    }

    fn workspace(&self) -> Result<Utf8PathBuf> {
        let Outline { session, meta, .. } = &self.conversation.outlines[self.lead];
        self.segue.workspace_for(session, meta.workspace.as_deref(), self.options.cwd.as_deref())
    }

    fn reuse(&self, session: usize, stored: &Session) -> Result<HandOff> {
        let outline = &self.conversation.outlines[session];
        let done = HandOff {
            carried: outline.carried,
            report: self.losses(Some(outline), &[]),
            ..HandOff::as_stored(stored.clone(), stored.peek()?, self.options.dry_run)
        };
        let done = self.completed(done, Turns { total: self.union.turns(), ..Turns::default() });
        if let Some(settled) = self.settled(|| done.carried) {
            settled.store(self.segue);
        }
        Ok(done)
    }

    fn completed(&self, mut done: HandOff, turns: Turns) -> HandOff {
        done.warnings.extend_from_slice(&self.conversation.warnings);
        HandOff { turns, ..done }
    }
}
