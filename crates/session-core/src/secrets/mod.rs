//! Masking credentials, and nothing else.
//!
//! A [`Cleaner`] finds the values that a name, a flag or a vendor's format points to, judges each by how it is
//! spelled and where it stands, and replaces those that are secrets wherever they recur in the conversation. What it
//! gives back is [`Masked`], the type that encoders, exports and renderers take.
//!
//! A false mask shows a model code that differs from the disk, and a miss leaks. Both count as faults.

mod bytes;
mod cleaner;
mod find;
mod judge;
mod known;
mod masked;
mod places;
mod rules;
mod texts;
mod view;

pub use self::cleaner::Cleaner;
pub use self::masked::{Masked, MaskedSecret};
pub use self::places::SecretPlaces;
pub use self::rules::{PatternError, Rules};

/// What a masked value looks like, for telling a model.
pub(crate) const MASK_EXAMPLE: &str = "[REDACTED:api-key-kqzvb]";

/// How every mask starts, also those of earlier releases, which have a kind and no tag.
const MASK_OPEN: &str = "[REDACTED:";
