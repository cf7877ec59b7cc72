//! Questions that stand between a key and what it does.

use std::sync::Arc;

use segue::core::SessionRef;
use segue::{HandOff, Installation, Session};
use switch::Status;

use super::{Input, Notice, Picker};
use crate::keys::Action;
use crate::message::{Item, Task};
use crate::{Choice, Purpose};

/// Each holds its own session, so a list that changes behind it cannot redirect it.
#[derive(Debug)]
pub(crate) enum Dialog {
    Help,
    /// With the line that is selected: an agent's, or after them the switch for copies.
    Agents(usize),
    HandOver(HandOver),
    /// After this turn, or the last.
    Branch(Arc<Item>, Option<usize>),
    Rename(Arc<Item>, Input),
    /// Whether it is for every session of the conversation.
    Delete(Arc<Item>, bool),
}

#[derive(Debug)]
pub(crate) struct HandOver {
    pub item: Arc<Item>,
    pub purpose: Purpose,
    /// `None` until they are known. The session's own agent comes last.
    pub targets: Option<Vec<(Installation, Status)>>,
    pub target: usize,
    /// The last turns, or all.
    pub scope: Option<usize>,
    /// `None` while it is worked out.
    pub plan: Option<Result<Box<HandOff>, String>>,
    prefers_own: bool,
}

const SCOPES: [usize; 6] = [50, 20, 10, 5, 3, 1];

impl Picker {
    /// Gives back an action that is for the list.
    pub(super) fn act_in_dialog(&mut self, action: Action) -> Option<Action> {
        let Some(dialog) = self.dialog.take() else { return Some(action) };
        match (dialog, action) {
            (_, Action::Back) | (Dialog::Help, _) => {}
            (Dialog::Delete(item, false), Action::Delete) => self.write(&item, Task::Delete, "Deleting…"),
            (Dialog::Delete(item, true), Action::Delete) => {
                self.write(&item, Task::DeleteConversation, "Deleting…")
            }
            (Dialog::Delete(item, is_whole), Action::Scope) => {
                self.dialog = Some(Dialog::Delete(item, !is_whole))
            }
            (Dialog::Delete(..), _) => {}
            (Dialog::Rename(item, title), Action::Accept) => {
                self.write(&item, |session| Task::Rename(session, title.text), "Renaming…")
            }
            (Dialog::Rename(item, mut title), _) => {
                title.apply(action);
                self.dialog = Some(Dialog::Rename(item, title));
            }
            (Dialog::Branch(item, turn), Action::Accept) => {
                self.write(&item, |session| Task::Branch(session, turn), "Branching…")
            }
            (Dialog::Branch(item, turn), _) => {
                let last = self.turns.get(&item.row.session).copied().unwrap_or(1).max(1);
                let by = match action {
                    Action::Left => -1,
                    Action::Right => 1,
                    Action::Move(by) => by,
                    Action::Page(by) => by * 10,
                    _ => 0,
                };
                let turn = turn.unwrap_or(last).saturating_add_signed(by).max(1);
                self.dialog = Some(Dialog::Branch(item, (turn < last).then_some(turn)));
            }
            (Dialog::Agents(_), Action::Accept | Action::Agents) => {}
            (Dialog::Agents(line), _) => self.choose_agents(line, action),
            (Dialog::HandOver(dialog), _) => self.steer(dialog, action),
        }
        None
    }

    fn write(&mut self, item: &Item, task: impl FnOnce(Session) -> Task, notice: &str) {
        self.jobs.extend(item.session().cloned().map(task));
        self.notice = Some(Notice::Plain(notice.into()));
    }

