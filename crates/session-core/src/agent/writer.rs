use camino::Utf8Path;
use jiff::Timestamp;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use super::Locator;
use crate::marks::{Origin, Receipt, Tag};
use crate::secrets::Masked;
use crate::write::Plan;
use crate::{Cursor, Entry, Env, Result, SessionId};

/// Writes sessions that an agent resumes as its own.
pub trait Writer: Sync {
    /// What the agent can take, on the model that this user has chosen.
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile;

    /// An id that was never used, ending in `tag` if there is one. By default it is a random UUID.
    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        Tag::put_on(tag, env.uuid_v4())
    }

    /// The plan that stores the batch. It changes nothing by itself.
    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>>;
}

/// What a target can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Profile {
    /// The model's context window, in tokens.
    pub window: usize,
    /// The tokens of the window that are not for history: the agent's own prompt and tools, and what it keeps free
    /// for a reply.
    pub reserved: usize,
    /// The size of history, in bytes, from which the agent trims old output and images by itself.
    pub trims_above: Option<usize>,
    /// Whether it sends PDFs to the model.
    pub takes_pdf: bool,
    /// Whether it can show reasoning without sending it.
    pub shows_reasoning: bool,
    /// Which of the images in a session reach the model.
    pub images: Images,
    /// The start of ids that mean something special to the agent, and so are not given to calls.
    pub reserved_ids: Option<&'static str>,
}

/// What an agent does with the images in a session that it resumes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Images {
    /// It sends them all.
    Sent,
    /// It removes those of fewer pixels than this.
    DroppedBelow(usize),
    /// It sends none of them once the session has a summary.
    DroppedAfterSummary,
    /// It sends a description instead, unless it knows that its model sees images.
    MayBeDescribed,
}

impl Profile {
    /// The profile of an agent that sends every image and no PDF, on a model from segue's [table](super::known_window).
    ///
    /// A model that the table lacks gets 128,000 tokens. With no model named, the window is 200,000.
    ///
    /// ```
    /// use session_core::agent::Profile;
    /// assert_eq!(Profile::for_model(Some("anthropic/claude-haiku-4-5")).window, 200_000);
    /// assert_eq!(Profile::for_model(Some("a-model-of-my-own")).window, 128_000);
    /// ```
    pub fn for_model(model: Option<&str>) -> Self {
        Self {
            window: model.map_or(200_000, |model| super::known_window(None, model).unwrap_or(128_000)),
            reserved: 20_000,
            trims_above: None,
            takes_pdf: false,
            shows_reasoning: true,
            images: Images::Sent,
            reserved_ids: None,
        }
    }

    /// The most tokens of history that a new session gets, which leaves room to go on working.
    pub(crate) fn budget(&self) -> usize {
        /// With less than this, a digest and the last turn would say nothing.
        const SMALLEST: usize = 2_000;
        let free = self.window.saturating_sub(self.reserved);
        (self.window / 2).min((free / 4 * 3).max(SMALLEST))
    }

    /// The most tokens of history that a session may grow to by an append.
    pub(crate) fn capacity(&self) -> usize {
        (self.window / 4 * 3).min(self.window.saturating_sub(self.reserved)).max(self.budget())
    }
}

/// Entries to store, prepared for the target.
///
/// They are lowered and portable: every call has an outcome, no text is blank, the model's view starts with
/// a user message and ends on a finished reply, and no reply follows a reply without calls.
#[derive(Debug, Clone, Copy)]
pub struct Batch<'a> {
    /// The session's id.
    pub id: &'a SessionId,
    /// The session to add to, and its end; `None` to create one. An append holds only entries that are sent.
    pub after: Option<(&'a Locator, &'a Cursor)>,
    /// An existing folder, with links resolved.
    pub workspace: &'a Utf8Path,
    /// What the agent lists it under.
    pub title: &'a str,
    /// The git branch, for agents that show it.
    pub git_branch: Option<&'a str>,
    /// To store at the head of a new session.
    pub origin: &'a Origin,
    /// To store where a rewind does not erase it.
    pub receipt: &'a Receipt,
    /// A line for the person, after the entries, never sent: where this agent takes over.
    pub notice: &'a str,
    /// Each is stored with its [`EntryMark`](crate::marks::EntryMark).
    pub entries: &'a Masked<Vec<Entry>>,
    /// The time of writing.
    pub now: Timestamp,
}

impl<'a> Batch<'a> {
    /// The end of the session that is added to, as the adapter's own type; `None` for a new session.
    ///
    /// # Panics
    /// If the cursor is not a `T`, which means that the adapter's reader and writer disagree on the type.
    pub fn cursor<T: 'static>(&self) -> Option<&'a T> {
        self.after.map(|(_, cursor)| cursor.get().expect("a writer gets the cursor that its own reader made"))
    }

    /// The note that the model's view starts with, if entries before it are hidden.
    pub fn summary(&self) -> Option<&'a Entry> {
        self.entries.get(self.hidden()).filter(|_| self.hidden() > 0)
    }

    /// How many entries at the start the model must not get.
    pub fn hidden(&self) -> usize {
        self.entries.partition_point(|entry| !entry.is_sent())
    }

    /// Bits for the id of line `line` of entry `index`: the same at every call, and unique to this write.
    ///
    /// Entries can so be encoded in parallel, each naming the last line of the one before it.
    pub fn line_id(&self, index: usize, line: usize) -> u128 {
        let write = xxh3_64_with_seed(self.id.as_str().as_bytes(), self.now.as_nanosecond() as u64);
        // Two writes to one session can have the same time, but they never start with the same entry.
        let first_added = self.entries.first().filter(|_| self.after.is_some());
        let write = write ^ first_added.map_or(0, |entry| entry.id.0);
        xxh3_128_with_seed([index, line].map(usize::to_le_bytes).as_flattened(), write)
    }

    /// [`Batch::line_id`] as a UUID.
    pub fn line_uuid(&self, index: usize, line: usize) -> String {
        uuid::Builder::from_random_bytes(self.line_id(index, line).to_le_bytes()).into_uuid().to_string()
    }

    /// When `entry` happened: never in the future, and now if unknown.
    pub fn time_of(&self, entry: &Entry) -> Timestamp {
        entry.time.map_or(self.now, |time| time.min(self.now))
    }
}
