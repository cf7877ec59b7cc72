//! Waking when the agent's store changes. Not every agent has a hook for a failed turn, and a hook can come early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::Sender;
use std::time::{Duration, Instant};

use camino::Utf8PathBuf;
use notify::{RecommendedWatcher, RecursiveMode, Watcher};

use super::Event;

/// After a look at the store, segue rests for this many times as long, so that a busy agent costs it little.
const REST_FACTOR: u32 = 20;
const SHORTEST_REST: Duration = Duration::from_millis(20);
/// The time between looks where the system has no more watches to give.
const LONGEST_REST: Duration = Duration::from_secs(2);

pub struct Watch {
    watcher: Option<RecommendedWatcher>,
    /// The roots that did not exist at the last look. The nearest folder above each is watched meanwhile.
    missing: Vec<Utf8PathBuf>,
    has_changed: Arc<AtomicBool>,
    next_look: Instant,
}

impl Watch {
    pub fn new(roots: Vec<Utf8PathBuf>, events: Sender<Event>) -> Self {
        let has_changed = Arc::new(AtomicBool::new(true));
        let roots: Vec<_> = roots.iter().map(|root| segue::core::read::files::resolved(root)).collect();
        let (flag, watched) = (has_changed.clone(), roots.clone());
        let watcher = notify::recommended_watcher(move |event: notify::Result<notify::Event>| {
            // By text and not by component, as a database's log is named like the database with more at its end.
            let is_ours = |path: &std::path::PathBuf| {
                let text = path.to_string_lossy();
                watched.iter().any(|root| text.starts_with(root.as_str()) || root.starts_with(path))
            };
            let is_change = |event: notify::Event| {
                let is_reading = matches!(
                    event.kind,
                    notify::EventKind::Access(_)
                        | notify::EventKind::Modify(notify::event::ModifyKind::Metadata(_))
                );
                event.need_rescan() || !is_reading && event.paths.iter().any(is_ours)
            };
            if event.map_or(true, is_change) && !flag.swap(true, SeqCst) {
                events.send(Event::StoreChanged).ok();
            }
        });
        Self { watcher: watcher.ok(), missing: roots, has_changed, next_look: Instant::now() }
    }

    /// How long until the next look; `None` while nothing has changed.
    pub fn pause(&self) -> Option<Duration> {
        let is_needed = self.has_changed.load(SeqCst) || self.watcher.is_none();
        is_needed.then(|| self.next_look.saturating_duration_since(Instant::now()))
    }

    /// Calls `look` if the store has changed and the rest since the last look is over.
    pub fn if_due<T>(&mut self, look: impl FnOnce() -> Option<T>) -> Option<T> {
        self.pause().filter(Duration::is_zero)?;
        self.has_changed.store(false, SeqCst);
        if self.watch_new_roots().is_err() {
            self.watcher = None;
        }
        let began = Instant::now();
        let found = look();
        let rest = (began.elapsed() * REST_FACTOR).clamp(SHORTEST_REST, LONGEST_REST);
        self.next_look = Instant::now() + if self.watcher.is_some() { rest } else { LONGEST_REST };
        found
    }

    fn watch_new_roots(&mut self) -> notify::Result<()> {
        let Some(watcher) = &mut self.watcher else { return Ok(()) };
        let mut still_missing = Vec::new();
        for root in std::mem::take(&mut self.missing) {
            let nearest = || root.ancestors().find(|folder| folder.is_dir());
            // A folder that is made before the watch above it is in place would go unseen, so this repeats.
            let mut watched = None;
            while let Some(folder) = nearest().filter(|folder| Some(*folder) != watched) {
                let depth =
                    if folder == root { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
                watcher.watch(folder.as_std_path(), depth)?;
                watched = Some(folder);
            }
            if watched != Some(&root) && !root.is_file() {
                still_missing.push(root);
            }
        }
        self.missing = still_missing;
        Ok(())
    }
}
