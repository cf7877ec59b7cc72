//! Plans, and carrying them out. Atomic writes, permissions and repair exist only here.

mod commit;
mod in_place;
pub mod json;
mod lines;
mod lock;
mod plan;
mod relocate;
mod staging;

pub use commit::TEMPORARY_PREFIX;
pub use lines::{Lines, copy_lines, write_each, write_in_chunks, write_with_list};
pub use lock::WriteLock;
pub use plan::{Content, Plan, Sink, Step};
