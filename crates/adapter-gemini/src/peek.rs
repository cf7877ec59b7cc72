//! A list's row, from the two ends of a file.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Seek};

use jiff::Timestamp;
use session_core::kit::*;

use crate::message::{Message, Role, SESSION_CONTEXT_ID};
use crate::records::{self, Record, Settings};
use crate::{ID, project, prompts, read};

pub fn peek(env: &Env, session: &Locator) -> Result<Row> {
    let (path, file) = (&session.path, files::open(&session.path)?);
    let head = head_of(session, &file)?;
    let mut row = if head.has_snapshot {
        Row::of_loaded(&read::load(env, session)?, session)?
    } else {
        let (last, updated) = last_prompt(&file).at("read", path)?;
        let title = last_title(&file).at("read", path)?.or(head.header.title);
        let row = Row::new(ID, session, title.as_deref(), head.first_prompt.as_deref(), last.as_deref());
        let created = head.header.origin.as_ref().map(|origin| origin.created);
        Row {
            updated: updated.max(created).or(head.header.last_updated).unwrap_or(row.updated),
            workspace: project::workspace_of(env, path, head.header.project_hash.as_deref()),
            origin: head.header.origin,
            ..row
        }
    };
    if head.header.is_subagent {
        row.kind = RunKind::Subagent;
    }
    Ok(row)
}

/// What Gemini ranks the files of one session by; `None` for one without a conversation.
pub fn last_updated(session: &Locator) -> Option<Option<Timestamp>> {
    let file = files::open(&session.path).ok()?;
    let head = head_of(session, &file).ok()?;
    let mut latest = None;
    if !records::is_document(&session.path) {
        let visit = |line: &str| {
            if let Some(Record::Settings(settings)) = parse(line)? {
                latest = settings.last_updated;
            }
            peek::stop_if(latest.is_some())
        };
        peek::backwards(&file, visit).ok()?;
    }
    (head.has_snapshot || head.first_prompt.is_some()).then_some(latest.or(head.header.last_updated))
}

fn parse(line: &str) -> serde_json::Result<Option<Record>> {
    records::parse(line, &mut Default::default())
}

#[derive(Default)]
struct Head {
    header: Settings,
    first_prompt: Option<String>,
    /// Whether messages are stored all in one record, so that only a whole read finds them.
    has_snapshot: bool,
}

fn head_of(session: &Locator, mut file: &File) -> Result<Head> {
    if let Some(header) = records::read_document(&session.path, &mut Default::default())? {
        return Ok(Head { has_snapshot: has_conversation(&header), header: *header, first_prompt: None });
    }
    let (mut head, mut first_id) = (Head::default(), String::new());
    let visit = |line: &str| {
        let mut is_answered = false;
        match parse(line)? {
            Some(Record::Settings(settings)) => {
                head.has_snapshot = has_conversation(&settings);
                if head.header.project_hash.is_none() {
                    head.header = *settings;
                }
            }
            Some(Record::Message(mut message)) if head.first_prompt.is_none() => {
                (head.first_prompt, first_id) = (prompt_of(&mut message), message.id);
            }
            Some(Record::Message(message)) => is_answered = message.role == Role::Model,
            Some(Record::RewindTo(id)) if id == first_id => head.first_prompt = None,
            Some(Record::Patch(patch)) if !patch.hides && patch.remove.contains(&first_id) => {
                head.first_prompt = None
            }
            _ => {}
        }
        peek::stop_if(is_answered || head.has_snapshot)
    };
    file.rewind().and_then(|()| peek::forwards(file, visit)).at("read", &session.path)?;
    Ok(head)
}

fn has_conversation(settings: &Settings) -> bool {
    settings.messages.iter().flatten().any(|message| message.id != SESSION_CONTEXT_ID)
}

fn prompt_of(message: &mut Message) -> Option<String> {
    let said = (message.role == Role::User).then(|| prompts::take_said(message))?;
    peek::listed_prompt(&said.prompt, message.mark.as_ref())
}

/// The last prompt that was not taken back, and the time of the last message.
fn last_prompt(file: &File) -> io::Result<(Option<String>, Option<Timestamp>)> {
    let (mut prompt, mut updated) = (None, None);
    let (mut removed, mut rewound_to, mut is_summary_next) = (HashSet::new(), None, false);
    peek::backwards(file, |line| {
        match parse(line)? {
            Some(Record::RewindTo(id)) if rewound_to.is_none() => rewound_to = Some(id),
            Some(Record::Patch(patch)) if !patch.hides => removed.extend(patch.remove),
            Some(Record::Message(mut message)) if message.id != SESSION_CONTEXT_ID => {
                updated = updated.or(message.time);
                if rewound_to.is_some() {
                    rewound_to.take_if(|id| *id == message.id);
                } else if std::mem::replace(&mut is_summary_next, message.acknowledges_summary()) {
                    // What a compression removes was not taken back.
                    removed.clear();
                } else if !removed.contains(&message.id) {
                    prompt = prompt_of(&mut message);
                }
            }
            _ => {}
        }
        peek::stop_if(prompt.is_some())
    })?;
    Ok((prompt, updated))
}

fn last_title(file: &File) -> io::Result<Option<String>> {
    Ok(match peek::last_record(file, "{\"$set\":{\"summary\"", parse)? {
        Some(Record::Settings(settings)) => settings.title,
        _ => None,
    })
}
