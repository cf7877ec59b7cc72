//! Messages as the model APIs take them: `{role, content}`.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::read::lenient::Blocks;
use session_core::{Call, Report};

use super::blocks::{self, Content};
use super::{Block, Message, Role, labels};

#[derive(Deserialize)]
pub struct Record {
    #[serde(alias = "Role", alias = "ROLE")]
    role: Speaker,
    #[serde(alias = "Content", alias = "CONTENT", alias = "text", alias = "parts")]
    content: Option<Blocks<Content>>,
    tool_calls: Option<Vec<ToolCall>>,
    tool_call_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
enum Speaker {
    Of(Role),
    Tool,
}

#[derive(Deserialize)]
struct ToolCall {
    id: Option<String>,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: Option<Box<RawValue>>,
}

impl TryFrom<String> for Speaker {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.trim().to_lowercase().as_str() {
            "tool" | "function" => Ok(Self::Tool),
            "system" | "developer" => Ok(Self::Of(Role::Context)),
            "model" | "bot" => Ok(Self::Of(Role::Assistant)),
            other => labels::role(other)
                .map(Self::Of)
                .ok_or_else(|| format!("unknown role {name:?}; use user, assistant, system or tool")),
        }
    }
}

impl Record {
    /// A message with nothing under any known key would otherwise vanish in silence.
    pub fn read(self, report: &mut Report) -> Result<Message, &'static str> {
        if self.content.is_none() && self.tool_calls.is_none() && self.tool_call_id.is_none() {
            return Err("it has no `content`; give each message a role and a content");
        }
        let mut blocks = blocks::read(self.content.unwrap_or_default(), report);
        blocks.extend(self.tool_calls.into_iter().flatten().map(|ToolCall { id, function }| {
            Block::Call(Call::opaque(
                id.unwrap_or_default(),
                function.name,
                blocks::input(function.arguments.as_deref()),
            ))
        }));
        Ok(match self.role {
            Speaker::Of(role) => Message::new(role, blocks),
            Speaker::Tool => Message::new(
                Role::User,
                vec![Block::Result(self.tool_call_id, blocks::outcome(blocks, false, report))],
            ),
        })
    }
}
