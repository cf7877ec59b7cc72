//! Every session's row, read again only when the session has changed.

mod database;

use std::collections::HashSet;
use std::sync::Arc;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use segue::core::SessionRef;
use segue::core::agent::{Locator, Row, Stamp};
use segue::core::read::peek::Searches;
use segue::{Filter, Installation, Listed, Listing, Scan, Segue, Session};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use self::database::Record;

const DEEPEST_SUBAGENT: usize = 16;

/// Names a session in the caches. Two stores may hold the same id.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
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
    /// Lets the next peek at a large file skip what this one searched.
    searches: Searches,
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
    pub(crate) segue: Segue,
    pub(crate) items: Arc<FxHashMap<Key, Box<Item>>>,
    /// Sessions that this run cannot see, as its variables or settings differ. They stay in the caches.
    elsewhere: Arc<FxHashMap<Key, Utf8PathBuf>>,
    /// Sessions that are indexed like the rest, but neither listed nor found.
    withheld: Arc<HashSet<SessionRef>>,
    errors: Arc<Vec<segue::Error>>,
}

impl Catalog {
    /// The rows as they were last seen, without looking at any store.
    pub fn cached(segue: &Segue) -> Self {
        let stores: Vec<_> = segue.installations().iter().map(|each| (each, each.roots())).collect();
        let store_of = |row: &Row| {
            let own = stores.iter().filter(|(store, _)| store.may_hold(Some(row.session.agent)));
            own.into_iter().find(|(_, roots)| roots.iter().any(|root| is_within(&row.path, root)))
        };
        let (mut items, mut elsewhere) = (FxHashMap::default(), FxHashMap::default());
        database::load(segue.env(), |Record { stamp, title, row, searches }| {
            if let Some((store, _)) = store_of(&row) {
                let session =
                    store.session(Locator { id: row.session.id.clone(), path: row.path.clone(), title });
                items.insert(
                    Key::of(&row),
                    Box::new(Item { listed: Listed { session, row }, stamp, searches }),
                );
            } else {
                elsewhere.insert(Key::of(&row), row.path);
            }
        });
        Self {
            segue: segue.clone(),
            items: items.into(),
            elsewhere: elsewhere.into(),
            withheld: Arc::default(),
            errors: Arc::default(),
        }
    }

    /// The rows as they are now.
    pub fn current(segue: &Segue) -> Self {
        Self::current_beside(segue, || ()).0
    }

    /// The same, and the result of `other_work`, which is done while the stores are scanned.
    pub(crate) fn current_beside<T>(segue: &Segue, other_work: impl FnOnce() -> T) -> (Self, T) {
        let mut scan = Scan::default();
        // Loading allocates much, and glibc grows the heap of any thread but the first a page at a time.
        let (mut catalog, other) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| scan = segue.scan());
            (Self::cached(segue), other_work())
        });
        catalog.reconcile(scan);
        (catalog, other)
    }

    /// Scans the stores and looks at the sessions that have changed. Tells whether any has.
    pub fn refresh(&mut self) -> bool {
        self.reconcile(self.segue.scan())
    }

    /// Filters, groups and sorts the rows. The listing's errors are in [`errors`](Self::errors).
    pub fn list(&self, filter: &Filter) -> Listing {
        Listing::borrowing(self.sessions(), filter).cloned()
    }

    /// Every session, in no order.
    pub fn sessions(&self) -> impl Iterator<Item = &Listed> {
        self.items.values().filter_map(|item| self.shown(item))
    }

    /// The same without the sessions that `share_with` keeps from `reader`, or from anyone if there is none.
    ///
    /// It holds for the rows as they are now, so ask again after a refresh.
    pub fn shared_with(&self, reader: Option<&Installation>) -> segue::Result<Self> {
        let withheld = self.segue.withheld(reader, self.items.values().map(|item| &item.listed.row))?;
        Ok(self.without(withheld))
    }

    /// The same without these sessions.
    pub fn without(&self, withheld: HashSet<SessionRef>) -> Self {
        Self { withheld: withheld.into(), ..self.clone() }
    }

    /// Why some stores or sessions could not be read at the last refresh.
    pub fn errors(&self) -> &[segue::Error] {
        &self.errors
    }

    /// The folders and files in which the sessions that `filter` asks for are looked for.
    pub fn searched(&self, filter: &Filter) -> Vec<Utf8PathBuf> {
        let is_wanted = |each: &&Installation| filter.agents.is_empty() || filter.agents.contains(&each.id());
        self.segue.installations().iter().filter(is_wanted).flat_map(Installation::roots).collect()
    }

    pub(crate) fn get(&self, key: Key) -> Option<&Listed> {
        self.shown(self.items.get(&key)?)
    }

    /// For each sub-agent's session whose parent is here, the session at the top that started it.
    pub(crate) fn parents(&self) -> FxHashMap<Key, Key> {
        let shown = || self.items.iter().filter_map(|(key, item)| Some((*key, &self.shown(item)?.row)));
        let children: Vec<_> = shown().filter(|(_, row)| row.parent.is_some()).collect();
        if children.is_empty() {
            return FxHashMap::default();
        }
        let by_id: FxHashMap<_, _> =
            shown().map(|(key, row)| ((row.session.agent, &row.session.id), (key, row))).collect();
        let parent =
            |(_, row): &(Key, &'_ Row)| by_id.get(&(row.session.agent, row.parent.as_ref()?)).copied();
        // The bound ends a damaged chain in which sessions are each other's parents.
        let top = |child| std::iter::successors(Some(child), parent).skip(1).take(DEEPEST_SUBAGENT).last();
        children.into_iter().filter_map(|child| Some((child.0, top(child)?.0))).collect()
    }

    fn shown<'a>(&self, Item { listed, .. }: &'a Item) -> Option<&'a Listed> {
        Some(listed).filter(|_| !self.withheld.contains(&listed.row.session))
    }

    /// Whether the session may still exist.
    pub(crate) fn keeps(&self, key: Key) -> bool {
        self.items.contains_key(&key) || self.elsewhere.contains_key(&key)
    }

    fn reconcile(&mut self, scan: Scan) -> bool {
        let (items, elsewhere) = (Arc::make_mut(&mut self.items), Arc::make_mut(&mut self.elsewhere));
        let mut unseen: FxHashMap<_, _> = items.iter().map(|(key, item)| (*key, item.stamp)).collect();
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
        let peek = |(session, stamp): (Session, Stamp)| {
            let key = Key::new(&session.reference(), &session.locator.path);
            let mut searches = items.get(&key).map(|item| item.searches.clone()).unwrap_or_default();
            (searches.during(|| session.peek()), key, session, stamp, searches)
        };
        let peeked: Vec<_> = stale.into_par_iter().map(peek).collect();
        let mut changed = Vec::new();
        for (row, key, session, stamp, searches) in peeked {
            match row {
                Ok(row) => {
                    items.insert(key, Box::new(Item { listed: Listed { session, row }, stamp, searches }));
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
                let Item { listed: Listed { session, row }, stamp, searches } = &*items[&key];
                (
                    key,
                    Record {
                        stamp: *stamp,
                        title: session.locator.title.clone(),
                        row,
                        searches: searches.clone(),
                    },
                )
            };
            database::save(self.segue.env(), &changed.into_iter().map(record).collect::<Vec<_>>(), &removed);
        }
        self.errors = errors.into();
        has_changed
    }
}

/// Stores make their paths by joining to a root, so comparing text will do, and is much quicker.
fn is_within(path: &Utf8Path, root: &Utf8Path) -> bool {
    let rest = path.as_str().strip_prefix(root.as_str());
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(std::path::is_separator))
}
