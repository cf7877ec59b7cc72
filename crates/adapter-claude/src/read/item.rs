//! What one record says, in the reader's own terms.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::blocks::Piece;
use super::boundary::Boundary;

pub enum Item {
    /// What was typed, and what an editor put beside it.
    Prompt(Vec<Part>, Vec<Part>),
    Note(Note),
    /// A built-in command that the person ran.
    Command(Note),
    /// The line that tells the model that the person stopped it.
    Interruption(Vec<Part>),
    /// A reply that Claude Code made up, such as an API error.
    StockReply,
    /// Some or all of a reply. Its lines share an id.
    Reply {
        id: Option<Key>,
        model: Option<String>,
        pieces: Vec<Piece>,
    },
    /// Drawn before a copied reply, and never sent.
    Reasoning(String),
    ShellInput(String),
    ShellOutput(String),
    Boundary(Box<Boundary>),
    Receipt(Receipt),
    Link,
}

/// Whether a message's `origin` is a background task or another agent.
pub fn is_from_agent(origin: Option<&RawValue>) -> bool {
    #[derive(Deserialize)]
    struct Sender<'a> {
        kind: &'a str,
    }
    let agents = ["task-notification", "peer", "teammate", "coordinator"];
    parse_raw(origin).is_some_and(|sender: Sender| agents.contains(&sender.kind))
}

/// For conversation that was left raw: an error makes the line be repaired, where `parse_raw` would lose it.
pub fn strict<'a, T: Deserialize<'a>>(raw: Option<&'a RawValue>) -> serde_json::Result<Option<T>> {
    raw.map(|raw| serde_json::from_str(raw.get())).transpose()
}
