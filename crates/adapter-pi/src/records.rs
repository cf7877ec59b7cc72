//! One line of a session file, translated as far as it can be without the others.

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use session_core::kit::linked::{FirstKept, Header, Parent, Record};
use session_core::kit::text::is_blank;
use session_core::kit::*;

use crate::{Flavor, Omp, omp};

/// The types of records that never reach oh-my-pi's model. The first two are Pi's, and it ignores them.
const OMP_BOOKKEEPING: [&str; 9] = [
    "context_edit",
    "session_info",
    "title_change",
    "session_init",
    "mode_change",
    "model_usage",
    "credential_pin",
    "ttsr_injection",
    "service_tier_change",
];

/// What a record holds.
pub type Item = linked::Item<Own>;

/// The records that only this family has.
pub enum Own {
    /// A reply that failed or was stopped. Pi never sends it, nor its calls' results.
    FailedReply,
    /// A command that the person ran after `!!`, to keep it from the model.
    PrivateCommand,
    /// A compaction whose summary only oh-my-pi or its provider can read. The entries before it are carried instead.
    SealedCompaction { first_kept: Option<Key> },
    /// Hides an entry from the model, or replaces its content.
    Edit { target: String, content: Option<Vec<Part>> },
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Line<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    id: Option<String>,
    parent_id: Option<String>,
    timestamp: Time,
    message: Option<Message<'a>>,
    cwd: Option<Utf8PathBuf>,
    name: Option<String>,
    summary: Option<String>,
    first_kept_entry_id: Option<String>,
    first_kept_entry_index: Option<usize>,
    custom_type: Word<'a>,
    content: Pieces,
    display: Option<bool>,
    target_id: Option<String>,
    replacement: Option<Message<'a>>,
    data: Option<&'a RawValue>,
    version: Option<&'a RawValue>,
    segue: Option<&'a RawValue>,
    preserve_data: Shape<Preserved>,
}

/// What oh-my-pi keeps with a compaction in place of a summary.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Preserved {
    snapcompact: Option<IgnoredAny>,
    openai_remote_compaction: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Message<'a> {
    #[serde(borrow)]
    role: Word<'a>,
    content: Pieces,
    model: Option<String>,
    stop_reason: Word<'a>,
    tool_call_id: Option<String>,
    is_error: Option<bool>,
    details: Shape<Details>,
    command: Word<'a>,
    output: Word<'a>,
    exit_code: Option<i32>,
    exclude_from_context: Option<bool>,
    display: Option<bool>,
    retry_recovery: Option<IgnoredAny>,
    code: Shape,
    files: Shape<IgnoredAny, Mentioned>,
}

/// A file that the person named after `@`.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Mentioned {
    path: String,
    content: String,
    image: Pieces,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Details {
    patch: Shape,
    diff: Shape,
}

pub fn parse(
    flavor: Flavor,
    json: &str,
    report: &mut Report,
) -> serde_json::Result<Option<linked::Line<Own>>> {
    let line: Line = serde_json::from_str(json)?;
    let item = match &*line.r#type {
        "title" if flavor == Omp => return Ok(None),
        // `/clear` leaves this. It hides all before it, as a compaction does, and has no summary.
        "reset_boundary" if flavor == Omp => Item::Compaction { summary: String::new(), first_kept: None },
        kind if flavor == Omp && OMP_BOOKKEEPING.contains(&kind) => Item::Other,
        "compaction" if matches!(&line.preserve_data, Shape::Object(kept) if kept.snapcompact.or(kept.openai_remote_compaction).is_some()) => {
            Item::Own(Own::SealedCompaction { first_kept: line.first_kept_entry_id.as_deref().map(Key::of) })
        }
        "session" => {
            // Pi does not record its own version.
            let written_by =
                format!("{} in its format {}", flavor.agent().name, parse_raw(line.version).unwrap_or(1));
            let (id, origin) = (line.id.unwrap_or_default(), parse_raw(line.segue));
            let header = Header { id, workspace: line.cwd, time: line.timestamp.0, origin, written_by };
            return Ok(Some(linked::Line::Header(header.into())));
        }
        "message" => line.message.map_or(Item::Other, |message| message.into_item(flavor, report)),
        "compaction" => Item::Compaction {
            summary: line.summary.unwrap_or_default(),
            first_kept: line
                .first_kept_entry_id
                .map(FirstKept::Id)
                .or(line.first_kept_entry_index.map(FirstKept::Line)),
        },
        "branch_summary" => {
            let text = format!(
                "A summary of a branch of this conversation that was left:\n\n{}",
                line.summary.unwrap_or_default()
            );
            Item::User(Note::new(NoteKind::Report, text).into())
        }
        // A hand-off's notice to the person.
        "custom_message" if &*line.custom_type == "segue" && line.segue.is_none() => Item::Other,
        "custom_message" => extension_note(line.content.into_parts(report), line.display),
        "context_edit" => Item::Own(Own::Edit {
            target: line.target_id.unwrap_or_default(),
            content: line.replacement.map(|replacement| replacement.content.into_parts(report)),
        }),
        "session_info" => Item::Title(line.name.unwrap_or_default()),
        "custom" if &*line.custom_type == "segue" => parse_raw(line.data).map_or(Item::Other, Item::Receipt),
        "custom" | "model_change" | "thinking_level_change" | "label" | "usage" => Item::Other,
        unknown => {
            report.note_unknown(unknown, json);
            if line.id.is_none() {
                return Ok(None);
            }
            Item::Other
        }
    };
    // Version 1 has no ids: its entries form a line.
    let parent = if line.id.is_some() { Parent::Id(line.parent_id) } else { Parent::Previous };
    let key = Key::of(line.id.as_deref().unwrap_or_default());
    let at = At::key(key.bytes()).with(line.timestamp.0, 0, parse_raw(line.segue));
    Ok(Some(linked::Line::Record(Record { id: line.id, parent, at, item })))
}

