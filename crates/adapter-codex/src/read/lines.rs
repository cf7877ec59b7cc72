//! One line of a rollout. Its kind is taken from its first bytes, so that each is parsed once or not at all.

use std::sync::LazyLock;

use camino::Utf8PathBuf;
use jiff::Timestamp;
use memchr::memmem;
use serde::Deserialize;
use serde::de::IgnoredAny;
use session_core::kit::*;

use super::events::Event;
use super::items::Item;
use super::record::{Header, Record};

/// The type of a line that holds a receipt.
pub const RECEIPT: &str = "segue";

#[derive(Debug, Clone, Copy, Default)]
pub struct Stamp {
    pub time: Option<Timestamp>,
    pub ordinal: Option<u64>,
}

#[derive(Deserialize)]
struct Line<'a, P> {
    #[serde(default)]
    timestamp: Time,
    ordinal: Option<u64>,
    payload: P,
    #[serde(default)]
    metadata: Shape<Metadata>,
    #[serde(borrow)]
    segue: Option<&'a serde_json::value::RawValue>,
    /// A copy's own word that an output is an error. Codex has no such flag.
    #[serde(default)]
    failed: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Metadata {
    compaction_output: bool,
}

/// What a line is, before it is parsed.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Head<'a> {
    #[serde(borrow)]
    pub r#type: Word<'a>,
    pub payload: Option<Subtype<'a>>,
    pub ordinal: Option<u64>,
    pub timestamp: Time,
    instructions: Option<IgnoredAny>,
    id: Option<IgnoredAny>,
    /// Other agents' messages have an id and a time too.
    role: Option<IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Subtype<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
}

