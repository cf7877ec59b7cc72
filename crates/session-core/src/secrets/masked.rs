//! The proof that something has been through a [`Cleaner`](super::Cleaner).

use std::ops::Deref;

use serde::Serialize;

use crate::Entry;

/// A transcript, entries or a text that a [`Cleaner`](super::Cleaner) has masked, or has passed as it is
/// because the person allows secrets. Nothing else can make one, so a function that takes it cannot be given
/// unmasked text by mistake.
///
/// ```
/// let text = session_core::secrets::Cleaner::default().mask_text("DB_PASSWORD=hunter2");
/// assert!(!text.contains("hunter2"));
/// assert_eq!(text.secrets()[0].kind, "password");
/// ```
#[derive(Debug, Clone)]
pub struct Masked<T> {
    /// Steps in this crate may rearrange and shorten it. They add no session text of their own.
    pub(crate) content: T,
    pub(super) secrets: Vec<MaskedSecret>,
    pub(super) allows_secrets: bool,
}

/// One secret that was masked, without its value.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct MaskedSecret {
    /// What it is, such as `password` or `github-token`.
    pub kind: &'static str,
    /// The first turn of the conversation that shows it to be a secret; `None` if no turn does.
    pub turn: Option<usize>,
    /// The text that stands in its place.
    pub mask: String,
}

impl<T> Masked<T> {
    /// Each secret that was masked, once, however often it recurs.
    pub fn secrets(&self) -> &[MaskedSecret] {
        &self.secrets
    }

    /// Whether secrets were left as they are, on request.
    pub fn allows_secrets(&self) -> bool {
        self.allows_secrets
    }

    /// The content, without the proof.
    pub fn into_inner(self) -> T {
        self.content
    }
}

impl<T> Deref for Masked<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.content
    }
}

impl<'a> IntoIterator for &'a Masked<Vec<Entry>> {
    type Item = &'a Entry;
    type IntoIter = std::slice::Iter<'a, Entry>;

    fn into_iter(self) -> Self::IntoIter {
        self.content.iter()
    }
}
