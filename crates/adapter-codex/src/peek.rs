//! A list's row, from the two ends of a thread.

use session_core::kit::*;

use crate::read::items::Said;
use crate::read::lines::{self, Head};
use crate::read::record::{Header, Record};
use crate::rollouts::{self, Chain, Rollout};
use crate::{ID, read};

pub fn peek(env: &Env, session: &Locator) -> Result<Row> {
    let chain = Chain::of(env, &session.path)?;
    let has_ends = chain.current().cwd.is_some()
        && chain.rollouts.iter().all(|rollout| rollouts::is_plain(&rollout.path));
    let row = if has_ends {
        from_ends(session, &chain)?
    } else {
        Row::of_loaded(&read::load(env, session)?, session)?
    };
    let (header, kind) = (chain.current(), kind(chain.current()));
    // Older releases name a sub-agent's parent only as the thread that it was forked from.
    let parent = header.parent_thread_id.clone().text().or(header.forked_from_id.clone().text());
    let parent = parent.filter(|_| kind == RunKind::Subagent).and_then(|id| id.parse().ok());
    Ok(Row { kind, parent, ..row })
}

fn kind(header: &Header) -> RunKind {
    match &header.source {
        Shape::Object(source) if source.subagent.or(source.internal).is_some() => RunKind::Subagent,
        Shape::Text(source) if source == "exec" || source == "mcp" => RunKind::Headless,
        _ => RunKind::Interactive,
    }
}

/// The record on a line, if it is part of the history and may be of use to a list.
fn record(line: &str, rollout: &Rollout) -> serde_json::Result<Option<Record>> {
    let is_of_use = lines::kinds_in(line).is_none_or(|(kind, subtype, rest)| match (kind, subtype) {
        ("response_item", "message") => {
            !rest.contains("\"role\":\"assistant\"") && !rest.contains("\"role\":\"developer\"")
        }
        ("event_msg", "item_completed") => rest.contains("\"UserMessage\""),
        ("event_msg", _) => {
            matches!(subtype, "user_message" | "task_started" | "thread_rolled_back" | "thread_name_updated")
        }
        _ => kind == "turn_context",
    });
    let parsed = if is_of_use { lines::parse(line, &mut Default::default())? } else { None };
    Ok(parsed.filter(|(stamp, _)| rollout.has(stamp.ordinal)).map(|(_, record)| record))
}

fn prompt(record: &Record) -> Option<String> {
    let (message, mark) = match record {
        Record::Item { item: Said::User(message), mark, .. } => (message, mark),
        Record::Shown(message) => (message, &None),
        _ => return None,
    };
    peek::listed_prompt(&message.typed, mark.as_ref())
}

/// The goal that the record reminds the model of. It is the first prompt of a thread that has no earlier one.
fn goal(record: &Record) -> Option<String> {
    let Record::Item { item: Said::User(message), .. } = record else { return None };
    message.goal.clone()
}

/// The last name that the rollout logs. Codex did so, wherever the name was set, before it paginated its history.
fn logged_title(rollout: &Rollout) -> Result<Option<String>> {
    if rollout.header.history_mode.as_deref() == Some("paginated") {
        return Ok(None);
    }
    let name = |payload: &str| {
        #[derive(serde::Deserialize)]
        struct Named {
            thread_name: Option<String>,
        }
        serde_json::from_str(payload).map(|named: Named| named.thread_name)
    };
    peek::last_record(&files::open(&rollout.path)?, "{\"type\":\"thread_name_updated\"", name)
        .at("read", &rollout.path)
}

fn from_ends(session: &Locator, chain: &Chain) -> Result<Row> {
    let (mut first, mut last, mut title, mut cwd, mut updated) = (None, None, None, None, None);
    let (mut rolled_back, mut is_done, mut shown) = (0usize, false, None);
    for rollout in &chain.rollouts {
        let visit = |line: &str| {
            first =
                first.take().or(record(line, rollout)?.and_then(|record| prompt(&record).or(goal(&record))));
            peek::stop_if(first.is_some())
        };
        peek::forwards(files::open(&rollout.path)?, visit).at("read", &rollout.path)?;
    }
    for rollout in chain.rollouts.iter().rev() {
        let visit = |line: &str| {
            if updated.is_none() {
                updated = serde_json::from_str::<Head>(line)?.timestamp.0;
            }
            match record(line, rollout)? {
                Some(Record::Context { cwd: found, .. }) => cwd = cwd.take().or(found),
                Some(Record::Title(found)) => title = title.take().or(Some(found)),
                Some(Record::RolledBack(turns)) => rolled_back = rolled_back.saturating_add(turns),
                // A turn's context comes between its start and its prompt.
                Some(Record::TurnStarted) => is_done = last.is_some() || shown.is_some(),
                Some(record @ Record::Shown(_)) if last.is_none() && rolled_back == 0 => {
                    shown = shown.take().or(prompt(&record));
                }
                Some(Record::Shown(_)) => {}
                Some(record) => match prompt(&record) {
                    Some(_) if last.is_some() => is_done = true,
                    Some(_) if rolled_back > 0 => rolled_back -= 1,
                    found => last = last.take().or(found),
                },
                None => {}
            }
            peek::stop_if(is_done)
        };
        peek::backwards(&files::open(&rollout.path)?, visit).at("read", &rollout.path)?;
        if is_done {
            break;
        }
    }
    let own = chain.first_own();
    let mut title = session.title.clone().or(title);
    if let (None, Some(rollout)) = (&title, chain.rollouts.last()) {
        title = logged_title(rollout)?;
    }
    let title = title.or(own.segue_title.clone());
    let row = Row::new(ID, session, title.as_deref(), first.as_deref(), shown.or(last).as_deref());
    Ok(Row {
        workspace: cwd.or(chain.current().cwd.clone()),
        updated: updated.unwrap_or(row.updated),
        former_workspaces: chain.rollouts.iter().filter_map(|rollout| rollout.header.cwd.clone()).collect(),
        origin: chain.origin().cloned(),
        ..row
    })
}
