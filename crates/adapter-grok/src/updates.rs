//! One line of `updates.jsonl`, the log that the screen replays. Grok only ever appends to it.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::diff::Hunk;
use session_core::kit::*;

use crate::tools::TOOLS;

/// The file's name.
pub const UPDATES: &str = "updates.jsonl";
/// The kind of update that holds what only segue reads. Grok passes over kinds that it does not know.
pub const OWN_KIND: &str = "segue";
/// Starts the id of the card of a command that the person typed.
pub const TYPED_COMMAND: &str = "bash-mode-";

pub struct Update {
    /// The same in a fork.
    pub key: String,
    pub time: Option<Timestamp>,
    /// Tells one model step from the next.
    pub stream: Option<i64>,
    pub mark: Option<Mark>,
    pub event: Event,
}

pub enum Event {
    /// Part of the prompt with this index.
    Typed(Option<u64>, Vec<Part>),
    /// A command that the person ran after `!`.
    Command(String),
    Text(String),
    Thought(String),
    Call(Call, Option<Ending>),
    Ended(String, Ending),
    Rewind(u64),
    Compaction,
    Origin(Box<Origin>),
    Note(Vec<Part>),
    /// The entries so far were written as compacted.
    Hidden,
    Receipt(Receipt),
}

pub struct Ending {
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub diff: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Line<'a> {
    timestamp: Option<f64>,
    #[serde(borrow)]
    params: Params<'a>,
    segue: Option<&'a RawValue>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Params<'a> {
    #[serde(borrow)]
    update: Fields<'a>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Fields<'a> {
    #[serde(borrow)]
    session_update: Word<'a>,
    content: Option<&'a RawValue>,
    tool_call_id: Word<'a>,
    title: Word<'a>,
    status: Word<'a>,
    raw_input: Option<&'a RawValue>,
    raw_output: Shape<Output<'a>>,
    #[serde(rename = "target_prompt_index")]
    target_prompt_index: Option<u64>,
    #[serde(rename = "_meta")]
    meta: Option<Meta<'a>>,
    origin: Option<&'a RawValue>,
    receipt: Option<&'a RawValue>,
}

/// The union of what the `_meta` objects hold.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Meta<'a> {
    #[serde(borrow)]
    event_id: Word<'a>,
    agent_timestamp_ms: Option<i64>,
    stream_start_ms: Option<i64>,
    prompt_index: Option<u64>,
    host_turn: Option<bool>,
    #[serde(rename = "x.ai/tool")]
    tool: Option<Named>,
}

#[derive(Deserialize)]
struct Named {
    name: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Block {
    text: Option<String>,
    data: Option<String>,
    mime_type: Option<String>,
    content: Option<Box<Block>>,
    #[serde(rename = "_meta")]
    meta: Option<BlockMeta>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct BlockMeta {
    bash_command: Option<String>,
    details: Vec<Change>,
    /// Set by segue where the line numbers are made up.
    estimated: bool,
}

/// One replacement of an edit, as its card holds it.
#[derive(Default, Deserialize, serde::Serialize)]
#[serde(default)]
pub struct Change {
    pub old_string: String,
    pub old_line: usize,
    pub new_string: String,
    pub new_line: usize,
    pub context_before: String,
    pub context_after: String,
    pub line_prefix: String,
}

/// Where each tool's own output has the text that the model got. A tool may put anything in these fields.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Output<'a> {
    #[serde(borrow)]
    exit_code: Option<&'a RawValue>,
    stdout: Option<&'a RawValue>,
    #[serde(rename = "EditsApplied", alias = "TodosUpdated")]
    result: Option<&'a RawValue>,
    #[serde(alias = "summary_for_prompt")]
    tool_output_for_prompt: Option<&'a RawValue>,
}

pub fn parse(line: &str, _: &mut Report) -> serde_json::Result<Option<Update>> {
    let Line { timestamp, params: Params { update, meta }, segue } = serde_json::from_str(line)?;
    let (meta, mark) = (meta.unwrap_or_default(), parse_raw::<Mark>(segue));
    let millis = meta.agent_timestamp_ms.or(timestamp.map(|seconds| (seconds * 1000.0) as i64));
    Ok(update.into_event(mark.is_some()).map(|event| Update {
        key: format!("{}:{}", &*meta.event_id, millis.unwrap_or_default()),
        time: millis.and_then(|millis| Timestamp::from_millisecond(millis).ok()),
        stream: meta.stream_start_ms,
        mark,
        event,
    }))
}

impl Fields<'_> {
    fn blocks(&self) -> Vec<Block> {
        let json = self.content.map(|raw| repair::without_lone_surrogates(raw.get()));
        let content: Option<Blocks<Block>> = json.and_then(|json| serde_json::from_str(&json).ok());
        content.unwrap_or_default().into_blocks(|text| Block { text: Some(text), ..Block::default() })
    }

