//! Keys in the list, and keeping the cursor on its session while the list changes.

use std::sync::Arc;

use segue::Options;

use super::rows::{self, Fold};
use super::{Dialog, Input, Loading, PaneSize, Picker, Slot, matching};
use crate::keys::Action;
use crate::message::{Found, Item, Task};
use crate::{Choice, Purpose};

impl Picker {
    pub(super) fn act(&mut self, action: Action) {
        let Some(action) = self.act_in_dialog(action) else { return };
        let is_large = self.pane.size == PaneSize::Large;
        let is_blank = self.query.text.is_empty();
        match action {
            Action::Move(by) if is_large => self.pane.scroll += by,
            Action::Page(by) if is_large => self.pane.scroll += by * (self.pane.height as isize - 3).max(1),
            Action::Back if is_large => self.pane.size = PaneSize::Beside,
            Action::ScrollPreview(by) => self.pane.scroll += by * 3,
            Action::StepMatch(by) => {
                let item = self.selected().filter(|_| !is_blank).map(|entry| entry.item.clone());
                self.pane.steps = item.map(|item| (item.clone(), self.steps_in(&item) + by));
            }
            Action::Move(by) => self.step(by),
            Action::Page(by) => self.step(by * (self.list.height as isize - 1).max(1)),
            Action::Home if is_blank => self.step(-(self.list.slots.len() as isize)),
            Action::End if is_blank => self.step(self.list.slots.len() as isize),
            Action::Left | Action::Right if is_blank => self.fold(action == Action::Right),
            Action::Back if is_blank => self.outcome = Some(None),
            Action::Back => self.edit_query(|query| query.apply(Action::Clear)),
            Action::Help => self.dialog = Some(Dialog::Help),
            Action::Type('?') if is_blank => self.dialog = Some(Dialog::Help),
            Action::Agents => self.dialog = Some(Dialog::Agents(0)),
            Action::Scope => {
                self.shown.only_here = !self.shown.only_here;
                self.refilter();
            }
            Action::Group => {
                self.shown.is_flat = !self.shown.is_flat;
                self.arrange();
            }
            Action::Pane => {
                self.pane.size = match self.pane.size {
                    PaneSize::Beside => PaneSize::Large,
                    PaneSize::Large => PaneSize::Hidden,
                    PaneSize::Hidden => PaneSize::Beside,
                };
            }
            Action::Rescan => {
                self.loading = Loading::Scanning;
                self.jobs.push(Task::Scan);
                self.list_hosts();
            }
            Action::Accept => self.accept(),
            Action::ContinueIn | Action::Compound | Action::Branch | Action::Rename | Action::Delete => {
                if let Some(item) = self.selected().map(|entry| entry.item.clone()) {
                    self.list.is_placed = true;
                    self.begin(action, item);
                }
            }
            _ => self.edit_query(|query| query.apply(action)),
        }
    }

    fn accept(&mut self) {
        let may_change = self.is_searching() && !self.list.is_placed;
        match self.selected() {
            entry if may_change && entry.is_none_or(|entry| entry.is_tentative) => self.is_accepting = true,
            Some(entry) => self.begin(Action::Accept, entry.item.clone()),
            None => self.fold(true),
        }
    }

    /// Does what a key means for a session.
    pub(super) fn begin(&mut self, action: Action, item: Arc<Item>) {
        if let Some(host) = item.host().cloned() {
            return self.begin_on_host(action, host, item);
        }
        match action {
            Action::Accept if item.is_gone || !item.is_installed => {
                self.hand_over(item, Purpose::Resume, true)
            }
            Action::Accept => self.outcome = self.choice(&item).map(Some),
            Action::ContinueIn => self.hand_over(item, Purpose::Resume, false),
            Action::Compound => self.hand_over(item, Purpose::Compound, true),
            Action::Branch => self.dialog = Some(Dialog::Branch(item, None)),
            Action::Delete => self.dialog = Some(Dialog::Delete(item, false)),
            _ => {
                let title = Input::new(&item.row.title);
                self.dialog = Some(Dialog::Rename(item, title));
            }
        }
    }

