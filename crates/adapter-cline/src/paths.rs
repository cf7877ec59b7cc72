//! Where Cline keeps its sessions: `<id>/<id>.messages.json`, with a manifest beside it.

use camino::Utf8PathBuf;
use session_core::kit::*;

pub const MESSAGES: &str = ".messages.json";
pub const MANIFEST: &str = ".json";
pub const COMPACTION: &str = ".compaction.json";

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("CLINE_DIR").unwrap_or_else(|| env.home().join(".cline"))
}

pub fn data(env: &Env) -> Utf8PathBuf {
    env.path_var("CLINE_DATA_DIR").unwrap_or_else(|| home(env).join("data"))
}

pub fn sessions(env: &Env) -> Utf8PathBuf {
    env.path_var("CLINE_SESSION_DATA_DIR").unwrap_or_else(|| data(env).join("sessions"))
}

/// The session's file that ends in `suffix`.
pub fn file(session: &Locator, suffix: &str) -> Utf8PathBuf {
    let path = session.path.as_str();
    format!("{}{suffix}", path.strip_suffix(MESSAGES).unwrap_or(path)).into()
}