impl Message<'_> {
    fn into_item(self, flavor: Flavor, report: &mut Report) -> Item {
        match &*self.role {
            "user" => Item::User(prompt(self.content.into_parts(report))),
            "assistant" if matches!(&*self.stop_reason, "error" | "aborted") => Item::Own(Own::FailedReply),
            "assistant" if self.retry_recovery.is_some() => Item::Own(Own::FailedReply),
            "assistant" => {
                let reply = self.content.into_reply(|id, name, input| flavor.call(id, name, input), report);
                Item::Reply(Reply { model: self.model, ..reply })
            }
            "toolResult" => {
                let outcome =
                    Outcome { parts: self.content.into_parts(report), failed: self.is_error == Some(true) };
                let diff = self.details.object().and_then(|details| {
                    details
                        .patch
                        .text()
                        .or_else(|| omp::tools::unified(&details.diff.text().filter(|_| flavor == Omp)?))
                });
                Item::User(ToolResult { call: self.tool_call_id.unwrap_or_default(), outcome, diff }.into())
            }
            "bashExecution" | "pythonExecution" if self.exclude_from_context == Some(true) => {
                Item::Own(Own::PrivateCommand)
            }
            "bashExecution" => Item::User(Note::command(&self.command, &self.output, self.exit_code).into()),
            "pythonExecution" => {
                let command =
                    format!("python -c {}", text::shell_word(&self.code.text().unwrap_or_default()));
                Item::User(Note::command(&command, &self.output, self.exit_code).into())
            }
            "fileMention" => {
                let parts = |Mentioned { path, content, image }| {
                    let text = Part::Text(format!("<file name=\"{path}\">\n{content}\n</file>"));
                    [text].into_iter().chain(image.into_parts(report))
                };
                let Shape::List(files) = self.files else { return Item::Other };
                extension_note(files.into_iter().flat_map(parts).collect(), None)
            }
            "custom" | "hookMessage" | "developer" => {
                extension_note(self.content.into_parts(report), self.display)
            }
            "system" => Item::Other,
            unknown => {
                report.note(Loss::UnknownRecord, format!("message from {unknown}"));
                Item::Other
            }
        }
    }
}

fn extension_note(parts: Vec<Part>, display: Option<bool>) -> Item {
    let kind = if display == Some(true) { NoteKind::Report } else { NoteKind::Context };
    Item::User(Note { kind, parts }.into())
}

/// Separates what was typed from the files or the skill that Pi put before it.
fn prompt(mut parts: Vec<Part>) -> UserMessage {
    let has_more = parts.len() > 1;
    let Some(Part::Text(text)) = parts.first_mut() else {
        return UserMessage { parts, ..UserMessage::default() };
    };
    let after_block = |rest: &str| {
        let (_, close) = [("<file name=\"", "</file>"), ("<skill name=\"", "</skill>")]
            .into_iter()
            .find(|(open, _)| rest.starts_with(open))?;
        Some(rest.split_once(close)?.1.trim_start().len())
    };
    let mut typed = text.len();
    while let Some(left) = after_block(&text[text.len() - typed..]) {
        typed = left;
    }
    // With nothing typed after it, the file or skill is the prompt.
    let is_split = typed < text.len() && (has_more || !is_blank(&text[text.len() - typed..]));
    let attached = is_split.then(|| Part::Text(text.drain(..text.len() - typed).collect()));
    UserMessage { parts, attached: attached.into_iter().collect(), ..UserMessage::default() }
}
