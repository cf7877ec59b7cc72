//! Ids for chats and messages that have none, so that a chat that has grown updates its copy.

use std::collections::HashSet;

use segue::Segue;
use session_core::agent::{Locator, Row};
use session_core::{EntryId, Part, Result, Transcript};
use xxhash_rust::xxh3::Xxh3Default;

use super::{Block, Message, Role};

/// Hashes each message with all those before it. White space does not count, as editors change it.
#[derive(Default)]
pub struct Chain(Xxh3Default);

impl Chain {
    /// The site's id for the message, else its hash.
    pub fn key(&mut self, message: &Message) -> Vec<u8> {
        if let Some(id) = &message.id {
            return id.clone().into();
        }
        // What stands above a pasted chat varies from one paste to the next, so the rest does not depend on it.
        let mut aside = Xxh3Default::new();
        let hash = if message.role == Role::Context { &mut aside } else { &mut self.0 };
        hash.update(&[0, message.role as u8]);
        for block in &message.blocks {
            let text = match block {
                Block::Part(Part::Text(text)) | Block::Absent(text) => text,
                Block::Part(Part::Media(media)) => &media.data,
                Block::Call(call) => call.input.as_str(),
                Block::Result(_, outcome) => &Part::join(&outcome.parts),
                Block::Thinking(_) => continue,
            };
            text.split_whitespace().for_each(|word| hash.update(word.as_bytes()));
        }
        hash.digest().to_le_bytes().into()
    }
}

/// Names the conversation after its first message. Where another chat that began alike has that name, the first
/// message that differs is added, until the name is free or is this chat's own.
pub fn name(segue: &Segue, transcript: &mut Transcript) -> Result<()> {
    let said = transcript.entries.iter().filter(|entry| entry.note_kind().is_none());
    let ours: Vec<EntryId> = said.map(|entry| entry.id).collect();
    let mut name = ours.first().copied().or(transcript.entries.first().map(|entry| entry.id));
    while let Some(id) = name {
        transcript.session.id = id.to_string().parse()?;
        let differs = first_difference(segue, transcript, &ours);
        name = differs.map(|other| EntryId::new(transcript.session.agent, format!("{id}{other}").as_bytes()));
    }
    let home = transcript.session.home();
    transcript.entries.iter_mut().for_each(|entry| entry.trace.home = home);
    Ok(())
}

/// The first of `ours` that the copies under the transcript's name lack, if they also have one that it lacks.
fn first_difference(segue: &Segue, transcript: &Transcript, ours: &[EntryId]) -> Option<EntryId> {
    let row = Row::of(transcript, &Locator::new(transcript.session.id.clone(), ""));
    let (own, home): (HashSet<_>, _) = (ours.iter().collect(), transcript.session.home());
    segue.copies(&row).iter().find_map(|copy| {
        let copy = copy.session.read_stored().ok()?;
        let mut theirs =
            copy.entries.iter().filter(|entry| entry.trace.home == home && entry.note_kind().is_none());
        theirs.any(|entry| !own.contains(&entry.id)).then_some(())?;
        ours.iter().copied().find(|id| !copy.received.contains(id))
    })
}
