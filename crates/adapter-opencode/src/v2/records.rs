//! One message.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::message::{Compaction, Message, Role};
use crate::source::{self, Stored};
use crate::tools::{self, Details};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record<'a> {
    #[serde(borrow)]
    metadata: Option<Extra<'a>>,
    text: Option<String>,
    files: Option<Vec<Block<'a>>>,
    skills: Option<Vec<Block<'a>>>,
    content: Option<Vec<Block<'a>>>,
    model: Option<Named>,
    status: Word<'a>,
    summary: Option<String>,
    /// The kept tail, as release 2.0 stores it.
    recent: Option<String>,
    native: Option<Native>,
    provider_context: Option<IgnoredAny>,
    command: Word<'a>,
    output: Option<Named>,
    exit: Option<i32>,
    location: Option<Named>,
}

/// An object of which one string matters.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Named {
    message: Shape,
    output: Shape,
    directory: Shape,
    id: Shape,
}

impl Named {
    fn value(self) -> Option<String> {
        [self.message, self.output, self.directory, self.id].into_iter().find_map(Shape::text)
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Native {
    messages: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Extra<'a> {
    #[serde(borrow)]
    segue: Option<&'a RawValue>,
    #[serde(rename = "keepID")]
    keep: Option<String>,
    background: Option<bool>,
    /// Set on the text of an instruction file.
    instruction: Option<IgnoredAny>,
    /// Set on the report of a sub-agent or a background command.
    source: Shape,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Block<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    text: Option<String>,
    id: Option<String>,
    name: Option<String>,
    state: Option<State<'a>>,
    mime: Word<'a>,
    data: Option<String>,
    uri: Word<'a>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct State<'a> {
    #[serde(borrow)]
    status: Word<'a>,
    input: Option<&'a RawValue>,
    content: Option<Vec<Block<'a>>>,
    error: Option<Named>,
    metadata: Option<&'a RawValue>,
}

pub fn parse(stored: &Stored, message: &mut Message) {
    let mut report = std::mem::take(&mut message.report);
    source::parse(&stored.id, &stored.data, &mut report, |json, report| {
        let mut record: Record = serde_json::from_str(json)?;
        message.take_marks(record.metadata.as_ref().and_then(|extra| extra.segue));
        if stored.parts.is_empty() {
            if record.translate(&stored.kind, message, report).is_none() {
                report.note_unknown(&stored.kind, json);
            }
            return Ok(());
        }
        // A reply that is streaming, or was when the agent died, has its content in rows of their own.
        let mut reply = Reply { model: record.model.take().and_then(Named::value), ..Reply::default() };
        for part in &stored.parts {
            source::parse(&part.id, &part.data, report, |json, report| {
                serde_json::from_str(json).map(|block| add(&mut reply, block, report))
            });
        }
        message.bodies.push(Body::Reply(reply));
        Ok(())
    });
    message.report = report;
}

impl Record<'_> {
    /// `None` if the kind is not known.
    fn translate(self, kind: &str, message: &mut Message, report: &mut Report) -> Option<()> {
        let (extra, text) = (self.metadata.unwrap_or_default(), self.text.unwrap_or_default());
        let note = |kind, text: String| Body::Note(Note::new(kind, text));
        let value = |named: Option<Named>| named.and_then(Named::value);
        message.bodies = match kind {
            "user" => {
                let files = self.files.into_iter().flatten().map(Block::attachment);
                let (media, texts): (Vec<_>, Vec<_>) = files.partition(|part| part.as_media().is_some());
                let skills = self.skills.into_iter().flatten().filter_map(|skill| skill.text.map(Part::Text));
                let typed = Some(Part::Text(text)).filter(|text| text.as_text() != Some(""));
                vec![
                    Body::Prompt(Prompt { parts: typed.into_iter().chain(media).collect() }),
                    Body::Note(Note { kind: NoteKind::Context, parts: skills.chain(texts).collect() }),
                ]
            }
            "assistant" => {
                let mut reply = Reply { model: value(self.model), ..Reply::default() };
                self.content.into_iter().flatten().for_each(|block| add(&mut reply, block, report));
                vec![Body::Reply(reply)]
            }
            "compaction" if &*self.status == "completed" => {
                let is_sealed =
                    self.provider_context.is_some() || self.native.is_some_and(|it| it.messages.is_some());
                message.role =
                    Role::Compaction(Compaction { tail: extra.keep, is_sealed, projection: None }.into());
                let texts = [(NoteKind::Summary, self.summary), (NoteKind::Recalled, self.recent)];
                texts
                    .into_iter()
                    .filter(|_| !is_sealed)
                    .filter_map(|(kind, text)| Some(note(kind, text?)))
                    .collect()
            }
            "shell" if extra.background != Some(true) => {
                vec![Body::Note(Note::command(
                    &self.command,
                    &value(self.output).unwrap_or_default(),
                    self.exit,
                ))]
            }
            "synthetic" | "skill"
                if extra.instruction.is_none() && !text.trim_start().starts_with("<system-reminder>")
                    || message.mark.is_some() =>
            {
                vec![note(
                    if extra.source.text().is_some() { NoteKind::Report } else { NoteKind::Context },
                    text,
                )]
            }
            "location-switched" => {
                vec![note(NoteKind::Context, format!("The workspace is now {}.", value(self.location)?))]
            }
            "compaction" | "shell" | "synthetic" | "skill" | "system" | "idle" | "agent-switched"
            | "model-switched" => Vec::new(),
            _ => return None,
        };
        Some(())
    }
}

impl Block<'_> {
    /// A prompt's file. The content of a text file or a folder is in base64 too.
    fn attachment(self) -> Part {
        let part = self.data.map_or_else(|| Part::from_url(&self.uri), |data| Part::media(&*self.mime, data));
        match part.as_media().filter(|_| matches!(&*self.mime, "text/plain" | "application/x-directory")) {
            Some(file) => {
                let content = STANDARD.decode(&file.data).unwrap_or_default();
                Part::Text(format!(
                    "Attached file: {}\n\n{}",
                    self.name.unwrap_or_default(),
                    String::from_utf8_lossy(&content)
                ))
            }
            None => part,
        }
    }
}

fn add(reply: &mut Reply, block: Block<'_>, report: &mut Report) {
    match &*block.r#type {
        "reasoning" => reply.think(block.text.unwrap_or_default()),
        "tool" => reply.calls.push(call(block)),
        kind => match block.text {
            Some(text) => reply.say(text),
            None if kind == "text" => {}
            None => report.note(Loss::UnknownBlock, kind),
        },
    }
}

fn call(block: Block<'_>) -> Call {
    let state = block.state.unwrap_or_default();
    let mut call = tools::TWO.call(
        block.id.unwrap_or_default(),
        block.name.unwrap_or_default(),
        Input::from_raw(state.input),
    );
    let details: Details = parse_raw(state.metadata).unwrap_or_default();
    let content = state
        .content
        .into_iter()
        .flatten()
        .map(|block| block.text.map_or_else(|| Part::from_url(&block.uri), Part::Text));
    let mut parts: Vec<_> =
        state.error.and_then(Named::value).map(Part::Text).into_iter().chain(content).collect();
    let exit_note = details.exit_code().map(super::exit_note);
    parts.pop_if(|last| exit_note.is_some() && last.as_text() == exit_note.as_deref());
    if matches!(&*state.status, "completed" | "error") {
        call.outcome = Some(Outcome { parts, failed: &*state.status == "error" });
    }
    details.apply(&mut call);
    call
}
