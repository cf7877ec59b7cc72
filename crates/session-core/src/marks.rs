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

use crate::{AgentId, Entry, EntryId, Fate, Home, NoteKind, Rewinds, SessionId, SessionRef};

/// The version of the marks that this release writes.
pub const VERSION: u32 = 2;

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
    pub(crate) fn put_on_hex(tag: Option<&Self>, random: u64) -> String {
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
    /// The restrictions of other machines that the conversation came from.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub loans: Vec<Loan>,
}

/// Another machine's `share_with`, as it holds here. The conversation may go back to that machine, and to no other.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Loan {
    /// That machine's own name.
    pub lender: String,
    /// The paths of its rules, which hold again when the conversation is back there.
    pub rules: Vec<Utf8PathBuf>,
    /// The agents that may have the conversation here.
    pub agents: Vec<AgentId>,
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
#[non_exhaustive]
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

impl CopyOptions {
    /// The same, with [`scope`](Self::scope) set.
    pub fn with_scope(self, scope: Option<usize>) -> Self {
        Self { scope, ..self }
    }

    /// The same, with [`budget`](Self::budget) set.
    pub fn with_budget(self, budget: Option<usize>) -> Self {
        Self { budget, ..self }
    }

    /// The same, with [`allow_secrets`](Self::allow_secrets) set.
    pub fn with_allow_secrets(self, allow_secrets: bool) -> Self {
        Self { allow_secrets, ..self }
    }
}

/// Stored with each write to a copy, where a rewind does not erase it.
///
/// ```
/// use session_core::{AgentId, EntryId, marks::Receipt};
/// let id = EntryId::new(AgentId::SEGUE, b"1");
/// assert_eq!([id].into_iter().collect::<Receipt>().ids(), [id]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Receipt {
    /// The entries that were written. In version 1, also those that were rewound elsewhere.
    received: Packed,
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    left_out: Packed,
    #[serde(default, skip_serializing_if = "Packed::is_empty")]
    rewinds: Packed,
    /// The copy's origin once more, as an agent's own fork drops the head of a session and keeps this.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) origin: Option<Box<Origin>>,
}

impl Receipt {
    /// The entries that were written.
    pub fn ids(&self) -> Vec<EntryId> {
        self.received.ids()
    }

    /// The entries that a scope or a filter left out.
    pub fn left_out(&self) -> Vec<EntryId> {
        self.left_out.ids()
    }

    /// The rewinds that were known at the time.
    pub fn rewinds(&self) -> Rewinds {
        self.rewinds.rewinds()
    }

    /// The same, naming the entries that were left out.
    pub fn with_left_out(self, entries: impl IntoIterator<Item = EntryId>) -> Self {
        Self { left_out: Packed::from_ids(entries), ..self }
    }

    /// The same, passing these rewinds on.
    pub fn with_rewinds(self, rewinds: &Rewinds) -> Self {
        Self { rewinds: Packed::from_rewinds(rewinds), ..self }
    }

    /// The same, repeating the copy's origin.
    pub fn with_origin(self, origin: &Origin) -> Self {
        Self { origin: Some(Box::new(origin.clone())), ..self }
    }
}

impl FromIterator<EntryId> for Receipt {
    fn from_iter<I: IntoIterator<Item = EntryId>>(ids: I) -> Self {
        Self { received: Packed::from_ids(ids), ..Self::default() }
    }
}

/// A list as base64 of big-endian numbers, eight bytes each.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Packed(Box<str>);

impl Packed {
    /// Three numbers for each entry: its id, the time in milliseconds, and 0 if rewound or 1 if returned to.
    ///
    /// An undo that can still be redone is not stored.
    pub fn from_rewinds(rewinds: &Rewinds) -> Self {
        let lasting = rewinds.iter().filter(|(_, fate, _)| *fate != Fate::Undone);
        let numbers = |(id, fate, time): (EntryId, Fate, Timestamp)| {
            [id.0, time.as_millisecond().cast_unsigned(), (fate == Fate::ReturnedTo).into()]
        };
        let mut items: Vec<_> = lasting.map(numbers).collect();
        items.sort_unstable();
        Self::from_numbers(items.into_iter().flatten())
    }

    /// The inverse of [`Packed::from_rewinds`].
    pub fn rewinds(&self) -> Rewinds {
        let mut rewinds = Rewinds::default();
        for [id, time, fate] in self.numbers().as_chunks().0 {
            let fate = if *fate == 0 { Fate::Rewound } else { Fate::ReturnedTo };
            let time = Timestamp::from_millisecond(time.cast_signed()).unwrap_or_default();
            rewinds.record(EntryId(*id), fate, time);
        }
        rewinds
    }

    /// Whether the list is empty.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    fn from_ids(ids: impl IntoIterator<Item = EntryId>) -> Self {
        let mut numbers: Vec<_> = ids.into_iter().map(|id| id.0).collect();
        numbers.sort_unstable();
        Self::from_numbers(numbers)
    }

    fn ids(&self) -> Vec<EntryId> {
        self.numbers().into_iter().map(EntryId).collect()
    }

    fn from_numbers(numbers: impl IntoIterator<Item = u64>) -> Self {
        Self(STANDARD.encode(numbers.into_iter().flat_map(u64::to_be_bytes).collect::<Vec<_>>()).into())
    }

    fn numbers(&self) -> Vec<u64> {
        let bytes = STANDARD.decode(&*self.0).unwrap_or_default();
        bytes.as_chunks().0.iter().copied().map(u64::from_be_bytes).collect()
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
    #[serde(default, skip_serializing_if = "is_false")]
    pub(crate) masked: bool,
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
            masked: entry.trace.masked,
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