    fn choose_agents(&mut self, mut line: usize, action: Action) {
        let (agents, shown) = (&self.sessions.agents, &mut self.shown);
        let before = (shown.without.clone(), shown.each_copy);
        match (action, agents.get(line)) {
            (Action::Move(by), _) => line = cycle(line, by, agents.len() + 1),
            (Action::Type(' '), None) => shown.each_copy = !shown.each_copy,
            (Action::Type(' '), Some(agent)) if !shown.without.remove(agent) => {
                shown.without.insert(*agent);
            }
            (Action::Right, Some(agent)) => {
                shown.without = agents.iter().copied().filter(|each| each != agent).collect()
            }
            (Action::Left, _) => shown.without.clear(),
            _ => {}
        }
        // Nobody wants an empty list.
        if agents.iter().all(|agent| shown.without.contains(agent)) {
            shown.without.clear();
        }
        if before != (shown.without.clone(), shown.each_copy) {
            self.refilter();
        }
        self.dialog = Some(Dialog::Agents(line));
    }

    pub(super) fn hand_over(&mut self, item: Arc<Item>, purpose: Purpose, prefers_own: bool) {
        self.jobs.extend(item.session().cloned().map(Task::Targets));
        (self.list.is_placed, self.plans) = (true, self.plans + 1);
        let dialog =
            HandOver { item, purpose, targets: None, target: 0, scope: None, plan: None, prefers_own };
        self.dialog = Some(Dialog::HandOver(dialog));
    }

    pub(super) fn offer(&mut self, session: &SessionRef, mut targets: Vec<(Installation, Status)>) {
        let is_for =
            |dialog: &mut Dialog| matches!(dialog, Dialog::HandOver(own) if own.item.row.session == *session);
        let Some(Dialog::HandOver(mut dialog)) = self.dialog.take_if(is_for) else { return };
        targets.sort_by_key(|(target, status)| (!status.is_ready(), target.id() == session.agent));
        let own = targets.iter().position(|(target, _)| target.id() == session.agent);
        (dialog.target, dialog.targets) = (own.filter(|_| dialog.prefers_own).unwrap_or(0), Some(targets));
        self.replan(dialog);
    }

    fn steer(&mut self, mut dialog: HandOver, action: Action) {
        let turns = self.turns.get(&dialog.item.row.session).copied().unwrap_or(usize::MAX);
        let shorter = SCOPES.into_iter().filter(|scope| *scope < turns && dialog.purpose == Purpose::Resume);
        let scopes: Vec<_> = [None].into_iter().chain(shorter.map(Some)).collect();
        let scope = scopes.iter().position(|scope| *scope == dialog.scope).unwrap_or(0);
        match action {
            Action::Move(by) => {
                dialog.target = cycle(dialog.target, by, dialog.targets.as_ref().map_or(0, Vec::len))
            }
            Action::Right | Action::Scope => dialog.scope = scopes[cycle(scope, 1, scopes.len())],
            Action::Left => dialog.scope = scopes[cycle(scope, -1, scopes.len())],
            _ => {
                if action == Action::Accept && !matches!(dialog.plan, Some(Err(_))) {
                    self.outcome = self.chosen(&dialog).map(Some);
                }
                return self.dialog = Some(Dialog::HandOver(dialog));
            }
        }
        self.replan(dialog);
    }

    fn replan(&mut self, dialog: HandOver) {
        self.plans += 1;
        self.jobs.extend(self.chosen(&dialog).map(|choice| Task::Plan(self.plans, Box::new(choice))));
        self.dialog = Some(Dialog::HandOver(HandOver { plan: None, ..dialog }));
    }

    fn chosen(&self, dialog: &HandOver) -> Option<Choice> {
        let target = dialog.targets.as_ref()?.get(dialog.target)?.0.clone();
        let mut choice =
            Choice { target: Some(target), purpose: dialog.purpose, ..self.choice(&dialog.item)? };
        choice.options.copy.scope = dialog.scope;
        Some(choice)
    }
}

fn cycle(index: usize, by: isize, count: usize) -> usize {
    (index as isize + by).rem_euclid(count.max(1) as isize) as usize
}
