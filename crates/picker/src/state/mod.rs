//! What the picker knows, and how answers change it. Keys are in `browse` and `dialogs`.

mod browse;
mod dialogs;
mod hosts;
mod input;
mod matching;
mod rows;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use ratatui::crossterm::event::{self, KeyEventKind};
use search::Progress;
use segue::core::{AgentId, SessionRef};
use segue::{Filter, Segue};

pub(crate) use self::dialogs::{Dialog, HandOver};
pub(crate) use self::input::Input;
pub(crate) use self::matching::occurrences;
use self::rows::Fold;
pub(crate) use self::rows::{Entry, Slot};
use crate::keys::{self, Action};
use crate::message::{Event, Focus, Found, Item, Preview, Sessions, Task, View};
use crate::{Answer, Choice, Job};

/// The picker's state. It reads no file and never waits.
#[derive(Debug)]
pub struct Picker {
    pub(crate) segue: Segue,
    pub(crate) sessions: Sessions,
    pub(crate) turns: HashMap<SessionRef, usize>,
    pub(crate) found: Found,
    pub(crate) hosts: hosts::Hosts,
    pub(crate) loading: Loading,
    pub(crate) indexing: Option<Progress>,
    pub(crate) query: Input,
    pub(crate) shown: Shown,
    pub(crate) list: List,
    pub(crate) pane: Pane,
    pub(crate) dialog: Option<Dialog>,
    pub(crate) notice: Option<Notice>,
    pub(crate) yolo: bool,
    /// Enter came before the search that it was meant for had answered.
    is_accepting: bool,
    /// The sessions whose line matches the query, until either changes.
    fits: Option<Vec<matching::Fit>>,
    plans: u64,
    jobs: Vec<Task>,
    outcome: Option<Option<Choice>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Loading {
    Scanning,
    Listing,
    Done,
}

/// Which sessions the person has asked to see.
#[derive(Debug, Default)]
pub(crate) struct Shown {
    pub only_here: bool,
    pub without: HashSet<AgentId>,
    pub each_copy: bool,
    pub is_flat: bool,
    folds: HashMap<String, Fold>,
}

#[derive(Debug, Default)]
pub(crate) struct List {
    pub slots: Vec<Slot>,
    pub cursor: usize,
    /// The first slot in view, and how many lines are; drawing keeps both.
    pub top: usize,
    pub height: usize,
    /// Until the person moves, the cursor stays on the first session whatever arrives.
    is_placed: bool,
    /// A session to select once it is listed.
    awaited: Option<SessionRef>,
}

#[derive(Debug, Default)]
pub(crate) struct Pane {
    pub size: PaneSize,
    /// Of its text, as last drawn; 0 while it is hidden.
    pub width: u16,
    pub height: u16,
    /// Lines from the preview's anchor.
    pub scroll: isize,
    pub preview: Option<Preview>,
    asked: Option<(Arc<Item>, View)>,
    /// How many matches on from its best the person has stepped in this session, for the query as it is.
    steps: Option<(Arc<Item>, isize)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum PaneSize {
    #[default]
    Beside,
    Large,
    Hidden,
}

#[derive(Debug)]
pub(crate) enum Notice {
    Plain(String),
    Trouble(String),
}

impl Picker {
    /// An empty picker whose first job is to find the sessions.
    pub fn new(segue: &Segue) -> Self {
        let mut picker = Self {
            hosts: hosts::Hosts::new(segue.hosts()),
            segue: segue.clone(),
            sessions: Sessions::default(),
            turns: HashMap::new(),
            found: Found::default(),
            loading: Loading::Scanning,
            indexing: None,
            query: Input::default(),
            shown: Shown::default(),
            list: List::default(),
            pane: Pane::default(),
            dialog: None,
            notice: None,
            yolo: false,
            is_accepting: false,
            fits: None,
            plans: 0,
            jobs: vec![Task::Scan],
            outcome: None,
        };
        picker.list_hosts();
        picker
    }

    /// Takes a key or a paste.
    pub fn input(&mut self, input: &event::Event) {
        match input {
            event::Event::Key(key) if key.kind != KeyEventKind::Release => {
                (self.notice, self.is_accepting) = (None, false);
                let action = keys::action(*key);
                if !matches!(action, Some(Action::Delete | Action::Scope | Action::Accept | Action::Back)) {
                    self.dialog.take_if(|dialog| matches!(dialog, Dialog::Delete(..)));
                }
                match action {
                    Some(Action::Quit) => self.outcome = Some(None),
                    Some(Action::Bypass) => self.yolo = !self.yolo,
                    Some(action) => self.act(action),
                    None => {}
                }
            }
            event::Event::Paste(text) => match &mut self.dialog {
                Some(Dialog::Rename(_, title)) => title.paste(text),
                Some(Dialog::Delete(..)) => self.dialog = None,
                Some(_) => {}
                None => {
                    self.is_accepting = false;
                    self.edit_query(|query| query.paste(text));
                }
            },
            _ => {}
        }
    }

