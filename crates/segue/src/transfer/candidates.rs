//! The sessions that the target already has, and whether each suits the options.

use std::cmp::Reverse;
use std::collections::HashSet;

use camino::Utf8Path;
use session_core::marks::Loan;
use session_core::read::files::resolved;

use super::Transfer;
use crate::follow::{Candidate, Conversation, Decision, Outline, Pick, decide};
use crate::{Installation, Reason, Session};

/// One of the target's sessions, and what is known to stand in the way of using it.
pub(super) struct Own {
    /// An index into the conversation's sessions.
    pub session: usize,
    pub stored: Session,
    pub unfit: Option<Reason>,
    /// How many of its first items come before its damage, once that has been looked into.
    pub sound_items: Option<usize>,
    pub is_elsewhere: bool,
    pub no_append: Option<Reason>,
    pub can_fork: bool,
}

impl Transfer<'_> {
    /// Whether all of it happened in `target`'s agent and is taken from its store. Then nobody new is told anything.
    pub(super) fn stays_in_its_agent(&self, target: &Installation) -> bool {
        let is_near = |session: usize| match &self.conversation.sessions[session] {
            Some(stored) if !stored.is_kept() => stored.installation.is_same_store(target),
            _ => {
                self.conversation.outlines[session].session.agent == target.id()
                    && !self.segue.changes_store(self.conversation.transcript(0), target)
            }
        };
        let sessions: HashSet<_> = self.whole.iter().map(|pick| pick.session).collect();
        let is_own = |pick: &Pick| self.options.new || pick.item.trace.agent == target.id();
        sessions.into_iter().all(is_near) && self.whole.iter().all(is_own)
    }

    /// The target's sessions of the conversation, the current one first.
    pub(super) fn sessions_in(
        &self,
        target: &Installation,
        workspace: &Utf8Path,
        is_verbatim: bool,
    ) -> Vec<Own> {
        let Conversation { outlines, sessions, root, .. } = &self.conversation;
        let stored =
            sessions.iter().enumerate().filter_map(|(index, stored)| Some((index, stored.as_ref()?)));
        let mut there: Vec<_> =
            stored.filter(|(_, stored)| stored.installation.is_same_store(target)).collect();
        let is_elsewhere = |session: usize| {
            let own = outlines[session].meta.workspace.as_deref();
            self.conversation.guest == Some(session) || own.is_none_or(|own| resolved(own) != workspace)
        };
        let age = |outline: &Outline| {
            Reverse((outline.generation(root), outline.items.last().map(|last| last.time)))
        };
        there.sort_by_key(|(session, _)| (is_elsewhere(*session), age(&outlines[*session])));
        // A loan is recorded at a session's head, which an append does not rewrite.
        let is_recorded = |loan: &Loan| {
            there
                .iter()
                .filter(|(session, _)| self.conversation.guest != Some(*session))
                .flat_map(|(session, _)| &outlines[*session].meta.origin)
                .any(|origin| origin.loans.contains(loan))
        };
        let lacks_loan = !self.conversation.loans().iter().all(is_recorded);
        let own = |(session, stored): (usize, &Session)| {
            let (outline, is_guest) = (&outlines[session], self.conversation.guest == Some(session));
            let unfit = if outline.meta.is_stranded && !is_guest {
                Some(Reason::Unreadable)
            } else if !self.suits(outline, is_verbatim) {
                Some(Reason::OtherOptions)
            } else {
                outline.needs_repair().then_some(Reason::Damaged)
            };
            let (editor, is_away) = (target.agent.editor, is_elsewhere(session));
            let can_fork = editor.is_some_and(|editor| !is_away || editor.can_fork_elsewhere());
            let no_append =
                (editor.is_none() || outline.meta.cursor.is_none()).then_some(Reason::NoSafeAppend);
            Own {
                session,
                stored: stored.clone(),
                unfit,
                sound_items: None,
                is_elsewhere: is_away || lacks_loan,
                no_append,
                can_fork,
            }
        };
        there.iter().copied().map(own).collect()
    }

    /// Whether the session is shaped as the options ask.
    pub(super) fn suits(&self, outline: &Outline, is_verbatim: bool) -> bool {
        let (asked, own) = (self.options.copy, outline.options(&self.conversation.root));
        let origin = outline.meta.origin.as_ref().filter(|_| outline.session != self.conversation.root);
        // A session made within one agent has its own secrets, whatever was asked.
        let has_own_secrets =
            origin.is_none_or(|origin| own.allow_secrets && origin.from.agent == outline.session.agent);
        let hides_known_secrets = || {
            let masked = outline.items.iter().filter(|item| item.trace.masked).map(|item| item.id);
            let masked: HashSet<_> = masked.collect();
            self.union.picks.iter().any(|pick| !pick.item.trace.masked && masked.contains(&pick.item.id))
        };
        let secrets_suit = match asked.allow_secrets {
            true => (own.allow_secrets || has_own_secrets) && !hides_known_secrets(),
            false => !own.allow_secrets || has_own_secrets || is_verbatim,
        };
        secrets_suit && (own.scope, own.budget) == (asked.scope, asked.budget)
    }

    pub(super) fn lacks_nothing(&self, outline: &Outline) -> bool {
        let candidate = Candidate {
            outline,
            is_original: true,
            unfit: None,
            sound_items: 0,
            is_elsewhere: false,
            no_append: None,
            can_fork: false,
        };
        matches!(decide(&self.union, &[candidate]), Decision::Reuse { .. })
    }

    pub(super) fn decide(&self, own: &[Own]) -> Decision {
        let candidate =
            |&Own { session, unfit, sound_items, is_elsewhere, no_append, can_fork, .. }: &Own| {
                let outline = &self.conversation.outlines[session];
                Candidate {
                    outline,
                    is_original: outline.session == self.conversation.root,
                    unfit,
                    sound_items: sound_items.unwrap_or(0),
                    is_elsewhere,
                    no_append,
                    can_fork,
                }
            };
        decide(&self.union, &own.iter().map(candidate).collect::<Vec<_>>())
    }
}
