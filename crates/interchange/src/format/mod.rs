//! segue's own JSON Lines: a header, then one line to an entry. `docs/export-format.md` describes it.
//!
//! ```
//! use session_core::read::{At, History};
//! use session_core::secrets::Cleaner;
//! use session_core::{Meta, Part};
//!
//! let mut history = History::new("demo:1".parse()?);
//! history.prompt(At::key("a"), vec![Part::text("Hello")]);
//! let mut lines = Vec::new();
//! let transcript = history.finish(Meta::default(), "demo".as_ref())?;
//! interchange::format::write(Cleaner::default().mask(transcript), &mut lines)?;
//! assert!(lines.starts_with(br#"{"type":"segue","version":1,"session":"demo:1""#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod check;
mod effects;
mod part;
mod read;
mod records;
#[cfg(test)]
mod schema;
mod write;

pub use part::{keep_messages, keep_turns};
pub use read::read_lines;
pub(crate) use read::{is_record, read_header, read_items};
pub(crate) use records::{Header, Kept};
pub use write::write;
pub(crate) use write::write_with;

/// The version that this release writes, and the newest that it reads.
pub const VERSION: u32 = 1;
