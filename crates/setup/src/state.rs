//! The small files in which segue remembers what it did.

use camino::{Utf8Path, Utf8PathBuf};
use segue::Env;
use segue::core::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::edit::Edits;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    v: u32,
    #[serde(flatten)]
    state: T,
}

pub fn path(env: &Env, name: &str) -> Utf8PathBuf {
    env.state_home().join("segue").join(name)
}

/// A file that is missing, damaged or of another version remembers nothing.
pub fn load<T: DeserializeOwned + Default>(path: &Utf8Path) -> T {
    let stored = segue::core::read::files::read_settings::<Versioned<T>>(path);
    stored.filter(|stored| stored.v == VERSION).map(|stored| stored.state).unwrap_or_default()
}

pub fn save(edits: &mut Edits, path: &Utf8Path, state: &impl Serialize) -> Result<()> {
    let json = serde_json::to_vec_pretty(&Versioned { v: VERSION, state });
    edits.put(path, Some(json.map_err(|cause| Error::unreadable(path, cause))?))
}
