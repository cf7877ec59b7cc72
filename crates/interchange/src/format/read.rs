//! From lines, perhaps filtered, to the model.

use std::collections::{HashMap, HashSet};
use std::io::{BufReader, Read};
use std::ops::ControlFlow;

use camino::Utf8Path;
use segue::Snapshot;
use serde::Deserialize;
use session_core::read::jsonl::{self as lines, MOST_LINE_BYTES};
use session_core::text::is_blank;
use session_core::{
    AgentId, Body, Call, Entry, EntryId, Error, Extras, Input, IoContext, Loss, Meta, Note, NoteKind,
    Outcome, Part, Prompt, Reply, Report, Result, SessionRef, Trace, Transcript,
};

use super::VERSION;
use super::check::Check;
use super::records::{self, Attachment, Header, Type};
use crate::{chats, items};

/// Whether this JSON is a line of an export. A filter may have dropped the header.
pub fn is_record(json: &str) -> bool {
    #[derive(Deserialize)]
    struct Start {
        r#type: Type,
        version: Option<u32>,
        check: Option<String>,
    }
    serde_json::from_str::<Start>(json).is_ok_and(|start| match start.r#type {
        Type::Segue => start.version.is_some(),
        other => other != Type::Unknown && start.check.is_some(),
    })
}

/// The header of lines as segue wrote them.
pub fn read_header(input: impl Read, name: &Utf8Path) -> Result<Header> {
    match jsonl::read::<_, Box<serde_json::value::RawValue>>(BufReader::new(
        input.take(MOST_LINE_BYTES as u64),
    )) {
        Ok(line) => header(line.get(), name),
        Err(jsonl::ReadError::Io(cause)) => Err(cause).at("read", name),
        Err(_) => {
            Err(Error::unreadable(name, "it does not start with segue's header; restore it from a backup"))
        }
    }
}

fn header(json: &str, name: &Utf8Path) -> Result<Header> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u32,
    }
    match items::parse::<Versioned>(json, name, "the header")?.version {
        ..=VERSION => items::parse(json, name, "the header"),
        newer => {
            Err(Error::unreadable(name, format!("it is in version {newer} of the format; update segue")))
        }
    }
}

/// Reads an export that has one record to a line, on every core. Errors call it `name`.
pub fn read_lines(input: impl Read + Send, name: &Utf8Path) -> Result<Snapshot> {
    let mut report = Report::default();
    let parse = |json: &str, _: &mut Report| match Line::parse(json) {
        Err(error) if !error.is_data() => Err(error),
        line => Ok(Some(line)),
    };
    let lines = lines::read(input, name, &mut report, parse)?;
    if let [place, ..] = report.examples(Loss::DamagedRecord) {
        let line = place.rsplit(':').next().unwrap_or_default();
        return Err(Error::unreadable(name, format!("line {line} is cut short or damaged; export it again")));
    }
    assemble(lines.into_iter().map(|(_, line)| line), name)
}

/// Reads records that are indented or in a list, as `jq` prints them.
pub fn read_items(input: impl Read, name: &Utf8Path) -> Result<Snapshot> {
    let mut lines = Vec::new();
    let _ = items::for_each(input, name, |json| {
        // Arguments are carried as they are spelled, and must fit on a line.
        lines.push(Line::parse(&json.lines().map(str::trim_ascii).collect::<String>()));
        Ok(ControlFlow::Continue(()))
    })?;
    assemble(lines.into_iter(), name)
}

enum Line {
    Header(String),
    /// With the hash of its content, and whether that is as it was exported.
    Entry(Box<Entry>, Check, bool),
    Unknown,
}

impl Line {
    fn parse(json: &str) -> serde_json::Result<Self> {
        let record: records::Entry = serde_json::from_str(json)?;
        let checks: Vec<_> = record.calls.iter().map(Check::of_call).collect();
        let check = Check::of_entry(&record, &checks);
        let is_intact = record.id.is_some() && record.trace.is_some() && check.matches(&record.check);
        let body = match record.r#type {
            Type::Segue => return Ok(Self::Header(json.into())),
            Type::Unknown => return Ok(Self::Unknown),
            Type::Prompt => Body::Prompt(Prompt { parts: join(record.text, record.attachments) }),
            Type::Note => Body::Note(Note {
                kind: record.kind.map_or(NoteKind::Context, Into::into),
                parts: join(record.text, record.attachments),
            }),
            Type::Reply => Body::Reply(Reply {
                reasoning: record.reasoning.unwrap_or_default(),
                text: record.text.unwrap_or_default(),
                calls: record.calls.into_iter().zip(checks).map(call).collect(),
                model: record.model,
            }),
        };
        let mut entry = Entry::new(record.id.unwrap_or(EntryId::new(chats::TEXT, b"")), chats::TEXT, body);
        entry.time = record.time;
        entry.audience = record.audience.map_or(entry.audience, Into::into);
        if let Some(records::Trace { agent, home, size, copied, digested, shortened, masked }) = record.trace
        {
            entry.trace = Trace { agent, home, size, copied, digested, shortened, masked };
        }
        Ok(Self::Entry(Box::new(entry), check, is_intact))
    }
}