    pub(super) fn choice(&self, item: &Item) -> Option<Choice> {
        let cwd = item.is_gone.then(|| self.segue.env().cwd().to_owned());
        Some(Choice {
            session: item.session()?.clone(),
            target: None,
            options: Options::default().with_cwd(cwd),
            yolo: self.yolo,
            purpose: Purpose::Resume,
            warnings: self.hosts.warnings.clone(),
        })
    }

    pub(super) fn edit_query(&mut self, edit: impl FnOnce(&mut Input)) {
        let before = self.query.text.clone();
        edit(&mut self.query);
        if self.query.text == before {
            return;
        }
        // The last hits stay until the next come, unless they were for something else.
        if !self.has_query()
            || !(self.query.text.starts_with(&before) || before.starts_with(&self.query.text))
        {
            self.found = Found::default();
        }
        (self.fits, self.list.is_placed, self.list.awaited) = (None, false, None);
        self.pane.steps = None;
        self.search();
        self.arrange();
    }

    pub(super) fn refilter(&mut self) {
        (self.found, self.list.is_placed) = (Found::default(), false);
        self.list_hosts();
        self.reload();
    }

    fn step(&mut self, by: isize) {
        let list = &mut self.list;
        let stops = || (0..list.slots.len()).filter(|index| list.slots[*index].is_stop());
        let now = stops().take_while(|index| *index < list.cursor).count();
        list.cursor = stops().take(now.saturating_add_signed(by) + 1).last().unwrap_or(0);
        (list.is_placed, list.awaited) = (true, None);
    }

    fn fold(&mut self, open: bool) {
        let Some(slot) = self.list.slots.get(self.list.cursor).filter(|_| !self.shown.is_flat) else {
            return;
        };
        let (place, folds) = (slot.place().to_owned(), &mut self.shown.folds);
        match (open, slot) {
            (true, Slot::Folder { .. }) => folds.remove(&place),
            (true, _) => folds.insert(place.clone(), Fold::Whole),
            (false, _) => folds.insert(place.clone(), Fold::Closed),
        };
        self.list.is_placed = true;
        self.arrange();
        if !open {
            self.list.cursor = self.list.slots.iter().position(|slot| slot.place() == place).unwrap_or(0);
        }
    }

    /// Makes the list's lines afresh.
    pub(super) fn arrange(&mut self) {
        let items = &self.hosts.among(&self.sessions.items);
        let slots = match (self.has_query(), self.shown.is_flat) {
            (true, _) => {
                let fits = self.fits.get_or_insert_with(|| matching::fits(items, &self.query.text));
                rows::ranked(fits, &self.found, self.hosts.hits(&self.query.text), self.shown.each_copy)
            }
            (false, true) => items.iter().map(Slot::plain).collect(),
            (false, false) => rows::grouped(items, &self.shown.folds),
        };
        let list = &mut self.list;
        let old = std::mem::replace(&mut list.slots, slots);
        let is_awaited = |slot: &Slot| {
            slot.entry().is_some_and(|entry| Some(&entry.item.row.session) == list.awaited.as_ref())
        };
        let wanted = match (list.slots.iter().position(is_awaited), old.get(list.cursor)) {
            (Some(awaited), _) => {
                (list.awaited, list.is_placed) = (None, true);
                awaited
            }
            (None, Some(old)) if list.is_placed => {
                list.slots.iter().position(|slot| slot.is(old)).unwrap_or(list.cursor)
            }
            _ => 0,
        };
        let next_stop = (wanted..list.slots.len()).find(|index| list.slots[*index].is_stop());
        list.cursor = next_stop.unwrap_or(list.slots.len().saturating_sub(1));
    }
}
