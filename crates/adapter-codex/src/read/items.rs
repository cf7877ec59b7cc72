//! Response items: what the model sees.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::user::{self, UserMessage};
use crate::tools::{self, TOOLS};

pub enum Said {
    User(Box<UserMessage>),
    Text(String),
    Reasoning(String),
    Call(Box<Call>),
    Output {
        call: String,
        outcome: Outcome,
    },
    Note(Note),
    /// A compaction that only OpenAI can read.
    Sealed,
}

impl Said {
    /// As part of a model step.
    pub fn into_reply(self) -> Option<Reply> {
        match self {
            Self::Text(text) => Some(Reply::saying(text)).filter(|reply| !text::is_blank(&reply.text)),
            Self::Reasoning(reasoning) => Some(Reply { reasoning, ..Reply::default() }),
            Self::Call(call) => Some(Reply { calls: vec![*call], ..Reply::default() }),
            _ => None,
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Item<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    id: Word<'a>,
    role: Word<'a>,
    content: Blocks<Content>,
    output: Blocks<Content>,
    summary: Blocks<Content>,
    name: Word<'a>,
    namespace: Word<'a>,
    call_id: Word<'a>,
    arguments: Blocks<serde_json::Value>,
    input: Option<String>,
    action: Option<&'a RawValue>,
    result: Option<String>,
    #[serde(rename = "internal_chat_message_metadata_passthrough")]
    labels: Option<Labels<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Labels<'a> {
    #[serde(borrow)]
    content_item_kinds: Vec<Word<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Content {
    r#type: Shape,
    text: Shape,
    refusal: Shape,
    content: Shape,
    image_url: Shape,
    audio_url: Shape,
    file_data: Shape,
    file_id: Shape,
}

impl Content {
    fn text(&self) -> Option<&str> {
        [&self.text, &self.refusal, &self.content].into_iter().find_map(|field| match field {
            Shape::Text(text) => Some(text.as_str()),
            _ => None,
        })
    }

    /// `None` for a part that is encrypted, or that is not understood. The second is reported.
    fn into_part(self, report: &mut Report) -> Option<Part> {
        let text = [self.text, self.refusal, self.content].into_iter().find_map(Shape::text);
        let url =
            [self.image_url, self.audio_url, self.file_data, self.file_id].into_iter().find_map(Shape::text);
        let part = text.map(Part::Text).or_else(|| url.map(|url| Part::from_url(&url)));
        if let (None, Some(kind)) = (&part, self.r#type.text().filter(|kind| kind != "encrypted_content")) {
            report.note(Loss::UnknownBlock, kind);
        }
        part
    }
}

/// `None` stands for a part that cannot be read, so that the others keep their numbers.
fn parts(content: Blocks<Content>, report: &mut Report) -> impl Iterator<Item = Option<Part>> {
    let blocks = content.into_blocks(|text| Content { text: Shape::Text(text), ..Content::default() });
    blocks.into_iter().map(|content| content.into_part(report))
}

fn joined(content: Blocks<Content>, separator: &str, report: &mut Report) -> String {
    let mut texts = parts(content, report)
        .filter_map(|part| if let Some(Part::Text(text)) = part { Some(text) } else { None });
    let first = texts.next().unwrap_or_default();
    texts.fold(first, |all, more| all + separator + &more)
}

/// Items that hold tool definitions, settings or snapshots of files.
const BOOKKEEPING: [&str; 5] =
    ["tool_search_call", "tool_search_output", "additional_tools", "configuration_update", "ghost_snapshot"];

impl Item<'_> {
    /// Whether [`Item::into_said`] understands items of this type.
    pub fn is_known(kind: &str) -> bool {
        let is_call = |tool: &str| matches!(tool, "function" | "custom_tool" | "local_shell");
        let tool = kind.strip_suffix("_call").or(kind.strip_suffix("_call_output"));
        tool.is_some_and(is_call)
            || BOOKKEEPING.contains(&kind)
            || matches!(kind, "message" | "reasoning" | "agent_message")
            || matches!(kind, "web_search_call" | "image_generation_call")
            || matches!(kind, "compaction" | "compaction_summary" | "context_compaction")
    }

    /// The same at every read, and after Codex has migrated the file.
    pub fn key(&self, time: Option<Timestamp>) -> u64 {
        let text = [&self.content, &self.output].into_iter().find_map(|blocks| match blocks {
            Blocks::List(list) => list.iter().find_map(Content::text),
            _ => None,
        });
        let name = self.call_id.some().or(self.id.some()).or(text).unwrap_or_default();
        u64::from_le_bytes(Key::of(name).bytes()) ^ time.map_or(0, |time| time.as_millisecond() as u64)
    }

    pub fn into_mail(self, report: &mut Report) -> Said {
        Said::Note(Note { kind: NoteKind::Report, parts: parts(self.content, report).flatten().collect() })
    }

    pub fn into_said(self, is_copied: bool, failed: bool, report: &mut Report) -> Option<Said> {
        let id = self.call_id.some().or(self.id.some()).unwrap_or_default();
        let answered = |mut call: Call, parts| {
            call.outcome = Some(Outcome { parts, failed: false });
            Said::Call(Box::new(call))
        };
        Some(match (&*self.r#type, &*self.role) {
            ("message", "user") if is_copied => Said::User(Box::new(UserMessage {
                typed: parts(self.content, report).flatten().collect(),
                ..UserMessage::default()
            })),
            ("message", "user") => {
                let kinds = self.labels.unwrap_or_default().content_item_kinds;
                let labelled = parts(self.content, report)
                    .enumerate()
                    .filter_map(|(index, part)| Some((part?, kinds.get(index).map(|kind| &**kind))));
                Said::User(Box::new(user::sort_out(labelled)))
            }
            ("message", "assistant") => Said::Text(joined(self.content, "", report)),
            ("reasoning", _) => {
                let text = Some(joined(self.summary, "\n\n", report))
                    .filter(|text| !text.is_empty())
                    .unwrap_or_else(|| joined(self.content, "\n\n", report));
                report.add(Loss::SealedReasoning, text.is_empty().into());
                Said::Reasoning(Some(text).filter(|text| !text.is_empty())?)
            }
            ("function_call", _) => {
                let is_mcp = self.namespace.starts_with("mcp__");
                let name = if is_mcp {
                    format!("{}__{}", self.namespace.trim_end_matches("__"), &*self.name)
                } else {
                    self.name.to_string()
                };
                let input = match self.arguments {
                    Blocks::Object(object) => Input::of(&object),
                    text => Input::parse(&text.text().unwrap_or_default()),
                };
                Said::Call(Box::new(tools::call(id, &name, input)))
            }
            ("custom_tool_call", _) => {
                Said::Call(Box::new(tools::call(id, &self.name, Input::Text(self.input.unwrap_or_default()))))
            }
            ("local_shell_call", _) => {
                Said::Call(Box::new(TOOLS.call(id, "shell", Input::from_raw(self.action))))
            }
            ("web_search_call", _) => answered(
                tools::call(id, "web_search", Input::from_raw(self.action)),
                vec![Part::text("Done. Codex does not record what was found.")],
            ),
            ("image_generation_call", _) => answered(
                Call::opaque(id, "image_generation", Input::parse("")),
                vec![Part::media("image/png", self.result?)],
            ),
            ("function_call_output" | "custom_tool_call_output" | "local_shell_call_output", _) => {
                Said::Output {
                    call: id.into(),
                    outcome: Outcome { parts: parts(self.output, report).flatten().collect(), failed },
                }
            }
            ("message", "developer" | "system") => return None,
            ("agent_message", _) => self.into_mail(report),
            ("compaction" | "compaction_summary" | "context_compaction", _) => Said::Sealed,
            (kind, _) if BOOKKEEPING.contains(&kind) => return None,
            ("message", role) => {
                report.note(Loss::UnknownRecord, format!("message from {role}"));
                return None;
            }
            (unknown, _) => {
                report.note(Loss::UnknownRecord, unknown);
                return None;
            }
        })
    }
}
