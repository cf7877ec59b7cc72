//! What a copy records about where it came from. There is no link table: the copies are the record.
//!
//! These types are a stored format. `docs/formats.md` describes it, and every later release must read it.

use std::borrow::Cow;
use std::fmt;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{AgentId, Entry, EntryId, Home, NoteKind, SessionId, SessionRef};

/// The version of the marks that this release writes.
pub const VERSION: u32 = 1;

/// The last twelve characters of every copy's id, so that a folder listing finds a conversation's copies.
///
/// ```
/// use session_core::marks::Tag;
/// let tag = Tag::of(&"demo:1".parse()?);
/// assert!(tag.is_on(&format!("ses_x{tag}").parse()?));
/// # Ok::<(), session_core::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Tag(String);

impl Tag {
    /// The tag of the conversation that began as `root`.
    pub fn of(root: &SessionRef) -> Self {
        Self(format!("{:012x}", root.digest() >> 16))
    }

    /// Twelve hex digits.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `id` is that of a copy in this conversation.
    pub fn is_on(&self, id: &SessionId) -> bool {
        id.as_str().ends_with(&self.0)
    }

    /// Sixteen hex digits: those of `random`, with the tag, if there is one, in place of the last twelve.
    pub fn put_on_hex(tag: Option<&Self>, random: u64) -> String {
        tag.map_or_else(|| format!("{random:016x}"), |tag| format!("{:04x}{tag}", random >> 48))
    }

    /// `uuid` with the tag, if there is one, as its last group.
    pub fn put_on(tag: Option<&Self>, uuid: uuid::Uuid) -> SessionId {
        let tail = tag.and_then(|tag| u128::from_str_radix(&tag.0, 16).ok());
        tail.map_or(uuid, |tail| uuid::Uuid::from_u128(uuid.as_u128() >> 48 << 48 | tail)).into()
    }
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// Stored once at the head of a copy.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Origin {
    /// [`VERSION`] at the time of writing.
    pub v: u32,
    /// The session in which the conversation began.
    pub root: SessionRef,
    /// The session that this one was made from.
    pub from: SessionRef,
    /// When it was made.
    pub created: Timestamp,
    /// One more than that of the copy it supersedes. In each agent the greatest is the current copy.
    pub generation: u32,
    /// How it was made.
    #[serde(default)]
    pub options: CopyOptions,
    /// The roots and folders whose `share_with` held for the conversation when it was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub restricted_by: Vec<Utf8PathBuf>,
}

impl Origin {
    /// The session that began the conversation of which `session` is a part.
    ///
    /// A branch, or a fork made by the agent itself, has an origin but not the tag: it stands alone.
    pub fn root_of<'a>(session: &'a SessionRef, origin: Option<&'a Self>) -> &'a SessionRef {
        origin.map(|origin| &origin.root).filter(|root| Tag::of(root).is_on(&session.id)).unwrap_or(session)
    }
}

/// The options of a hand-off that shape a copy. A copy is reused only under the same ones.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct CopyOptions {
    /// Only this many of the last turns.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<usize>,
    /// The most tokens of history, in place of half the target's window.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub budget: Option<usize>,
    /// Leave credentials as they are.
    #[serde(skip_serializing_if = "is_false")]
    pub allow_secrets: bool,
}

/// Stored with each write to a copy: the entries that it has been told of, rewound ones included.
///
/// ```
/// use session_core::{AgentId, EntryId, marks::Receipt};
/// let id = EntryId::new(AgentId::SEGUE, b"1");
/// assert_eq!([id].into_iter().collect::<Receipt>().ids(), [id]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// Base64 of the ids, eight bytes each, big-endian.
    received: String,
}

impl Receipt {
    /// The entries.
    pub fn ids(&self) -> Vec<EntryId> {
        let bytes = STANDARD.decode(&self.received).unwrap_or_default();
        bytes.as_chunks().0.iter().map(|id| EntryId(u64::from_be_bytes(*id))).collect()
    }
}

impl FromIterator<EntryId> for Receipt {
    fn from_iter<I: IntoIterator<Item = EntryId>>(ids: I) -> Self {
        Self {
            received: STANDARD.encode(ids.into_iter().flat_map(|id| id.0.to_be_bytes()).collect::<Vec<_>>()),
        }
    }
}

/// Stored on the record of each entry in a copy, where the agent keeps it and never sends it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct EntryMark<'a> {
    pub(crate) id: EntryId,
    pub(crate) by: AgentId,
    #[serde(default)]
    pub(crate) home: Home,
    #[serde(default)]
    pub(crate) size: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) note: Option<NoteKind>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) model: Option<Cow<'a, str>>,
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) digested: bool,
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) shortened: bool,
}

/// An [`EntryMark`] as a reader holds it. Boxed, as most records have none.
pub type Mark = Box<EntryMark<'static>>;

impl<'a> EntryMark<'a> {
    /// The mark to store with `entry`.
    pub fn of(entry: &'a Entry) -> Self {
        Self {
            id: entry.id,
            by: entry.trace.agent,
            home: entry.trace.home,
            size: entry.trace.size,
            note: entry.note_kind(),
            model: entry.reply().and_then(|reply| reply.model.as_deref()).map(Into::into),
            digested: entry.trace.digested,
            shortened: entry.trace.shortened,
        }
    }

    /// The agent in which the entry happened.
    pub fn author(&self) -> AgentId {
        self.by
    }

    /// Whether the record is a prompt, given that it is a user message.
    pub fn is_prompt(&self) -> bool {
        self.note.is_none()
    }
}

/// For `skip_serializing_if`.
pub fn is_false(flag: &bool) -> bool {
    !flag
}
