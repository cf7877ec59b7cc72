//! Chats from outside the coding agents. Each reader gives [`Message`]s, and one builder makes the transcript.

mod blocks;
mod chatgpt;
mod claude;
mod identity;
pub mod json;
mod labels;
mod markdown;
mod messages;
pub mod page;
mod speakers;
pub mod text;
mod turbo;

use std::collections::VecDeque;

use camino::Utf8Path;
use jiff::Timestamp;
use segue::{Segue, Snapshot};
use session_core::read::{At, History};
use session_core::{
    AgentId, Call, EntryId, Loss, Meta, Note, NoteKind, Outcome, Part, Reply, Report, Result, SessionRef,
};

pub const CHATGPT: AgentId = AgentId::new("chatgpt");
pub const CLAUDE: AgentId = AgentId::new("claude-ai");
pub const TEXT: AgentId = AgentId::new("text");
pub const NAMES: &[(AgentId, &str)] =
    &[(CHATGPT, "ChatGPT"), (CLAUDE, "claude.ai"), (TEXT, "an imported chat")];

/// One chat's active branch.
#[derive(Debug)]
pub struct Chat {
    pub source: AgentId,
    /// The site's id for it.
    pub id: Option<String>,
    pub title: Option<String>,
    pub messages: Vec<Message>,
    pub report: Report,
}

#[derive(Debug)]
pub struct Message {
    /// The site's id for it.
    pub id: Option<String>,
    pub role: Role,
    pub time: Option<Timestamp>,
    pub model: Option<String>,
    pub blocks: Vec<Block>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    User,
    Assistant,
    /// Text that neither the person nor the model said.
    Context,
}

#[derive(Debug)]
pub enum Block {
    Part(Part),
    /// A file of which the chat has only the name.
    Absent(String),
    Thinking(String),
    Call(Call),
    /// Without an id it answers the oldest call that is still open.
    Result(Option<String>, Outcome),
}

impl Message {
    pub fn new(role: Role, blocks: Vec<Block>) -> Self {
        Self { id: None, role, time: None, model: None, blocks }
    }

    pub fn saying(role: Role, text: impl Into<String>) -> Self {
        Self::new(role, vec![Block::text(text)])
    }
}

impl Block {
    pub fn text(text: impl Into<String>) -> Self {
        Self::Part(Part::text(text))
    }
}

impl Chat {
    /// A chat that no site has given an id.
    pub fn unnamed(source: AgentId, title: Option<String>, messages: Vec<Message>) -> Self {
        Self { source, id: None, title, messages, report: Report::default() }
    }

    pub fn into_snapshot(self, segue: &Segue, name: &Utf8Path) -> Result<Snapshot> {
        let Self { source, id, title, messages, report } = self;
        let hashed =
            || EntryId::new(source, id.as_deref().unwrap_or_default().as_bytes()).to_string().parse();
        let session_id = id.as_deref().and_then(|id| id.parse().ok()).map_or_else(hashed, Ok)?;
        let mut builder = Builder {
            history: History::new(SessionRef { agent: source, id: session_id }),
            open: VecDeque::new(),
            calls: 0,
        };
        builder.history.report = report;
        let mut chain = identity::Chain::default();
        for message in messages {
            let key = chain.key(&message);
            builder.add(At::key(key).with(message.time, 0, None), message);
        }
        let title = title.filter(|title| !title.trim().is_empty());
        let mut transcript = builder.history.finish(Meta { title, ..Meta::default() }, name)?;
        if id.is_none() {
            identity::name(segue, &mut transcript)?;
        }
        Ok(transcript.into())
    }
}

struct Builder {
    history: History,
    /// The ids of the last step's calls, the oldest first. Some may have a result.
    open: VecDeque<String>,
    calls: usize,
}

impl Builder {
    fn add(&mut self, at: At, Message { role, model, blocks, .. }: Message) {
        let (mut parts, mut steps) = (Vec::new(), 0);
        for block in blocks {
            let mut reply = Reply { model: model.clone(), ..Reply::default() };
            match block {
                Block::Result(id, outcome) => {
                    let mut oldest = std::iter::from_fn(|| self.open.pop_front());
                    let is_open =
                        |id: &String| self.history.call(id).is_some_and(|call| call.outcome.is_none());
                    let id = id.or_else(|| oldest.find(is_open)).unwrap_or_default();
                    self.history.answer(&id, outcome);
                    continue;
                }
                Block::Part(part) if role != Role::Assistant => {
                    parts.push(part);
                    continue;
                }
                Block::Absent(name) if role != Role::Assistant => {
                    parts.push(Part::Text(absent(&name, &mut self.history.report)));
                    continue;
                }
                Block::Part(Part::Text(text)) => reply.say(text),
                Block::Part(Part::Media(media)) => reply.say(absent(&media.mime, &mut self.history.report)),
                Block::Absent(name) => reply.say(absent(&name, &mut self.history.report)),
                Block::Thinking(text) => reply.think(text),
                Block::Call(mut call) => {
                    self.calls += 1;
                    if call.id.is_empty() {
                        call.id = format!("call_{}", self.calls);
                    }
                    reply.calls.push(call);
                }
            }
            // Words after a call are the next step, even if the site stored no result.
            let last_has_calls = self.history.entries().last().is_some_and(|last| !last.calls().is_empty());
            let goes_on = self.history.is_mid_reply() && (!last_has_calls || !reply.calls.is_empty());
            if !goes_on {
                self.open.clear();
            }
            self.open.extend(reply.calls.iter().map(|call| call.id.clone()));
            if goes_on {
                self.history.continue_reply(reply);
            } else {
                self.history.reply(at.sibling(steps), reply);
                steps += 1;
            }
        }
        match role {
            _ if parts.is_empty() => {}
            Role::Context => self.history.note(at, Note { kind: NoteKind::Context, parts }),
            _ => self.history.prompt(at, parts),
        }
    }
}

/// The note that stands for a file whose bytes are not in the chat.
fn absent(name: &str, report: &mut Report) -> String {
    report.add(Loss::MediaDropped, 1);
    format!("[Attachment, not included in the import: {name}]")
}
