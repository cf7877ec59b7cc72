//! The archive: sessions kept whole, compressed and private, and served as one more store.
//!
//! ```
//! let segue = interchange::extend(segue::Segue::new(segue::Env::new("/nowhere")));
//! assert_eq!(interchange::archive::keep_all(&segue).kept.len(), 0);
//! ```

mod keep;
mod merge;
mod outputs;
mod prune;
mod store;

pub use keep::{Change, Keeping, Kept, is_keeping_due, keep, keep_all, keep_at_risk, remove};
pub use prune::{Prunable, Pruning};
use session_core::AgentId;
use session_core::agent::Agent;

const ID: AgentId = AgentId::new("archive");

/// The archive, as an agent that cannot be written to or started. It also opens an export by its path.
pub static ARCHIVE: Agent = Agent {
    editor: Some(&Archive),
    original_agent: Some(store::original_agent),
    ..Agent::new(ID, "the archive", "", &Archive)
};

/// Implements the archive's store and editor.
struct Archive;
