//! The sessions as one client may see them, kept warm between calls.

use std::ops::ControlFlow;
use std::sync::{Arc, Mutex, OnceLock, PoisonError, mpsc};
use std::time::Duration;
use std::{fs, thread};

use search::{Catalog, Found, Index, Progress, Query};
use segue::core::AgentId;
use segue::{Error, Installation, Listed, Segue};

use crate::tools::Outcome;

/// Agents give up on a tool after a minute. A first index that takes longer is searched as far as it has come.
const PATIENCE: Duration = Duration::from_secs(30);

pub struct History {
    segue: Segue,
    index: OnceLock<Index>,
    known: Mutex<Option<Known>>,
}

struct Known {
    /// The settings file as it was read. A restriction holds from the next call on.
    settings: Option<Vec<u8>>,
    segue: Segue,
    catalog: Catalog,
}

/// Who is calling.
#[derive(Debug, Clone)]
pub enum Client {
    /// The agent that `--client` names.
    Configured(AgentId),
    /// The name that the client gave when it connected.
    Introduced(String),
}

impl Client {
    /// Agents introduce themselves by their name and some of a few words, as in `NAME-cli-mcp-client`.
    fn store<'a>(&self, segue: &'a Segue) -> Option<&'a Installation> {
        match self {
            Self::Configured(name) => segue.find_agent(name.as_str()),
            Self::Introduced(name) => {
                let name = name.to_lowercase();
                let mut words = name.split(['-', '_', ' ']);
                let store =
                    segue.find_agent(words.next()?).filter(|store| name.starts_with(store.id().as_str()));
                store.filter(|_| {
                    words.all(|word| ["agent", "cli", "client", "code", "coding", "mcp"].contains(&word))
                })
            }
        }
    }
}

/// The sessions that one tool call may see.
pub struct View<'a> {
    pub segue: Segue,
    /// The catalog, without the sessions that the client may not see.
    pub catalog: Catalog,
    history: &'a History,
}

impl History {
    pub fn new(segue: Segue) -> Self {
        Self { segue, index: OnceLock::new(), known: Mutex::default() }
    }

    /// The stores as they are now.
    pub fn view(&self, client: &Client) -> Outcome<View<'_>> {
        let settings = fs::read(Segue::settings_path(self.segue.env())).ok();
        let mut slot = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let known = match slot.take().filter(|known| known.settings == settings) {
            Some(mut known) => {
                known.catalog.refresh();
                known
            }
            None => {
                let segue = self.segue.clone().with_current_settings();
                segue.check_settings()?;
                Known { settings, catalog: Catalog::current(&segue), segue }
            }
        };
        let Known { segue, catalog, .. } = slot.insert(known);
        Ok(View { segue: segue.clone(), catalog: catalog.shared_with(client.store(segue))?, history: self })
    }
}

impl View<'_> {
    /// The session in a store that `id` names. One that the client may not see is not there, so an id that is
    /// ambiguous gets the same answer as one that is unknown.
    pub fn select(&self, id: &str) -> Outcome<Listed> {
        let unknown = || {
            format!("no session, or more than one, has the id {id:?}; take a whole one from list_sessions or search_sessions").into()
        };
        let session = match self.segue.select_stored(id.trim()) {
            Err(Error::NotFound { .. } | Error::Ambiguous { .. }) => return Err(unknown()),
            found => found?,
        };
        let is_it = |each: &&Listed| {
            each.session.locator.id == session.locator.id && each.row.path == session.locator.path
        };
        self.catalog.sessions().find(is_it).cloned().ok_or_else(unknown)
    }

    /// The hits, and how far the index has come if it is not up to date yet.
    pub fn search(&self, query: &Query) -> Outcome<(Found, Option<Progress>)> {
        let index = self.history.index.get_or_init(|| Index::open(self.segue.env()));
        let (answer, answered) = mpsc::channel();
        let progress = Arc::new(Mutex::new(Progress::default()));
        let work = (index.clone(), self.catalog.clone(), query.clone(), progress.clone());
        thread::spawn(move || {
            let (index, catalog, query, progress) = work;
            let found = index.update_and_search(&catalog, &query, |now| {
                *progress.lock().unwrap_or_else(PoisonError::into_inner) = now;
                ControlFlow::Continue(())
            });
            // The next refresh would have to copy a catalog that is still held here.
            drop(catalog);
            answer.send(found).ok()
        });
        match answered.recv_timeout(PATIENCE) {
            Ok(found) => Ok((found?, None)),
            Err(_) => {
                let progress = *progress.lock().unwrap_or_else(PoisonError::into_inner);
                Ok((index.search(&self.catalog, query)?, Some(progress)))
            }
        }
    }
}
