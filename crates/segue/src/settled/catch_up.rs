//! Opening a settled conversation in which nothing has happened, or one session has gone on.

use session_core::agent::Row;
use session_core::secrets::Cleaner;

use super::end::Needs;
use super::{End, Seen, Settled};
use crate::follow::{Conversation, Family};
use crate::transfer::Transfer;
use crate::{Carried, HandOff, Installation, Options, Result, Segue, Session};

/// One session of a settled conversation.
struct Member {
    session: Session,
    then: Seen,
    now: Seen,
    /// Set if it has grown.
    end: Option<End>,
}

impl Member {
    fn has_news(&self) -> bool {
        self.end.as_ref().is_some_and(|end| !end.news().is_empty())
    }
}

impl Segue {
    /// Opens the conversation of `named` in `target` by its note, and the ends of the sessions that have grown.
    ///
    /// With no `target`, any agent will do. If `may_stay`, `named` comes before its agent's current session.
    /// Gives `None`, and has written nothing, whenever the answer takes reading the whole conversation.
    pub(crate) fn catch_up(
        &self,
        named: &Session,
        target: Option<&Installation>,
        may_stay: bool,
        options: &Options,
    ) -> Result<Option<HandOff>> {
        // Rules and second stores need more than a note can tell.
        let is_plain = options.is_plain() && self.has_plain_stores();
        let Some(mut settled) = is_plain.then(|| Settled::of(self, named)).flatten() else { return Ok(None) };
        let lock = self.lock_unless(options.dry_run)?;
        let Some(mut members) = self.members(&mut settled, named) else { return Ok(None) };
        let Some((ahead, chosen)) = choose(&members, named, target, may_stay) else { return Ok(None) };

        let has_grown = members.iter().any(|member| member.end.is_some());
        let last_known = settled.last_prompt;
        let mut cleaner = None;
        if let Some(end) = ahead.and_then(|ahead| members[ahead].end.as_ref()) {
            cleaner = settled.take_in(self, end);
            for (index, member) in members.iter_mut().enumerate() {
                member.now.is_whole = Some(index) == ahead;
            }
        }

        let done = match ahead.filter(|ahead| *ahead != chosen) {
            None => settled.as_it_is(&members[chosen].session, named, options),
            Some(ahead) => {
                let Member { session, then, now, .. } = &members[chosen];
                let behind = End::read(
                    session,
                    then,
                    now,
                    Needs { prompt: Some(last_known), view: true, title: true },
                );
                let is_beside =
                    |member: &&Member| member.session.installation.id() == session.installation.id();
                let may_fork = now.end.is_some() && members.iter().filter(is_beside).count() == 1;
                let target = session.installation.clone();
                let first_message =
                    behind.as_ref().map(|end| end.row.first_message.clone()).unwrap_or_default();
                let conversation = (members[ahead].end.take().zip(behind))
                    .and_then(|ends| Conversation::of_ends(settled.root.clone(), ends.into(), last_known));
                let Some((conversation, cleaner)) = conversation.zip(cleaner) else { return Ok(None) };
                let done = Transfer::new(self, conversation, options, lock)
                    .add_to_end(&target, cleaner, may_fork)?;
                done.map(|done| HandOff { row: Row { first_message, ..done.row }, ..done })
            }
        };
        let Some(mut done) = done else { return Ok(None) };
        done.turns.total = settled.carried.turns;

        if has_grown && !options.dry_run {
            settled.sessions = members.into_iter().map(|member| member.now).collect();
            if done.action != crate::Action::Reused {
                settled.add_written(&done.session, done.row.workspace.clone());
            }
            settled.store(self);
        }
        Ok(Some(done))
    }

    /// The sessions of the note, in its order. Gives `None` unless they are all that the conversation has.
    fn members(&self, settled: &mut Settled, named: &Session) -> Option<Vec<Member>> {
        let workspace = settled.sessions.iter().find(|seen| seen.is(named))?.workspace.as_deref()?;
        let (sessions, errors) = Family::new(self, settled.root.clone(), Some(workspace)).sessions();
        (workspace.is_dir() && errors.is_empty() && sessions.len() == settled.sessions.len()).then_some(())?;
        let member = |then: Seen| {
            let session = sessions.iter().find(|session| then.is(session))?.clone();
            let now = Seen::new(&session, Some(session.stamp()?), then.workspace.clone(), then.is_whole);
            // A fork of the original takes its title from the copy that went on.
            let title = session.reference() != settled.root;
            let needs = Needs { prompt: then.is_whole.then_some(settled.last_prompt), view: false, title };
            let end = if now.is_as(&then) { None } else { Some(End::read(&session, &then, &now, needs)?) };
            Some(Member { session, then, now, end })
        };
        std::mem::take(&mut settled.sessions).into_iter().map(member).collect()
    }
}

/// The member that has gone on, if any, and the one to open. Both were whole, and are in the folder of `named`.
fn choose(
    members: &[Member],
    named: &Session,
    target: Option<&Installation>,
    may_stay: bool,
) -> Option<(Option<usize>, usize)> {
    let named = members.iter().position(|member| member.then.is(named))?;
    let can_serve = |index: &usize| {
        members[*index].then.is_whole && members[*index].then.workspace == members[named].then.workspace
    };
    let ahead = match (0..members.len()).filter(|index| members[*index].has_news()).collect::<Vec<_>>()[..] {
        [] => None,
        [only] if can_serve(&only) => Some(only),
        _ => return None,
    };
    let is_wanted =
        |index: &usize| target.is_none_or(|it| it.id() == members[*index].session.installation.id());
    let current = (0..members.len()).filter(|_| target.is_some());
    let mut by_preference = ahead.into_iter().chain(may_stay.then_some(named)).chain(current);
    Some((ahead, by_preference.find(|index| is_wanted(index) && can_serve(index))?))
}

impl Settled {
    /// Counts the news of `end` in. If it holds no secret, gives a cleaner that knows those of the earlier turns.
    fn take_in(&mut self, segue: &Segue, end: &End) -> Option<Cleaner> {
        let news = end.news();
        self.carried = [self.carried, Carried::of(news)].into_iter().sum();
        self.last_prompt =
            news.iter().rfind(|entry| entry.is_prompt()).map_or(self.last_prompt, |last| last.id);
        // A report names each secret by its kind and its first turn, which a note does not keep.
        let cleaner = self.secrets.as_ref().and_then(|secrets| secrets.cleaner(segue));
        let cleaner =
            cleaner.filter(|cleaner| cleaner.clone().mask_entries(news.to_vec()).secrets().is_empty());
        self.secrets.take_if(|_| cleaner.is_none());
        cleaner
    }

    fn as_it_is(&self, session: &Session, named: &Session, options: &Options) -> Option<HandOff> {
        let mut ready = HandOff::as_stored(session.clone(), session.peek().ok()?, options.dry_run);
        for (loss, count) in self.losses.iter().filter(|_| session.locator.path != named.locator.path) {
            ready.report.add(*loss, *count);
        }
        Some(HandOff { carried: self.carried, ..ready })
    }
}
