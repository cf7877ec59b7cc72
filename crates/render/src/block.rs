//! A turn as every form shows it: a flat run of blocks whose text is clean.

use segue::core::text::{is_blank, one_line};
use segue::core::{AgentId, Body, Entry, Media, NoteKind, Part, Turn};

use crate::card::{Card, cards};
use crate::wrappers::{plain_reply, unwrapped};
use crate::{Document, clean};

pub(crate) enum Block<'a> {
    Prompt(String),
    /// Who the replies that follow are from.
    Speaker {
        agent: AgentId,
        model: Option<String>,
    },
    Reasoning(String),
    Text(String),
    Card(Card<'a>),
    Note {
        kind: NoteKind,
        text: String,
    },
    Media(&'a Media),
    /// The point before which the model no longer gets the conversation.
    Compaction(String),
}

impl Document<'_> {
    pub(crate) fn blocks<'a>(&self, turn: Turn<'a>) -> Vec<Block<'a>> {
        let (mut blocks, mut speaker) = (Vec::new(), None);
        let clean = |text: &str| clean::text(text).trim_end().trim_start_matches('\n').to_owned();
        for (index, entry) in turn.entries.iter().enumerate() {
            if let Some(mark) = self.compaction_before(turn.start + index, entry) {
                blocks.push(Block::Compaction(mark));
                speaker = None;
            }
            let text = clean(&entry.text());
            match &entry.body {
                Body::Prompt(_) => {
                    blocks.push(Block::Prompt(text));
                    speaker = None;
                }
                Body::Note(note) => blocks.push(Block::Note { kind: note.kind, text: unwrapped(text) }),
                Body::Reply(reply) => {
                    let agent = entry.trace.agent;
                    if speaker.replace(agent) != Some(agent) {
                        let model = reply.model.as_ref().map(|model| one_line(model, 60));
                        blocks.push(Block::Speaker { agent, model });
                    }
                    if !is_blank(&reply.reasoning) {
                        blocks.push(Block::Reasoning(clean(&reply.reasoning)));
                    }
                    if !is_blank(&text) {
                        blocks.push(Block::Text(plain_reply(text)));
                    }
                    let workspace = self.transcript.meta.workspace.as_deref();
                    let all = reply.calls.iter().flat_map(|call| cards(call, workspace));
                    for card in all {
                        // Some agents build a plan one step at a time. Only the last of such a run is shown.
                        if card.is_plan() {
                            blocks.pop_if(|last| matches!(last, Block::Card(last) if last.is_plan()));
                        }
                        blocks.push(Block::Card(card));
                    }
                }
            }
            blocks.extend(entry.parts().iter().filter_map(Part::as_media).map(Block::Media));
        }
        blocks
    }

    fn compaction_before(&self, index: usize, entry: &Entry) -> Option<String> {
        let previous = index.checked_sub(1).and_then(|index| self.transcript.entries.get(index));
        let sealed = self.transcript.meta.sealed_before;
        match entry.note_kind() {
            Some(NoteKind::Digest) => Some("Fitted: the model gets a digest of what is above".into()),
            _ if entry.is_summary() && !previous.is_some_and(Entry::is_summary) => {
                Some("Compacted: the model gets a summary of what is above".into())
            }
            _ if previous?.position < sealed && sealed <= entry.position => Some(format!(
                "Compacted: only {} can read its summary",
                self.name_of(self.transcript.session.agent)
            )),
            _ => None,
        }
    }
}

pub(crate) fn note_label(kind: NoteKind) -> &'static str {
    match kind {
        NoteKind::Summary => "Summary",
        NoteKind::Recalled => "Earlier prompt, repeated for the model",
        NoteKind::Command => "Command you ran",
        NoteKind::Report => "Report",
        NoteKind::Digest => "Digest by segue",
        NoteKind::HandOff => "Note from segue to the model",
        NoteKind::Context => "Context for the model",
    }
}

/// What stands for a file that cannot be shown.
pub(crate) fn describe(media: &Media) -> String {
    format!("{}, {} KB", one_line(&media.mime, 60), (media.data.len() / 4 * 3).div_ceil(1000))
}

/// Whether it is an image that is safe in a `data:` URL. SVG is not: it is a document that can hold script.
pub(crate) fn is_embeddable(media: &Media) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=');
    let kinds =
        ["image/png", "image/jpeg", "image/jpg", "image/gif", "image/webp", "image/bmp", "image/avif"];
    kinds.iter().any(|kind| media.mime.eq_ignore_ascii_case(kind))
        && !media.data.is_empty()
        && media.data.bytes().all(is_base64)
}
