//! What a conversation is, in no agent's words.

mod call;
mod effect;
mod entry;
mod ids;
mod part;
mod rewinds;
mod transcript;

pub use call::{Call, Extras, Input, Outcome};
pub use effect::{Effect, PlanStep, Replacement, StepStatus};
pub use entry::{Audience, Body, Entry, Note, NoteKind, Prompt, Reply, Trace};
pub use ids::{AgentId, EntryId, Home, SessionId, SessionRef};
pub use part::{Media, Part};
pub use rewinds::{Fate, Rewinds};
pub use transcript::{Meta, Transcript, Turn, turns_of};
