//! From a session's active branch to what Qwen Code sends on resume.

use camino::{Utf8Path, Utf8PathBuf};
use serde::de::DeserializeOwned;
use session_core::kit::*;

use crate::records::{self, Compression, Item, Message};
use crate::tools;

/// The reply that Qwen Code puts in its model's mouth after a summary.
const STOCK_REPLY: &str = "Got it. Thanks for the additional context!";

/// What the start of a file says of its session. The file has no header, but each record repeats this.
pub struct Head<'a>(pub &'a str);

impl Head<'_> {
    /// The first value under `key`. The record itself may be cut short, as a prompt with an image is very long.
    fn value<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        let (_, rest) = self.0.split_once(&format!("\"{key}\":"))?;
        serde_json::Deserializer::from_str(rest).into_iter().next()?.ok()
    }

    pub fn workspace(&self) -> Option<Utf8PathBuf> {
        self.value("cwd")
    }

    pub fn origin(&self) -> Option<Origin> {
        Head(self.0.trim_start().lines().next()?).value("segueOrigin")
    }
}

pub fn recognise(_: &Utf8Path, head: &str) -> Option<SessionId> {
    let first = head.trim_start().lines().next()?;
    let has = |key: &str| first.contains(&format!("\"{key}\":"));
    (has("parentUuid") && (has("parts") || has("systemPayload"))).then(|| Head(first).value("sessionId"))?
}

pub fn decode(mut source: Source<'_>) -> Result<Transcript> {
    let head = source.head()?;
    let (head, mut branch) = (Head(&head), linked::read(source, records::parse)?);
    (branch.meta.workspace, branch.meta.origin) = (head.workspace(), head.origin());
    branch.meta.git_branch = head.value("gitBranch");
    let mut transcript = branch.into_transcript(|history, node| match node.item {
        Item::Own(Compression(messages)) => compress(history, node.at, messages),
        item => item.add_to(history, node.at, tools::unwrap),
    });
    let version = head.value::<String>("version").unwrap_or_default();
    transcript.report.written_by(format!("Qwen Code {version}").trim_end());
    Ok(transcript)
}

/// Puts `messages` in the model's view: a summary, files that were read lately, and copies of the turns that stay.
///
/// The entries of those turns are kept in place of their copies, so that they keep their ids.
fn compress(history: &mut History, at: At, mut messages: Vec<Message>) {
    messages.retain(|message| match message {
        Message::Reply(reply) => reply.text != STOCK_REPLY || !reply.calls.is_empty(),
        Message::User(message) => !message.parts.is_empty() || !message.results.is_empty(),
    });
    let (copies, kept) = kept_turns(history.entries(), &messages);
    messages.truncate(copies);
    let mut added = messages.into_iter();
    // A compression that only shortens old outputs adds nothing. The full outputs are then kept.
    let Some(Message::User(first)) = added.next() else { return };
    let mut summary = Note { kind: NoteKind::Summary, parts: first.parts };
    if let Some(Part::Text(text)) = summary.parts.first_mut().filter(|_| at.mark.is_none())
        && let Some(snapshot) = text::between(text, "<state_snapshot>", "</state_snapshot>")
    {
        *text = snapshot.trim().to_owned();
    }
    let rest = at.clone();
    history.compact(kept, Vec::new(), at, summary);
    for (index, message) in added.enumerate() {
        match message {
            Message::Reply(reply) => history.reply(rest.sibling(2 * index), reply),
            Message::User(message) => {
                let note = UserMessage { note: Some(NoteKind::Context), ..message };
                note.add_to(history, rest.sibling(2 * index), tools::unwrap);
            }
        }
    }
}

/// Matches the last `messages` with the last `entries`. Returns the index at which the match starts in each.
fn kept_turns(entries: &[Entry], messages: &[Message]) -> (usize, usize) {
    let (mut copies, mut kept) = (messages.len(), entries.len());
    for (index, message) in messages.iter().enumerate().rev() {
        let is_same = |entry: &Entry| match (message, entry.reply()) {
            (Message::Reply(copy), Some(reply)) => {
                copy.calls.first().map(|call| &call.id) == reply.calls.first().map(|call| &call.id)
                    && (!copy.calls.is_empty() || copy.text == reply.text)
            }
            (Message::User(copy), None) => {
                copy.parts.first().is_some_and(|it| entry.parts().first() == Some(it))
            }
            _ => false,
        };
        if matches!(message, Message::User(message) if !message.results.is_empty()) {
            continue;
        }
        // A message has an entry, and perhaps one more for the files of a prompt or for an empty reply.
        let earlier = entries[..kept].iter().rev().take(3).take_while(|entry| entry.is_sent());
        let Some(distance) = earlier.into_iter().position(is_same) else { break };
        (copies, kept) = (index, kept - distance - 1);
    }
    (copies, kept)
}
