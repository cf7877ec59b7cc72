//! From the model to lines.

use std::io;

use rayon::prelude::*;
use serde_json::value::{RawValue, to_raw_value};
use session_core::marks::Packed;
use session_core::secrets::Masked;
use session_core::write::{Sink, write_each};
use session_core::{Body, Call, Entry, Input, Loss, Part, Trace, Transcript};

use super::VERSION;
use super::check::Check;
use super::records::{self, Attachment, Header, Kept, Type};

/// Writes a conversation that a cleaner has masked.
pub fn write(transcript: Masked<Transcript>, out: Sink<'_>) -> io::Result<()> {
    write_with(transcript.into_inner(), None, out)
}

pub(crate) fn write_with(transcript: Transcript, kept: Option<Kept>, out: Sink<'_>) -> io::Result<()> {
    let Transcript { session, meta, entries, received, report } = transcript;
    let mut received: Vec<_> = received.into_iter().collect();
    received.sort_unstable();
    let header = Header {
        r#type: Type::Segue,
        version: VERSION,
        session,
        title: meta.title,
        workspace: meta.workspace,
        git_branch: meta.git_branch,
        updated: entries.iter().filter_map(|entry| entry.time).max(),
        masked: report.count(Loss::SecretMasked) > 0,
        origin: meta.origin,
        kept,
        entries: entries.iter().map(|entry| entry.id).collect(),
        received,
        rewinds: Packed::from_rewinds(&meta.rewinds),
    };
    jsonl::write(&mut *out, &header).map_err(|error| match error {
        jsonl::WriteError::Io(error) => error,
        jsonl::WriteError::Serialize(error) => error.into(),
    })?;
    let records: Vec<_> = entries.into_par_iter().with_min_len(64).map(entry).collect();
    write_each(out, records.len(), |index, lines| lines.push(&records[index]))
}

fn entry(entry: Entry) -> records::Entry {
    let Trace { agent, home, size, copied, digested, shortened, masked } = entry.trace;
    let mut record = records::Entry {
        r#type: Type::Prompt,
        id: Some(entry.id),
        time: entry.time,
        audience: Some(entry.audience.into()),
        kind: entry.note_kind().map(Into::into),
        model: None,
        reasoning: None,
        text: None,
        attachments: Vec::new(),
        calls: Vec::new(),
        trace: Some(records::Trace { agent, home, size, copied, digested, shortened, masked }),
        check: None,
    };
    match entry.body {
        Body::Prompt(prompt) => (record.text, record.attachments) = split(prompt.parts),
        Body::Note(note) => {
            record.r#type = Type::Note;
            (record.text, record.attachments) = split(note.parts);
        }
        Body::Reply(reply) => {
            (record.r#type, record.model, record.text) = (Type::Reply, reply.model, Some(reply.text));
            record.reasoning = Some(reply.reasoning).filter(|reasoning| !reasoning.is_empty());
            record.calls = reply.calls.into_iter().map(call).collect();
        }
    }
    let checks: Vec<_> = record.calls.iter().map(Check::of_call).collect();
    record.calls.iter_mut().zip(&checks).for_each(|(call, check)| call.check = Some(check.text()));
    record.check = Some(Check::of_entry(&record, &checks).text());
    record
}

fn call(call: Call) -> records::Call {
    records::Call {
        id: call.id,
        name: call.name,
        input: match call.input {
            Input::Json(json) => json,
            Input::Text(text) => to_raw_value(&text).unwrap_or_else(|_| RawValue::NULL.to_owned()),
        },
        result: call.outcome.map(|outcome| {
            let (text, attachments) = split(outcome.parts);
            records::Outcome { text, attachments, failed: outcome.failed }
        }),
        effects: call.effects.into_iter().map(Into::into).collect(),
        extras: call.extras.map(|extras| records::Extras {
            arguments: extras.arguments,
            local_options: extras.has_local_options,
        }),
        check: None,
    }
}

/// The first text apart from the rest, so that a filter finds the words of any entry under one key.
fn split(parts: Vec<Part>) -> (Option<String>, Vec<Attachment>) {
    let first = parts.iter().position(|part| part.as_text().is_some());
    let (mut text, mut attachments) = (None, Vec::new());
    for (index, part) in parts.into_iter().enumerate() {
        match part {
            Part::Text(words) if text.is_none() => text = Some(words),
            Part::Text(words) => attachments.push(Attachment { text: Some(words), ..Attachment::default() }),
            Part::Media(media) => attachments.push(Attachment {
                text: None,
                mime: Some(media.mime),
                data: Some(media.data),
                leading: Some(index) < first,
            }),
        }
    }
    (text, attachments)
}
