//! The records that are written. Codex drops a line with a missing field in silence.

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::Serialize;
use session_core::kit::*;

#[derive(Serialize)]
pub struct Line<'a, P> {
    pub timestamp: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ordinal: Option<u64>,
    pub r#type: &'a str,
    pub payload: P,
    #[serde(flatten)]
    pub extra: Extra<'a>,
}

#[derive(Default, Serialize)]
pub struct Extra<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Metadata>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub segue: Option<EntryMark<'a>>,
    #[serde(skip_serializing_if = "is_false")]
    pub failed: bool,
}

/// Without it, Codex cuts an output to 12,000 tokens.
#[derive(Serialize)]
pub struct Metadata {
    pub fallback_token_limit_override: usize,
}

/// There is no `base_instructions`, which would replace the model's own prompt.
#[derive(Serialize)]
pub struct Header<'a> {
    pub id: &'a SessionId,
    pub session_id: &'a SessionId,
    pub timestamp: Iso,
    pub cwd: &'a str,
    pub originator: &'a str,
    pub cli_version: &'a str,
    pub source: &'a str,
    pub model_provider: &'a str,
    pub history_mode: &'a str,
    pub multi_agent_version: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git: Option<BTreeMap<&'a str, &'a str>>,
    pub segue: &'a Origin,
    pub segue_title: &'a str,
}

/// What the model gets.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Item<'a> {
    Message {
        role: &'a str,
        content: Vec<Content<'a>>,
    },
    FunctionCall {
        name: &'a str,
        #[serde(serialize_with = "as_text")]
        arguments: Cow<'a, str>,
        call_id: &'a str,
    },
    CustomToolCall {
        name: &'a str,
        #[serde(serialize_with = "as_text")]
        input: Cow<'a, str>,
        call_id: &'a str,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Output<'a>,
    },
    CustomToolCallOutput {
        call_id: &'a str,
        output: Output<'a>,
    },
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Output<'a> {
    Text(#[serde(serialize_with = "as_text")] Cow<'a, str>),
    Parts(Vec<Content<'a>>),
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Content<'a> {
    InputText {
        #[serde(serialize_with = "as_text")]
        text: &'a str,
    },
    InputImage {
        image_url: DataUrl<'a>,
    },
    OutputText {
        #[serde(serialize_with = "as_text")]
        text: &'a str,
    },
}

impl<'a> Content<'a> {
    pub fn of(parts: &'a [Part]) -> Vec<Self> {
        let content = |part: &'a Part| match part {
            Part::Text(text) => Self::InputText { text },
            Part::Media(media) => Self::InputImage { image_url: DataUrl(media) },
        };
        parts.iter().map(content).collect()
    }
}

/// What the person sees.
#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Event<'a> {
    TaskStarted {
        turn_id: &'a str,
    },
    TaskComplete {
        turn_id: &'a str,
    },
    ItemCompleted {
        thread_id: &'a SessionId,
        turn_id: &'a str,
        item: Shown<'a>,
    },
    /// These two are all that a legacy rollout draws.
    UserMessage {
        message: &'a str,
    },
    AgentMessage {
        message: &'a str,
    },
}

#[derive(Serialize)]
pub struct Shown<'a> {
    #[serde(flatten)]
    pub cell: Cell<'a>,
    pub id: &'a str,
}

#[derive(Serialize)]
#[serde(tag = "type")]
pub enum Cell<'a> {
    UserMessage {
        content: Vec<Typed<'a>>,
    },
    AgentMessage {
        content: [Typed<'a>; 1],
    },
    Reasoning {
        summary_text: [&'a str; 1],
    },
    ContextCompaction {},
    CommandExecution {
        command: [Cow<'a, str>; 3],
        cwd: &'a str,
        parsed_cmd: Vec<Parsed<'a>>,
        source: &'a str,
        status: Status,
        #[serde(serialize_with = "as_text")]
        aggregated_output: Cow<'a, str>,
        exit_code: i32,
    },
    FileChange {
        status: Status,
        changes: BTreeMap<String, Change<'a>>,
    },
    ImageView {
        path: String,
    },
    WebSearch {
        query: &'a str,
        action: Parsed<'a>,
    },
    Plan {
        text: String,
    },
    McpToolCall {
        server: &'a str,
        tool: &'a str,
        arguments: &'a Input,
        status: Status,
        result: BTreeMap<&'a str, [Typed<'a>; 1]>,
    },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Typed<'a> {
    Text {
        #[serde(serialize_with = "as_text")]
        text: Cow<'a, str>,
    },
    Image {
        image_url: DataUrl<'a>,
    },
    #[serde(rename = "Text")]
    Said {
        #[serde(serialize_with = "as_text")]
        text: Cow<'a, str>,
    },
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    Failed,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Parsed<'a> {
    Read { cmd: &'a str, name: &'a str, path: &'a str },
    ListFiles { cmd: &'a str, path: &'a str },
    Search { cmd: &'a str, query: &'a str, path: Option<&'a str> },
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Change<'a> {
    Add {
        #[serde(serialize_with = "as_text")]
        content: &'a str,
    },
    Delete {
        #[serde(serialize_with = "as_text")]
        content: &'a str,
    },
    Update {
        #[serde(serialize_with = "as_text")]
        unified_diff: String,
        move_path: Option<String>,
    },
}
