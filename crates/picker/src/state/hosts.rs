//! What the other machines have answered. Nothing waits for them.

use std::sync::Arc;

use segue::HostName;

use super::{Notice, Picker};
use crate::keys::Action;
use crate::message::{Hit, Item, Task};

#[derive(Debug)]
pub(crate) struct Hosts {
    all: Vec<Host>,
    /// What there is to say of the conversation that was last brought here.
    pub warnings: Vec<String>,
}

#[derive(Debug)]
struct Host {
    name: HostName,
    reach: Reach,
    sessions: Vec<Arc<Item>>,
    /// The text that it was last asked to search for.
    asked: String,
    /// Its last answer to a search, and the text of that search.
    found: (String, Vec<Hit>),
}

#[derive(Debug, Default, PartialEq, Eq)]
enum Reach {
    #[default]
    Unknown,
    Up,
    Down,
}

impl Hosts {
    pub fn new(names: &[HostName]) -> Self {
        let host = |name: &HostName| {
            let (reach, sessions, asked, found) = Default::default();
            Host { name: name.clone(), reach, sessions, asked, found }
        };
        Self { all: names.iter().map(host).collect(), warnings: Vec::new() }
    }

    pub fn count(&self) -> usize {
        self.all.iter().map(|host| host.sessions.len()).sum()
    }

    /// Their sessions with those that are `here`, newest first.
    pub fn among(&self, here: &[Arc<Item>]) -> Vec<Arc<Item>> {
        let mut all: Vec<_> =
            here.iter().chain(self.all.iter().flat_map(|host| &host.sessions)).cloned().collect();
        all.sort_by_key(|item| std::cmp::Reverse(item.row.updated));
        all
    }

    /// Their hits for `text`, or for as much of it as they have answered.
    pub fn hits<'a>(&'a self, text: &'a str) -> impl Iterator<Item = &'a Hit> {
        self.all.iter().filter(move |host| text.starts_with(&host.found.0)).flat_map(|host| &host.found.1)
    }

    /// The machines that have not answered.
    pub fn status(&self) -> String {
        let status = |Host { name, reach, .. }: &Host| match reach {
            Reach::Unknown => format!("{name}… "),
            Reach::Up => String::new(),
            Reach::Down => format!("{name} is down "),
        };
        self.all.iter().map(status).collect()
    }
}

impl Picker {
    pub(super) fn list_hosts(&mut self) {
        let filter = self.filter();
        for host in &mut self.hosts.all {
            (host.reach, host.sessions, host.asked, host.found) = Default::default();
            self.jobs.push(Task::AskHost {
                host: host.name.clone(),
                text: String::new(),
                filter: filter.clone(),
            });
        }
        self.fits = None;
    }

    pub(super) fn search_hosts(&mut self) {
        let (text, filter) = (&self.query.text, self.filter());
        for host in self.hosts.all.iter_mut().filter(|host| host.reach != Reach::Down && host.asked != *text)
        {
            host.asked.clone_from(text);
            self.jobs.push(Task::AskHost {
                host: host.name.clone(),
                text: text.clone(),
                filter: filter.clone(),
            });
        }
    }

    pub(super) fn hear_host(&mut self, name: &HostName, text: String, hits: Result<Vec<Hit>, String>) {
        let Some(host) = self.hosts.all.iter_mut().find(|host| host.name == *name) else { return };
        host.reach = if hits.is_ok() { Reach::Up } else { Reach::Down };
        match hits {
            Ok(hits) if text.is_empty() => host.sessions = hits.into_iter().map(|hit| hit.item).collect(),
            Ok(hits) => host.found = (text, hits),
            Err(why) => drop(self.notice.get_or_insert(Notice::Trouble(why))),
        }
        self.fits = None;
        self.arrange();
    }

    pub(super) fn begin_on_host(&mut self, action: Action, host: HostName, item: Arc<Item>) {
        if matches!(action, Action::Accept | Action::ContinueIn | Action::Compound) {
            self.notice = Some(Notice::Plain(format!("Bringing it from {host}…")));
            self.jobs.push(Task::Pull(host, item, action));
        } else {
            self.notice =
                Some(Notice::Trouble(format!("This session is on {host}; run segue there to change it.")));
        }
    }
}
