//! The archive: sessions kept whole, compressed and private, and served as one more store.
//!
//! ```
//! let segue = interchange::extend(segue::Segue::new(segue::Env::new("/nowhere")));
//! assert_eq!(interchange::archive::keep_all(&segue).kept.len(), 0);
//! ```

mod keep;
mod merge;
mod store;

pub use keep::{Change, Keeping, Kept, keep, keep_all, remove};
use session_core::agent::{Agent, Editor, Info, Keeper, Store};
use session_core::tools::Toolbox;
use session_core::{AgentId, Env};

const ID: AgentId = AgentId::new("archive");

/// The archive, as an agent that cannot be written to or started. It also opens an export by its path.
#[derive(Debug, Clone, Copy)]
pub struct Archive;

impl Agent for Archive {
    fn info(&self) -> &Info {
        &Info { id: ID, name: "the archive", program: "", root_vars: &[] }
    }

    fn store(&self) -> &dyn Store {
        self
    }

    fn tools(&self, _: &Env) -> &Toolbox {
        static NONE: Toolbox = Toolbox::new(&[]);
        &NONE
    }

    fn editor(&self) -> Option<&dyn Editor> {
        Some(self)
    }

    fn keeper(&self) -> Option<&dyn Keeper> {
        Some(self)
    }
}