/// The two types of a line in Codex's own layout, and what follows them.
pub fn kinds_in(line: &str) -> Option<(&str, &str, &str)> {
    let start = line.strip_prefix("{\"timestamp\":\"")?;
    let start = &start[..start.floor_char_boundary(220)];
    let after_time = after_string(start)?.1;
    let after_ordinal = after_time
        .strip_prefix(",\"ordinal\":")
        .map_or(after_time, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    let (kind, rest) = after_string(after_ordinal.strip_prefix(",\"type\":\"")?)?;
    let rest = rest.strip_prefix(",\"payload\":{")?;
    let (subtype, rest) = rest.strip_prefix("\"type\":\"").and_then(after_string).unwrap_or(("", rest));
    let needs_subtype = matches!(kind, "event_msg" | "response_item");
    (!needs_subtype || !subtype.is_empty()).then_some((kind, subtype, rest))
}

fn after_string(text: &str) -> Option<(&str, &str)> {
    memchr::memchr(b'"', text.as_bytes()).map(|end| (&text[..end], &text[end + 1..]))
}

static LINE_START: LazyLock<memmem::Finder<'_>> = LazyLock::new(|| memmem::Finder::new(b"{\"timestamp\":\""));

const BOOKKEEPING: &[&str] = &[
    "dynamic_tools_updated",
    "inter_agent_communication_metadata",
    "realtime_item",
    "retained_context",
    "security_risk_score",
    "token_usage_record",
    "world_state",
];

fn is_wanted(kind: &str, subtype: &str, rest: &str) -> bool {
    match (kind, subtype) {
        // The same command as the call with that id, unless a script ran it.
        ("event_msg", "exec_command_end") => !rest.starts_with(",\"call_id\":\"call_"),
        ("event_msg", _) => Event::KINDS.contains(&subtype),
        _ => !BOOKKEEPING.contains(&kind),
    }
}

pub fn parse(line: &str, report: &mut Report) -> serde_json::Result<Option<(Stamp, Record)>> {
    let head: Head;
    let (kind, subtype, rest) = match kinds_in(line) {
        Some(kinds) => kinds,
        None => {
            head = serde_json::from_str(line)?;
            match &head.payload {
                Some(subtype) => (&*head.r#type, &*subtype.r#type, ""),
                None => return parse_bare(line, &head, report),
            }
        }
    };
    if !is_wanted(kind, subtype, rest) {
        // A torn line may have a whole one glued to it.
        let is_whole = line.ends_with('}') && LINE_START.find(&line.as_bytes()[1..]).is_none();
        return if is_whole { Ok(None) } else { serde_json::from_str::<IgnoredAny>(line).map(|_| None) };
    }
    match kind {
        "session_meta" => with(line, |line: Line<Box<Header>>| Ok(Some(Record::Header(line.payload)))),
        "turn_context" => with(line, |line: Line<Context>| {
            Ok(Some(Record::Context { cwd: line.payload.cwd, model: line.payload.model }))
        }),
        "response_item" if !Item::is_known(subtype) => with(line, |_: Line<IgnoredAny>| {
            report.note_unknown(subtype, line);
            Ok(None)
        }),
        "response_item" => with(line, |line: Line<Item>| {
            let (mark, key) = (parse_raw::<Mark>(line.segue), line.payload.key(line.timestamp.0));
            // The summary follows in the `compacted` line.
            let is_raw_summary = line.metadata.object().is_some_and(|metadata| metadata.compaction_output);
            let item =
                line.payload.into_said(mark.is_some(), line.failed, report).filter(|_| !is_raw_summary);
            Ok(item.map(|item| Record::Item { item, key, mark }))
        }),
        "event_msg" => with(line, |line: Line<Event>| line.payload.into_record(parse_raw(line.segue))),
        "compacted" => with(line, |line: Line<Compacted>| {
            let said = |items: Vec<Item>| {
                items
                    .into_iter()
                    .filter_map(|item| item.into_said(false, false, &mut Report::default()))
                    .collect()
            };
            Ok(Some(Record::Compacted {
                summary: line.payload.message,
                replacement: line.payload.replacement_history.map(said),
            }))
        }),
        "inter_agent_communication" => with(line, |line: Line<Item>| {
            Ok(Some(Record::Item {
                key: line.payload.key(line.timestamp.0),
                item: line.payload.into_mail(report),
                mark: None,
            }))
        }),
        RECEIPT => with(line, |line: Line<Receipt>| Ok(Some(Record::Receipt(line.payload)))),
        unknown => with(line, |_: Line<IgnoredAny>| {
            report.note_unknown(unknown, line);
            Ok(None)
        }),
    }
}

fn with<'a, P: Deserialize<'a>>(
    line: &'a str,
    translate: impl FnOnce(Line<'a, P>) -> serde_json::Result<Option<Record>>,
) -> serde_json::Result<Option<(Stamp, Record)>> {
    let line: Line<P> = serde_json::from_str(line)?;
    let stamp = Stamp { time: line.timestamp.0, ordinal: line.ordinal };
    Ok(translate(line)?.map(|record| (stamp, record)))
}

/// Until September 2025 there was no envelope.
fn parse_bare(
    line: &str,
    head: &Head<'_>,
    report: &mut Report,
) -> serde_json::Result<Option<(Stamp, Record)>> {
    let stamp = Stamp { time: head.timestamp.0, ordinal: None };
    let record = if head.r#type.some().is_some() {
        let item: Item = serde_json::from_str(line)?;
        let key = item.key(None);
        item.into_said(false, false, report).map(|item| Record::Item { item, key, mark: None })
    } else if head.id.is_some()
        && head.role.is_none()
        && (head.instructions.is_some() || stamp.time.is_some())
    {
        Some(Record::Header(serde_json::from_str(line)?))
    } else {
        None
    };
    Ok(record.map(|record| (stamp, record)))
}

#[derive(Deserialize)]
struct Context {
    cwd: Option<Utf8PathBuf>,
    model: Option<String>,
}

#[derive(Deserialize)]
struct Compacted<'a> {
    #[serde(default)]
    message: String,
    #[serde(borrow)]
    replacement_history: Option<Vec<Item<'a>>>,
}
