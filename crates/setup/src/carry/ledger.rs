//! What `carry` has written, so that it can tell its own copies from the person's work, and update them.

use std::collections::BTreeMap;

use camino::{Utf8Path, Utf8PathBuf};
use segue::Env;
use segue::core::Result;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Job;
use crate::edit::{Edits, Order};
use crate::state;

const FILE: &str = "carry.json";

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    /// By the path of a file, or by `PATH#NAME` for an MCP server.
    written: BTreeMap<String, Written>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Written {
    /// The file or folder that it was made from.
    source: Utf8PathBuf,
    /// The hashes of the new content and of the one before, either of which a stopped run may leave.
    hashes: Vec<u64>,
    /// Whether secrets were allowed into it. An update without that consent would take them out again.
    has_secret: bool,
}

impl Ledger {
    pub fn load(env: &Env) -> Self {
        state::load(&state::path(env, FILE))
    }

    /// Adds the ledger to `edits`, if it has changed.
    pub fn save(&self, env: &Env, edits: &mut Edits) -> Result<()> {
        if *self == Self::load(env) {
            return Ok(());
        }
        let path = state::path(env, FILE);
        edits.order(&path, Order::First)?;
        state::save(edits, &path, self)
    }

    /// Whether `content` is what an earlier run wrote at `key` from the job's item, so that the job may replace it.
    pub fn may_update(&self, job: &Job<'_>, key: &str, content: &[u8]) -> bool {
        self.written.get(key).is_some_and(|written| {
            written.source == job.item.path
                && written.hashes.contains(&xxh3_64(content))
                && (!written.has_secret || job.may_copy_secrets())
        })
    }

    /// Notes that the `new` content at `key` is made from `source`, and takes the place of `old`.
    pub fn note(&mut self, source: &Utf8Path, key: &str, old: Option<&[u8]>, new: &[u8], has_secret: bool) {
        let earlier = self.written.get(key).map_or(&[][..], |written| &written.hashes);
        let replaced = old.map(xxh3_64).filter(|hash| earlier.contains(hash));
        let hashes = [xxh3_64(new)].into_iter().chain(replaced).collect();
        self.written.insert(key.into(), Written { source: source.into(), hashes, has_secret });
    }
}
