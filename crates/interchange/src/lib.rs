//! Conversations on their way in and out: web chats, text, segue's own JSON Lines, and the archive.
//!
//! | Module | Job |
//! |---|---|
//! | [`mod@format`] | The export format, to write and to read |
//! | [`import`] | Recognising a file or a stream, and reading the conversation in it |
//! | [`archive`] | Keeping sessions, and serving them as one more store |
//! | `share` | Fetching a public share link (feature `url`) |
//!
//! ```
//! use interchange::import::Source;
//!
//! let segue = interchange::extend(segue::Segue::new(segue::Env::new("/nowhere")));
//! let source = Source::stream(segue.env(), "a paste", &b"User: Hello\nAssistant: Hi."[..])?;
//! assert_eq!(source.read(&segue, None)?.transcript.title(), "Hello");
//! # Ok::<(), interchange::Error>(())
//! ```

pub mod archive;
mod chats;
mod error;
pub mod format;
pub mod import;
mod items;
#[cfg(feature = "url")]
pub mod share;

pub use error::{Error, Result};

/// Adds the archive to `segue`, and the names of the sources that chats come from.
pub fn extend(segue: segue::Segue) -> segue::Segue {
    segue.with_agent(&archive::ARCHIVE).with_names(chats::NAMES)
}