    /// Takes what came of a job.
    pub fn receive(&mut self, Answer(event): Answer) {
        match event {
            Event::Scanned(errors) => {
                self.reload();
                self.loading = Loading::Listing;
                self.jobs.push(Task::Index);
                if let [first, rest @ ..] = errors.as_slice() {
                    let more =
                        if rest.is_empty() { String::new() } else { format!(" (and {} more)", rest.len()) };
                    self.notice.get_or_insert(Notice::Trouble(format!("{first}{more}")));
                }
            }
            Event::Listed(sessions) => {
                (self.sessions, self.fits) = (sessions, None);
                if self.loading == Loading::Listing {
                    self.loading = Loading::Done;
                }
                self.arrange();
            }
            Event::Indexing(progress) => self.indexing = progress,
            Event::Counted(turns) => {
                self.turns.extend(turns);
                self.search();
            }
            Event::Found(found) if self.query.text.starts_with(&found.text) => {
                self.found = found;
                self.arrange();
            }
            Event::Found(_) => {}
            Event::Previewed(preview) => {
                self.turns.extend(preview.turns.map(|turns| (preview.item.row.session.clone(), turns)));
                (self.pane.preview, self.pane.scroll) = (Some(preview), 0);
            }
            Event::Targets(session, targets) => self.offer(&session, targets),
            Event::Planned(number, plan) => {
                if let Some(Dialog::HandOver(dialog)) = self.dialog.as_mut().filter(|_| number == self.plans)
                {
                    dialog.plan = Some(plan);
                }
            }
            Event::Changed { notice, select } => {
                (self.notice, self.list.awaited) = (Some(Notice::Plain(notice)), select);
                self.jobs.push(Task::Scan);
            }
            Event::HostAnswered { host, text, hits } => self.hear_host(&host, text, hits),
            Event::Pulled { item, warnings, action } => {
                (self.hosts.warnings, self.notice) = (warnings, None);
                self.jobs.push(Task::Scan);
                self.begin(action, item);
            }
            Event::Failed(why) => (self.notice, self.is_accepting) = (Some(Notice::Trouble(why)), false),
        }
        if self.is_accepting && !self.is_searching() {
            self.is_accepting = false;
            self.act(Action::Accept);
        }
    }

    /// What is to be done now. Call it after drawing, which settles the preview's width.
    pub fn jobs(&mut self) -> Vec<Job> {
        if let Some((item, view)) = self.wanted_preview() {
            let is_same = |(old, seen): &(Arc<Item>, View)| {
                old.is(&item) && old.row.updated == item.row.updated && *seen == view
            };
            if !self.pane.asked.as_ref().is_some_and(is_same) {
                self.pane.asked = Some((item.clone(), view.clone()));
                self.jobs.push(Task::Preview(item, view, self.filter()));
            }
        }
        self.jobs.drain(..).map(Job).collect()
    }

    /// Once the person is done: their choice, or `None` if they left without one.
    pub fn outcome(&self) -> Option<Option<&Choice>> {
        self.outcome.as_ref().map(Option::as_ref)
    }

    pub(crate) fn selected(&self) -> Option<&Entry> {
        self.list.slots.get(self.list.cursor)?.entry()
    }

    pub(crate) fn has_query(&self) -> bool {
        !self.query.text.trim().is_empty()
    }

    /// Whether the list may not yet be the answer to what is typed.
    pub(crate) fn is_searching(&self) -> bool {
        self.loading != Loading::Done || self.has_query() && self.found.text != self.query.text
    }

    fn wanted_preview(&self) -> Option<(Arc<Item>, View)> {
        let Entry { item, found, .. } = self.selected().filter(|_| self.pane.width > 0)?;
        let steps = self.steps_in(item);
        let focus = match &self.dialog {
            Some(Dialog::Branch(_, turn)) => turn.map_or(Focus::End, Focus::Turn),
            _ if found.is_some() || steps != 0 => Focus::Match { query: self.found.text.clone(), steps },
            _ => Focus::End,
        };
        Some((item.clone(), View { width: self.pane.width, focus }))
    }

    fn steps_in(&self, item: &Item) -> isize {
        self.pane.steps.as_ref().filter(|(stepped, _)| stepped.is(item)).map_or(0, |(_, steps)| *steps)
    }

    fn filter(&self) -> Filter {
        let Shown { only_here, without, each_copy, .. } = &self.shown;
        let agents =
            self.sessions.agents.iter().filter(|agent| !without.is_empty() && !without.contains(agent));
        Filter {
            agents: agents.copied().collect(),
            here: only_here.then(|| self.segue.env().cwd().to_owned()),
            all: *each_copy,
            ..Filter::default()
        }
    }

    fn reload(&mut self) {
        self.jobs.push(Task::List(self.filter()));
        self.search();
    }

    fn search(&mut self) {
        if self.has_query() {
            self.jobs.push(Task::Search { text: self.query.text.clone(), filter: self.filter() });
            self.search_hosts();
        }
    }
}