    fn into_event(mut self, is_marked: bool) -> Option<Event> {
        let meta = self.meta.take().unwrap_or_default();
        let text = || Part::join(&parts(self.blocks())).into_owned();
        Some(match &*self.session_update {
            "user_message_chunk" if meta.host_turn != Some(true) => {
                let mut blocks = self.blocks();
                let command = blocks.iter_mut().find_map(|block| block.meta.take()?.bash_command);
                command.map_or_else(|| Event::Typed(meta.prompt_index, parts(blocks)), Event::Command)
            }
            "agent_message_chunk" => Event::Text(text()),
            "agent_thought_chunk" => Event::Thought(text()),
            "tool_call" if self.tool_call_id.starts_with(TYPED_COMMAND) => return None,
            // A box that shows a note, or the notice of a hand-off.
            "tool_call" if self.tool_call_id.starts_with("segue:") => {
                is_marked.then(|| Event::Note(parts(self.blocks())))?
            }
            "tool_call" => {
                let name = meta.tool.and_then(|tool| tool.name).unwrap_or_else(|| self.title.to_string());
                Event::Call(
                    TOOLS.call(&*self.tool_call_id, name, Input::from_raw(self.raw_input)),
                    self.ending(),
                )
            }
            "tool_call_update" => Event::Ended(self.tool_call_id.to_string(), self.ending()?),
            "rewind_marker" => Event::Rewind(self.target_prompt_index?),
            "compaction_checkpoint" => Event::Compaction,
            OWN_KIND if is_marked => Event::Note(parts(self.blocks())),
            OWN_KIND if self.origin.is_some() => Event::Origin(parse_raw(self.origin)?),
            OWN_KIND if self.receipt.is_some() => Event::Receipt(parse_raw(self.receipt)?),
            OWN_KIND if &*self.status == "compacted" => Event::Hidden,
            _ => return None,
        })
    }

    fn ending(&mut self) -> Option<Ending> {
        matches!(&*self.status, "completed" | "failed").then_some(())?;
        let (mut blocks, output) =
            (self.blocks(), std::mem::take(&mut self.raw_output).object().unwrap_or_default());
        let details = blocks.iter_mut().find_map(|block| block.meta.take()).filter(|meta| !meta.estimated);
        let sent = match parse_raw::<Vec<u8>>(output.stdout) {
            Some(bytes) => Some(String::from_utf8_lossy(&bytes).into_owned()),
            None => {
                parse_raw::<Output>(output.result).and_then(|result| parse_raw(result.tool_output_for_prompt))
            }
        };
        let parts = sent.map_or_else(|| parts(blocks), |text| vec![Part::Text(text)]);
        Some(Ending {
            outcome: Outcome { parts, failed: &*self.status == "failed" },
            exit_code: parse_raw(output.exit_code),
            diff: details.and_then(|meta| unified(&meta.details)),
        })
    }
}

fn parts(blocks: Vec<Block>) -> Vec<Part> {
    let part = |mut block: Block| {
        let block = block.content.take().map_or(block, |inner| *inner);
        block.text.map(Part::Text).or_else(|| Some(Part::media(block.mime_type?, block.data?)))
    };
    blocks.into_iter().filter_map(part).collect()
}

/// The changes as a diff. Grok does not store what follows a replacement on its line, so one that
/// starts within a line gives none.
fn unified(changes: &[Change]) -> Option<String> {
    let hunk = |change: &Change| {
        let Change { context_before: before, context_after: after, .. } = change;
        let whole = |text: &str| {
            let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
            let lines = format!("{before}{text}{end}{after}");
            lines.strip_suffix('\n').unwrap_or(&lines).to_owned()
        };
        let start = |line: usize| line.saturating_sub(before.lines().count()).max(1);
        let (old, new) = (whole(&change.old_string), whole(&change.new_string));
        let hunk = Hunk {
            old_start: start(change.old_line),
            new_start: start(change.new_line),
            ..Hunk::between(&old, &new)
        };
        change.line_prefix.is_empty().then(|| diff::to_unified(&[hunk]))
    };
    changes.iter().map(hunk).collect::<Option<String>>().filter(|diff| !diff.is_empty())
}
