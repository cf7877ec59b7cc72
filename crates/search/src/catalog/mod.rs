//! Every session's row, read again only when the session has changed.

mod database;

use std::collections::HashMap;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use segue::core::SessionRef;
use segue::core::agent::{Locator, Row, Stamp};
use segue::{Filter, Installation, Listed, Listing, Scan, Segue};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::database::Record;

/// Names a session in the caches. Two stores may hold the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Key(pub u64);

impl Key {
    pub fn of(row: &Row) -> Self {
        Self::new(&row.session, &row.path)
    }

    fn new(session: &SessionRef, path: &Utf8Path) -> Self {
        let parts = [session.agent.as_str(), session.id.as_str(), path.as_str()];
        Self(parts.iter().fold(0, |seed, part| xxh3_64_with_seed(part.as_bytes(), seed)))
    }
}

/// A session as it was when last looked at.
#[derive(Debug, Clone)]
pub(crate) struct Item {
    pub listed: Listed,
    pub stamp: Stamp,
}

/// Every session's row. Cheap to clone.
///
/// ```no_run
/// let segue = segue::Segue::new(segue::Env::from_process()?);
/// let mut catalog = search::Catalog::cached(&segue);
/// let at_once = catalog.list(&Default::default());
/// catalog.refresh();
/// let current = catalog.list(&Default::default());
/// # Ok::<(), segue::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Catalog {
    segue: Segue,
    pub(crate) items: Arc<HashMap<Key, Item>>,
    /// Sessions that this run cannot see, as its variables or settings differ. They stay in the caches.
    elsewhere: Arc<HashMap<Key, Utf8PathBuf>>,
    errors: Arc<Vec<segue::Error>>,
}

impl Catalog {
    /// The rows as they were last seen, without looking at any store.
    pub fn cached(segue: &Segue) -> Self {
        let stores: Vec<_> = segue.installations().iter().map(|each| (each, each.roots())).collect();
        let store_of = |row: &Row| {
            let own = stores.iter().filter(|(store, _)| store.may_hold(Some(row.session.agent)));
            own.into_iter().find(|(_, roots)| roots.iter().any(|root| row.path.starts_with(root)))
        };
        let records = database::load(segue.env());
        let (mut items, mut elsewhere) = (HashMap::with_capacity(records.len()), HashMap::new());
        for Record { stamp, title, row } in records {
            if let Some((store, _)) = store_of(&row) {
                let session =
                    store.session(Locator { id: row.session.id.clone(), path: row.path.clone(), title });
                items.insert(Key::of(&row), Item { listed: Listed { session, row }, stamp });
            } else {
                elsewhere.insert(Key::of(&row), row.path);
            }
        }
        Self {
            segue: segue.clone(),
            items: items.into(),
            elsewhere: elsewhere.into(),
            errors: Arc::default(),
        }
    }

    /// The rows as they are now.
    pub fn current(segue: &Segue) -> Self {
        let (scan, mut catalog) = rayon::join(|| segue.scan(), || Self::cached(segue));
        catalog.reconcile(scan);
        catalog
    }

    /// Scans the stores and looks at the sessions that have changed. Tells whether any has.
    pub fn refresh(&mut self) -> bool {
        self.reconcile(self.segue.scan())
    }

    /// Filters, groups and sorts the rows. The listing's errors are in [`errors`](Self::errors).
    pub fn list(&self, filter: &Filter) -> Listing {
        Listing::new(self.sessions().cloned().collect(), filter)
    }

    /// Every session, in no order.
    pub fn sessions(&self) -> impl ExactSizeIterator<Item = &Listed> {
        self.items.values().map(|item| &item.listed)
    }

    /// Why some stores or sessions could not be read at the last refresh.
    pub fn errors(&self) -> &[segue::Error] {
        &self.errors
    }

    /// The folders and files in which the sessions that `filter` asks for are looked for.
    pub fn searched(&self, filter: &Filter) -> Vec<Utf8PathBuf> {
        let is_wanted = |each: &&Installation| {
            filter.agents.is_empty() || filter.agents.iter().any(|agent| each.may_hold(Some(*agent)))
        };
        self.segue.installations().iter().filter(is_wanted).flat_map(Installation::roots).collect()
    }

    /// Whether the session may still exist.
    pub(crate) fn keeps(&self, key: Key) -> bool {
        self.items.contains_key(&key) || self.elsewhere.contains_key(&key)
    }

    fn reconcile(&mut self, scan: Scan) -> bool {
        let (items, elsewhere) = (Arc::make_mut(&mut self.items), Arc::make_mut(&mut self.elsewhere));
        let mut unseen: HashMap<_, _> = items.iter().map(|(key, item)| (*key, item.stamp)).collect();
        let mut stale = scan.sessions;
        stale.retain(|(session, stamp)| {
            unseen.remove(&Key::new(&session.reference(), &session.locator.path)) != Some(*stamp)
        });
        let has_changed = !stale.is_empty() || !unseen.is_empty();

        let mut removed = Vec::new();
        for (key, item) in unseen.into_keys().filter_map(|key| items.remove_entry(&key)) {
            // A store that could not be listed has not lost its sessions.
            match scan.errors.is_empty() {
                true => removed.push(key),
                false => drop(elsewhere.insert(key, item.listed.row.path)),
            }
        }
        removed.extend(elsewhere.extract_if(|_, path| !path.exists()).map(|(key, _)| key));

        let mut errors: Vec<_> = scan.errors.into_iter().map(segue::Error::from).collect();
        let peeked: Vec<_> =
            stale.into_par_iter().map(|(session, stamp)| (session.peek(), session, stamp)).collect();
        let mut changed = Vec::new();
        for (row, session, stamp) in peeked {
            let key = Key::new(&session.reference(), &session.locator.path);
            match row {
                Ok(row) => {
                    items.insert(key, Item { listed: Listed { session, row }, stamp });
                    changed.push(key);
                }
                Err(error) => {
                    removed.extend(items.remove(&key).map(|_| key));
                    errors.push(error);
                }
            }
        }
        if !changed.is_empty() || !removed.is_empty() {
            let record = |key: Key| {
                let Item { listed: Listed { session, row }, stamp } = &items[&key];
                (key, Record { stamp: *stamp, title: session.locator.title.clone(), row })
            };
            database::save(self.segue.env(), &changed.into_iter().map(record).collect::<Vec<_>>(), &removed);
        }
        self.errors = errors.into();
        has_changed
    }
}
