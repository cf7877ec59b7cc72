//! A cached catalog and a full-text index of every coding agent's sessions.
//!
//! Both are caches: deleting them loses nothing, and one that is corrupt, outdated, locked or unwritable
//! only costs time.
//!
//! ```no_run
//! use std::ops::ControlFlow;
//!
//! use search::Query;
//! use segue::{Env, Segue};
//!
//! let segue = Segue::new(Env::from_process()?);
//! let (catalog, index) = search::open(&segue);
//! let query = Query::new("cart \"rounding error\"");
//! for hit in index.update_and_search(&catalog, &query, |_| ControlFlow::Continue(()))?.hits {
//!     println!("{}: {}", hit.row.session, hit.matches[0].excerpt);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A program that must answer at once starts from [`Catalog::cached`], runs [`Catalog::refresh`] and
//! [`Index::update`] on another thread, and calls [`Index::search`] meanwhile.

mod catalog;
mod error;
mod folder;
mod index;
mod query;
mod segment;
mod when;
mod words;

pub use catalog::Catalog;
pub use error::{Error, Result};
pub use index::{Index, Progress};
pub use query::{ChangedFile, Found, Hit, Match, Matches, Query, Role, Within};
pub use when::When;

/// The [current](Catalog::current) catalog and the index, opened side by side.
pub fn open(segue: &segue::Segue) -> (Catalog, Index) {
    Catalog::current_beside(segue, || Index::open(segue.env()))
}
