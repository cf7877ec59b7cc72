//! Bringing the target's current session up to date without writing it afresh.

use std::collections::HashSet;

use session_core::agent::Hold;
use session_core::marks::CopyOptions;
use session_core::read::files::resolved;
use session_core::{Entry, EntryId, Transcript};

use super::{Route, is_forkable};
use crate::delivery::{Delivery, Onto};
use crate::{Action, HandOff, Member, Reason, Result};

pub(crate) struct Update<'a> {
    pub member: &'a Member,
    /// What `member` holds.
    pub held: &'a Transcript,
    pub received: &'a HashSet<EntryId>,
}

impl Update<'_> {
    /// Gives the reason if it cannot be done. `news` gives the merged entries from a position on, or
    /// `None` if they are too many.
    pub fn run(
        &self,
        delivery: &mut Delivery<'_>,
        route: Route,
        news: impl FnOnce(usize) -> Option<Vec<Entry>>,
    ) -> Result<Result<HandOff, Reason>> {
        let Self { member, held, received } = *self;
        let wanted = delivery.origin.options;
        let options = match &held.meta.origin {
            Some(origin) if !member.is_original() => origin.options,
            _ => CopyOptions { allow_secrets: wanted.allow_secrets, ..CopyOptions::default() },
        };
        if options != wanted
            || held.meta.workspace.as_deref().map(resolved).as_ref() != Some(&delivery.workspace)
        {
            return Ok(Err(Reason::OtherOptions));
        }
        let (session, installation) = (&member.session, &member.session.installation);
        let onto = |kept| Onto { session, transcript: held, kept };
        let (reason, kept, start) = match (route, installation.agent.editor) {
            _ if held.meta.is_stranded || !is_forkable(held) => return Ok(Err(Reason::Unreadable)),
            (Route::Stay, _) => return Ok(Ok(delivery.reuse(member, held))),
            (Route::Diverge { reason, shared: None }, _) | (Route::Diverge { reason, .. }, None) => {
                return Ok(Err(reason));
            }
            (Route::Diverge { reason, shared: Some(shared) }, _) => (reason, shared.kept, shared.start),
            (Route::Extend { .. }, None) => return Ok(Err(Reason::NoSafeAppend)),
            (Route::Extend { start }, Some(editor)) => {
                let cursor = held.meta.cursor.as_ref().filter(|_| !member.is_original());
                let hold = || editor.hold(&installation.env, &session.locator, Some(&delivery.workspace));
                let reason = match cursor.map(|cursor| (cursor, hold())) {
                    Some((cursor, Hold::Free(_lock))) => {
                        let Some(news) = news(start) else { return Ok(Err(Reason::NoRoom)) };
                        return delivery.append(onto(held.entries.len()), cursor, news, received);
                    }
                    Some((_, Hold::Busy)) => Reason::Open,
                    None => Reason::NoSafeAppend,
                };
                (reason, held.entries.len(), start)
            }
        };
        // Only the agent's own records gain anything from a fork.
        if held.entries[..kept].iter().all(|entry| entry.trace.copied) {
            return Ok(Err(reason));
        }
        let action = if member.is_original() { Action::Forked } else { Action::Superseded(reason) };
        let Some(news) = news(start) else { return Ok(Err(Reason::NoRoom)) };
        Ok(delivery.fork(onto(kept), news, received, action)?.map_err(|failure| failure.unwrap_or(reason)))
    }
}
