//! One conversation in many sessions: finding them, joining them, and deciding what an agent's session needs.
//!
//! ```text
//! family → outlines → union → decide → read the chosen entries
//! ```
//!
//! The steps from outlines to the decision are pure functions that never see a session's text.

mod compaction;
mod conversation;
mod decide;
mod evidence;
mod family;
mod order;
mod outline;
#[cfg(test)]
mod tables;
mod union;

pub(crate) use conversation::Conversation;
pub(crate) use decide::{Candidate, Decision, decide};
pub use evidence::EntryStub;
pub(crate) use evidence::rewinds;
pub use family::Member;
pub(crate) use family::{Family, first_ancestor};
pub(crate) use outline::{Outline, Pick, can_fork_before, is_damage, is_damaged, is_forgotten};
pub(crate) use union::Union;