fn call((record, check): (records::Call, Check)) -> Call {
    let input = match serde_json::from_str(record.input.get()) {
        Ok(text) => Input::Text(text),
        Err(_) => Input::from_raw(Some(&record.input)),
    };
    let mut call = Call::opaque(record.id, record.name, input);
    call.outcome = record
        .result
        .map(|result| Outcome { parts: join(result.text, result.attachments), failed: result.failed });
    // Effects repeat the input, and would bring back what a filter took out of it.
    if check.matches(&record.check) {
        call.effects = record.effects.into_iter().map(Into::into).collect();
        call.extras = record
            .extras
            .map(|extras| Extras { arguments: extras.arguments, has_local_options: extras.local_options });
    }
    call
}

fn join(text: Option<String>, attachments: Vec<Attachment>) -> Vec<Part> {
    let part = |each: Attachment| match each.data {
        Some(data) => Some(Part::media(each.mime.unwrap_or_default(), data)),
        None => each.text.map(Part::Text),
    };
    let (leading, trailing): (Vec<_>, Vec<_>) = attachments.into_iter().partition(|each| each.leading);
    let [leading, trailing] = [leading, trailing].map(|some| some.into_iter().filter_map(part));
    leading.chain(text.map(Part::Text)).chain(trailing).collect()
}

fn assemble(lines: impl Iterator<Item = serde_json::Result<Line>>, name: &Utf8Path) -> Result<Snapshot> {
    let (mut head, mut entries, mut report) = (None, Vec::new(), Report::default());
    for (index, line) in lines.enumerate() {
        let fault = |cause: &str| Error::unreadable(name, format!("record {}: {cause}", index + 1));
        match line
            .map_err(|error| fault(&format!("{}; mend the filter that made it", items::cause(&error))))?
        {
            Line::Header(_) if head.is_some() => {
                return Err(fault("a second export starts; import one at a time"));
            }
            Line::Header(json) => head = Some(header(&json, name)?),
            Line::Entry(entry, check, is_intact) if says_something(&entry) => {
                entries.push((*entry, check, is_intact))
            }
            Line::Entry(..) => {}
            Line::Unknown => report.add(Loss::UnknownRecord, 1),
        }
    }
    let (first, ..) = entries.first().ok_or_else(|| Error::Empty { path: name.to_owned() })?;
    let head = head.map_or_else(
        || headless(first.trace.agent, entries.iter().map(|(entry, check, _)| (entry.id, *check))),
        Ok,
    )?;
    let lines: Vec<_> = entries.iter().map(|(entry, ..)| entry.id).collect();
    let mut entries = identify(entries, &head);
    let listed: HashSet<_> = head.entries.iter().collect();
    let is_edited = !listed.is_empty() && entries.iter().any(|entry| !listed.contains(&entry.id));
    entries.sort_by_key(Entry::is_sent);

    let present: HashSet<_> = lines.iter().collect();
    let left_out: HashSet<_> = head.entries.iter().filter(|id| !present.contains(id)).copied().collect();
    // An export that ends early is an older state of its session. One with gaps was filtered on purpose.
    let filtered_out = if head.entries.starts_with(&lines) { HashSet::new() } else { left_out.clone() };
    let Header { session, title, workspace, git_branch, origin, .. } = head;
    let transcript = Transcript {
        session,
        meta: Meta {
            workspace,
            title,
            git_branch,
            origin,
            rewinds: head.rewinds.rewinds(),
            left_out,
            ..Meta::default()
        },
        entries,
        received: head.received.into_iter().collect(),
        report,
    };
    Ok(Snapshot { transcript, masked: head.masked, filtered_out, is_edited, native: None })
}

fn says_something(entry: &Entry) -> bool {
    let has_parts = || !entry.parts().iter().all(|part| part.as_text().is_some_and(is_blank));
    entry.reply().map_or_else(has_parts, |reply| !reply.is_silent())
}

/// Without a header nothing says what is missing, so the entries make a conversation of their own.
fn headless(agent: AgentId, entries: impl Iterator<Item = (EntryId, Check)>) -> Result<Header> {
    let id = entries.fold(EntryId::new(agent, b""), |all, (id, check)| {
        EntryId::new(agent, format!("{all}{id}").as_bytes()).derive(check.0)
    });
    Ok(Header {
        r#type: Type::Segue,
        version: VERSION,
        session: SessionRef { agent, id: id.to_string().parse()? },
        title: None,
        workspace: None,
        git_branch: None,
        updated: None,
        masked: true,
        origin: None,
        kept: None,
        entries: Vec::new(),
        received: Vec::new(),
        rewinds: Default::default(),
    })
}

/// An entry that was edited, added, repeated or moved is another entry: no copy may stand in for it.
fn identify(entries: Vec<(Entry, Check, bool)>, head: &Header) -> Vec<Entry> {
    let places: HashMap<_, _> = head.entries.iter().zip(1..).map(|(id, place)| (*id, place)).collect();
    let (mut last_place, mut seen) = (0, HashSet::new());
    let mut previous = EntryId::new(chats::TEXT, b"");
    let each = entries.into_iter().enumerate().map(|(position, (mut entry, check, is_intact))| {
        let place = places.get(&entry.id).copied();
        if is_intact && place.is_none_or(|place| place > last_place) && seen.insert(entry.id) {
            last_place = place.unwrap_or(last_place);
        } else {
            entry.id =
                EntryId::new(entry.trace.agent, format!("{previous}{}", entry.id).as_bytes()).derive(check.0);
            entry.trace = Trace { home: head.session.home(), copied: false, shortened: false, ..entry.trace };
            entry.time = entry.time.or(head.updated).min(head.updated.or(entry.time));
        }
        (previous, entry.position) = (entry.id, position as u64);
        entry
    });
    each.collect()
}
