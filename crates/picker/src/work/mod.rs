//! All that takes time.

mod hosts;
mod items;
mod preview;

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use search::{Catalog, Index, Matches, Query};
use segue::core::text::{counted, one_line};
use segue::{Filter, Installation, Listed, Listing, Segue, Session};

use self::items::Describer;
use self::preview::Previewer;
use crate::message::{Event, Focus, Found, Hit, Item, Preview, Sessions, Task, View};
use crate::{Answer, Choice, Job};

/// Excerpts cost time, and nobody scrolls further.
const MOST_HITS: usize = 100;
/// About a screenful.
const GLANCE: usize = 40;

/// Does a [`Picker`](crate::Picker)'s jobs. Several threads may share it.
#[derive(Debug)]
pub struct Worker {
    segue: Segue,
    catalog: Mutex<Option<Catalog>>,
    index: OnceLock<Index>,
    previewer: Mutex<Previewer>,
    is_stopped: AtomicBool,
}

type Tell<'a> = &'a (dyn Fn(Event) + Sync);

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Worker {
    /// It opens nothing until a job needs it.
    pub fn new(segue: &Segue) -> Self {
        Self {
            segue: segue.clone(),
            catalog: Mutex::default(),
            index: OnceLock::new(),
            previewer: Mutex::default(),
            is_stopped: AtomicBool::new(false),
        }
    }

    /// Does a job, which may have several answers.
    pub fn run(&self, Job(task): Job, answer: impl Fn(Answer) + Sync) {
        let tell: Tell<'_> = &|event| answer(Answer(event));
        let changed = |notice: String, select| Event::Changed { notice, select };
        let last = match task {
            Task::Scan => Ok(self.scan(tell)),
            Task::Index => Ok(self.update_index(tell)),
            Task::List(filter) => Ok(Event::Listed(self.list(&filter))),
            Task::Search { text, filter } => Ok(Event::Found(self.search(text, filter, tell))),
            Task::Preview(item, view, filter) => Ok(Event::Previewed(self.preview(item, &view, filter))),
            Task::Targets(session) => self.targets(&session),
            Task::Plan(number, choice) => {
                Ok(Event::Planned(number, self.plan(&choice).map(Box::new).map_err(|error| explain(&error))))
            }
            Task::Branch(session, turn) => self.segue.branch(&session, turn, false).map(|branch| {
                changed(
                    format!("Branched as {}; enter opens it.", branch.row.session),
                    Some(branch.row.session),
                )
            }),
            Task::Rename(session, title) => {
                self.segue.rename(&session, &title).map(|()| changed("Renamed.".into(), None))
            }
            Task::Delete(session) => {
                let notice = format!("Moved {} to the trash.", session.reference());
                self.segue.delete(&session).map(|()| changed(notice, None))
            }
            Task::DeleteConversation(session) => {
                let deleted = self.segue.delete_conversation(&session);
                // Some of its sessions may have gone before one was refused.
                let notice =
                    deleted.map(|count| format!("Moved {} to the trash.", counted(count, "session")));
                Ok(changed(notice.unwrap_or_else(|error| explain(&error)), None))
            }
            Task::AskHost { host, text, filter } => Ok(hosts::ask(&self.segue, host, text, filter)),
            Task::Pull(host, item, action) => Ok(hosts::pull(&self.segue, &host, &item)
                .map_or_else(Event::Failed, |(item, warnings)| Event::Pulled { item, warnings, action })),
        };
        tell(last.unwrap_or_else(|error| Event::Failed(explain(&error))));
    }

    /// Makes indexing end early. What it has done is kept.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    fn catalog(&self) -> Catalog {
        locked(&self.catalog).get_or_insert_with(|| Catalog::cached(&self.segue)).clone()
    }

    fn index(&self) -> &Index {
        self.index.get_or_init(|| Index::open(self.segue.env()))
    }

    fn scan(&self, tell: Tell<'_>) -> Event {
        let is_first = locked(&self.catalog).is_none();
        let mut catalog = self.catalog();
        // Listed here, so that the first sessions wait neither for another job nor for cores that the refresh holds.
        if is_first {
            let is_cached = catalog.sessions().next().is_some();
            tell(Event::Listed(if is_cached { self.list(&Filter::default()) } else { self.glance() }));
        }
        catalog.refresh();
        let errors = catalog.errors().iter().map(|error| explain(error)).collect();
        *locked(&self.catalog) = Some(catalog);
        Event::Scanned(errors)
    }

    /// With nothing cached, the sessions written last, to show while the rest are looked at.
    fn glance(&self) -> Sessions {
        let mut stored = self.segue.scan().sessions;
        stored.sort_unstable_by_key(|(_, stamp)| std::cmp::Reverse(stamp.modified));
        let peeked = |(session, _): (Session, _)| Some(Listed { row: session.peek().ok()?, session });
        let newest: Vec<_> = stored.into_iter().take(GLANCE).filter_map(peeked).collect();
        Describer::new(&self.segue).sessions(Listing::new(newest.clone(), &Filter::default()), &newest)
    }

    fn list(&self, filter: &Filter) -> Sessions {
        let catalog = self.catalog();
        let roots = if catalog.sessions().next().is_none() { catalog.searched(filter) } else { Vec::new() };
        Sessions {
            searched: roots.iter().map(|root| render::short_path(self.segue.env(), root)).collect(),
            ..Describer::new(&self.segue).sessions(catalog.list(filter), catalog.sessions())
        }
    }

    fn update_index(&self, tell: Tell<'_>) -> Event {
        let (catalog, index) = (self.catalog(), self.index());
        let count = || {
            let known = |each: &Listed| Some((each.row.session.clone(), index.turns(&each.row)?));
            tell(Event::Counted(catalog.sessions().filter_map(known).collect()));
        };
        count();
        let mut searchable = 0;
        let updated = index.update(&catalog, |progress| {
            tell(Event::Indexing(Some(progress)));
            if std::mem::replace(&mut searchable, progress.searchable) != progress.searchable {
                count();
            }
            if self.is_stopped.load(Ordering::Relaxed) {
                ControlFlow::Break(())
            } else {
                ControlFlow::Continue(())
            }
        });
        // A session that cannot be read says so in its preview.
        updated.map_or_else(|error| tell(Event::Failed(explain(&error))), |_| count());
        Event::Indexing(None)
    }

    fn search(&self, text: String, filter: Filter, tell: Tell<'_>) -> Found {
        let query = typed(&text, filter);
        let found = self.index().search(&self.catalog(), &query).unwrap_or_else(|error| {
            tell(Event::Failed(format!("{}; ^R rebuilds it", explain(&error))));
            search::Found::default()
        });
        let mut describer = Describer::new(&self.segue);
        let hits = found.hits.into_iter().map(|search::Hit { session, row, matches, missing }| Hit {
            item: describer.item(Listed { session, row }),
            best: matches.into_iter().find(|each| each.turn > 0),
            missing,
        });
        Found { text, hits: hits.collect(), more: found.over_limit, respelled: found.respelled }
    }

    fn preview(&self, item: Arc<Item>, view: &View, filter: Filter) -> Preview {
        let matches = match &view.focus {
            // The list's own search reports a failure.
            Focus::Match { query, .. } => {
                self.index().matches_in(&self.catalog(), &typed(query, filter), &item.row).unwrap_or_default()
            }
            Focus::End | Focus::Turn(_) => Matches::default(),
        };
        locked(&self.previewer).preview(&self.segue, item, view, &matches)
    }

    /// Each agent, and each root with a name of its own, that could take the session and may have it.
    fn targets(&self, session: &Session) -> segue::Result<Event> {
        let (catalog, mut seen, mut targets) = (self.catalog(), HashSet::new(), Vec::new());
        let stores = self.segue.installations().iter();
        for name in stores.map(Installation::account).filter(|name| seen.insert(*name)) {
            let target = self.segue.agent(name.as_str())?;
            if target.agent.writer.is_none() || target.agent.launcher.is_none() || !target.is_installed() {
                continue;
            }
            let withheld = self.segue.withheld(Some(target), catalog.sessions().map(|each| &each.row))?;
            if target.continues(session) || !withheld.contains(&session.reference()) {
                targets.push((target.clone(), switch::Status::of(target)));
            }
        }
        Ok(Event::Targets(session.reference(), targets))
    }

    fn plan(&self, choice: &Choice) -> segue::Result<segue::HandOff> {
        let options = choice.options.clone().with_dry_run(true);
        self.segue.resume(&choice.session, choice.target.as_ref(), &options)
    }
}

/// The query for what is being typed.
fn typed(text: &str, filter: Filter) -> Query {
    Query { is_typing: true, filter: Filter { limit: Some(MOST_HITS), ..filter }, ..Query::new(text) }
}

/// An error with its causes, on one printable line.
fn explain(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |error| error.source());
    one_line(&causes.map(ToString::to_string).collect::<Vec<_>>().join(": "), 600)
}
