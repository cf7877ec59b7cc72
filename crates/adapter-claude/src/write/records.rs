//! The records that are written.

use camino::Utf8Path;
use serde::Serialize;
use serde_json::{Value, json};
use session_core::kit::anthropic::{Block, Content};
use session_core::kit::*;

use super::cards::Card;
use crate::read::records::ORIGIN;
use crate::tools::EXIT_CODE;

pub fn origin(id: &SessionId, origin: &Origin) -> Value {
    json!({"type": ORIGIN, "sessionId": id, "segue": origin})
}

pub fn title(id: &SessionId, title: &str) -> Value {
    json!({"type": "custom-title", "customTitle": title, "sessionId": id})
}

/// A chain record.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Line<'a> {
    pub parent_uuid: Option<&'a str>,
    pub is_sidechain: bool,
    #[serde(flatten)]
    pub record: &'a Record<'a>,
    pub uuid: &'a str,
    pub timestamp: Iso,
    pub cwd: &'a Utf8Path,
    pub session_id: &'a SessionId,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub git_branch: Option<&'a str>,
}

/// A reply has no `model`, which Claude Code would switch to, and no `usage`, which drives its compaction.
#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Record<'a> {
    Message {
        r#type: &'static str,
        message: Message<'a>,
        #[serde(flatten)]
        flags: Flags,
        #[serde(skip_serializing_if = "Option::is_none")]
        tool_use_result: Option<Card<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        segue: Option<EntryMark<'a>>,
    },
    System {
        r#type: &'static str,
        subtype: &'static str,
        level: &'static str,
        content: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        compact_metadata: Option<Value>,
        #[serde(skip_serializing_if = "Option::is_none")]
        segue: Option<&'a Receipt>,
    },
}

#[derive(Clone, Copy, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Flags {
    /// Sent, and not drawn.
    #[serde(skip_serializing_if = "is_false")]
    pub is_meta: bool,
    /// Drawn, and not sent.
    #[serde(skip_serializing_if = "is_false")]
    pub is_virtual: bool,
    #[serde(skip_serializing_if = "is_false")]
    pub is_compact_summary: bool,
}

#[derive(Serialize)]
pub struct Message<'a> {
    role: &'static str,
    content: Content<'a>,
}

impl<'a> Record<'a> {
    pub fn message(
        role: &'static str,
        content: Content<'a>,
        flags: Flags,
        segue: Option<EntryMark<'a>>,
    ) -> Self {
        Self::Message {
            r#type: role,
            message: Message { role, content },
            flags,
            tool_use_result: None,
            segue,
        }
    }

    /// Each result has a line of its own, as a line has only one card.
    pub fn result(call: &'a Call, flags: Flags, card: Option<Card<'a>>) -> Self {
        let content = match call.exit_code().filter(|_| call.failed()) {
            Some(code) => Content::Text(format!("{EXIT_CODE}{code}\n{}", call.output()).into()),
            None => Content::of(call.parts()),
        };
        let content = Content::Blocks(vec![Block::result(call, content)]);
        Self::Message {
            r#type: "user",
            message: Message { role: "user", content },
            flags,
            tool_use_result: card,
            segue: None,
        }
    }

    /// A line that is never sent. At level `info` it shows only in the detailed view.
    pub fn notice(level: &'static str, content: &'a str, segue: Option<&'a Receipt>) -> Self {
        Self::System {
            r#type: "system",
            subtype: "informational",
            level,
            content,
            compact_metadata: None,
            segue,
        }
    }

    /// With the record before it as its parent, the earlier turns stay in the scrollback.
    pub fn boundary() -> Self {
        let compact_metadata = Some(json!({"trigger": "manual", "preTokens": 0}));
        Self::System {
            r#type: "system",
            subtype: "compact_boundary",
            level: "info",
            content: "Conversation compacted",
            compact_metadata,
            segue: None,
        }
    }
}
