//! From a snapshot and its journal to what jcode sends on resume.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

use crate::tools::{self, TOOLS};

/// A snapshot without its messages, or the `meta` of a line of the journal.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Snapshot {
    title: Option<String>,
    custom_title: Option<String>,
    pub updated_at: Time,
    working_dir: Option<Utf8PathBuf>,
    is_debug: bool,
    #[serde(skip)]
    is_import: bool,
    compaction: Option<Compaction>,
}

#[derive(Deserialize)]
struct JournalLine {
    meta: Snapshot,
    #[serde(default)]
    append_messages: Vec<Option<Message>>,
}

#[derive(Deserialize)]
struct Compaction {
    summary_text: String,
    compacted_count: usize,
    openai_encrypted_content: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    id: String,
    role: String,
    timestamp: Time,
    /// Set on what jcode added itself.
    display_role: Option<String>,
    content: Pieces,
}

pub fn recognise(_: &Utf8Path, head: &str) -> Option<SessionId> {
    let head = files::compact(head);
    let (id, rest) = head.strip_prefix(r#"{"id":""#)?.split_once('"')?;
    let is_session = id.starts_with("session_") || id.starts_with("imported_");
    id.parse().ok().filter(|_| is_session && rest.contains(r#""created_at":""#))
}

/// A session's messages and settings, as jcode stores them.
pub struct Stored {
    pub history: History,
    pub snapshot: Snapshot,
    messages: Vec<Option<Message>>,
}

impl Stored {
    /// Reads a snapshot.
    pub fn read(source: Source<'_>) -> Result<Self> {
        let mut history = source.history();
        let (mut snapshot, messages): (Snapshot, _) =
            document::read(source.bytes, source.name, &mut history.report)?;
        // jcode's own picker skips its tests, and its copies of other agents' sessions.
        snapshot.is_import = source.session.id.as_str().starts_with("imported_");
        Ok(Self { history, snapshot, messages })
    }

    /// Applies the journal of what happened after the snapshot.
    pub fn apply(&mut self, journal: Source<'_>) -> Result<()> {
        let parse = |line: &str, _: &mut Report| serde_json::from_str::<JournalLine>(line).map(Some);
        for (_, line) in jsonl::read(journal.bytes, journal.name, &mut self.history.report, parse)? {
            self.snapshot = Snapshot { is_import: self.snapshot.is_import, ..line.meta };
            self.messages.extend(line.append_messages);
        }
        // A crash can leave a journal whose messages are in the snapshot already.
        let mut seen = HashSet::new();
        self.messages.retain(|message| {
            message.as_ref().is_none_or(|it| it.id.is_empty() || seen.insert(it.id.clone()))
        });
        Ok(())
    }

    pub fn into_transcript(self, mut sidecar: Sidecar<'static>) -> Transcript {
        let Self { mut history, snapshot, messages } = self;
        let (mut compaction, end) = (snapshot.compaction, messages.len());
        let sealed = compaction.take_if(|compaction| compaction.openai_encrypted_content.is_some());
        history.report.add(Loss::SealedSummary, sealed.is_some().into());
        sidecar.give_receipts(&mut history);
        for (index, message) in messages.into_iter().chain([None]).enumerate() {
            if let Some(compaction) = compaction.take_if(|it| it.compacted_count.min(end) == index) {
                sidecar.compact(&mut history, compaction.summary_text, index);
            }
            if let Some(message) = message {
                let at = sidecar.at(&message.id, message.timestamp.0, index);
                message.add_to(&mut history, at);
            }
        }
        history.report.written_by("jcode");
        history.into_transcript(Meta {
            workspace: snapshot.working_dir,
            title: snapshot.custom_title.or(snapshot.title),
            kind: if snapshot.is_debug || snapshot.is_import {
                RunKind::Headless
            } else {
                RunKind::Interactive
            },
            origin: sidecar.origin,
            sealed_before: sealed.map_or(0, |sealed| sealed.compacted_count as u64),
            ..Meta::default()
        })
    }
}

impl Message {
    fn add_to(self, history: &mut History, at: At) {
        const BOILERPLATE: [&str; 2] = ["<system-reminder>", "[Attached image associated with"];
        let (content, report) = (self.content.ignoring(&["open_a_i_compaction"]), &mut history.report);
        match self.role.as_str() {
            "assistant" => {
                let reply = content.into_reply(|id, name, input| TOOLS.call(id, name, input), report);
                history.reply(at, reply);
            }
            "user" => {
                let is_boilerplate = |text: &str| {
                    at.mark.is_none() && BOILERPLATE.iter().any(|start| text.trim_start().starts_with(start))
                };
                let mut message =
                    content.without_texts(is_boilerplate).with_images_in_results().into_user_message(report);
                message.note = self
                    .display_role
                    .map(|role| if role == "background_task" { NoteKind::Report } else { NoteKind::Context });
                message.add_to(history, at, tools::unwrap_result);
            }
            unknown => report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }
}
