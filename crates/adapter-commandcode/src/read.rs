//! From a transcript's tree to what Command Code sends on resume.

use session_core::agent::Locator;
use session_core::read::tree::{Key, Tree};
use session_core::read::{At, History, files, jsonl};
use session_core::{Cursor, Loss, Meta, Note, NoteKind, Part, Report, Result, SessionRef};

use crate::records::Line;
use crate::store::About;
use crate::{ID, tools};

pub fn translate(session: &Locator) -> Result<(History, Meta)> {
    let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
    let parse = |line: &str, _: &mut Report| serde_json::from_str::<Line>(line).map(Some);
    let records = jsonl::read(files::open(&session.path)?, &session.path, &mut history.report, parse)?;
    let (About { title, git_branch, .. }, length) = (About::of(session), records.length);
    let (mut meta, mut tree) = (Meta { title, git_branch, ..Meta::default() }, Tree::default());
    let mut lines = Vec::<(u64, Line)>::new();
    for (position, mut line) in records {
        if line.r#type == "session" {
            (meta.workspace, meta.origin) = (line.cwd, line.segue.origin);
            continue;
        }
        let parent = if line.r#type.is_empty() {
            lines.last().map(|(_, last)| &last.id)
        } else {
            line.parent_id.as_ref()
        };
        tree.push(Key::of(&line.id), parent.map(|id| Key::of(id)));
        meta.title = line.name.take().filter(|_| line.r#type == "session_info").or(meta.title);
        lines.push((position, line));
    }
    let Some((_, leaf)) = lines.last() else { return Ok((history, meta)) };
    // An older transcript takes no append: Command Code rewrites it when it opens it.
    meta.cursor =
        (!leaf.r#type.is_empty()).then(|| Cursor { length, leaf: Some(leaf.id.clone()), sequence: None });

    let mut branch = tree.branch(lines.len() - 1, &mut history.report);
    let on_branch = tree.membership(&branch);
    let seen = lines
        .iter()
        .enumerate()
        .filter(|(index, (_, line))| line.segue.receipt.is_some() && !tree.was_bypassed(*index, &on_branch));
    seen.flat_map(|(_, (_, line))| &line.segue.receipt).for_each(|receipt| history.receive(receipt));

    // The last summary goes before the entries that it keeps, and all before it is hidden.
    let mut summary = None;
    if let Some(at) = branch.iter().rposition(|index| lines[*index].1.r#type == "compaction") {
        let first_kept = lines[branch[at]].1.first_kept_entry_id.as_ref();
        let start =
            branch[..at].iter().position(|index| Some(&lines[*index].1.id) == first_kept).unwrap_or(at);
        summary = Some(branch[at]);
        branch[start..=at].rotate_right(1);
    }
    for index in branch {
        let (position, line) = std::mem::take(&mut lines[index]);
        if summary.take_if(|summary| *summary == index).is_some() {
            history.hide_all();
        } else if summary.is_none() && line.r#type == "compaction" {
            continue;
        }
        add(&mut history, position, line);
    }
    Ok((history, meta))
}

fn add(history: &mut History, position: u64, mut line: Line) {
    let at = At::key(&line.id).with(line.timestamp.0, position, line.segue.entry.take());
    let mut message = line.take_message();
    let flags = message.meta.take().unwrap_or_default();
    let is_typed =
        !flags.is_meta && !flags.is_automated && flags.source.is_none_or(|source| source == "user");
    let kind = match line.r#type.as_str() {
        "message" | "" if message.role == "assistant" => {
            return history.reply(at, message.into_reply(line.model));
        }
        "message" | "" if flags.is_summary => Some(NoteKind::Summary),
        "message" | "" => (!is_typed).then_some(NoteKind::Context),
        "custom_message" => {
            Some(if line.display == Some(true) { NoteKind::Report } else { NoteKind::Context })
        }
        "compaction" => return history.note(at, Note::new(NoteKind::Summary, line.summary)),
        "branch_summary" => return history.note(at, Note::new(NoteKind::Report, line.summary)),
        "session_info" | "model_change" | "effort_change" | "label" | "custom" => return,
        unknown => return history.report.note(Loss::UnknownRecord, unknown),
    };
    let (results, mut parts) = message.into_results_and_parts();
    for (id, mut outcome) in results {
        outcome.failed |= line.segue.failed.contains(&id);
        history.answer(&id, outcome).into_iter().for_each(tools::find_exit_code);
    }
    let is_reminder =
        |part: &Part| part.as_text().is_some_and(|text| text.trim_start().starts_with("<system-reminder>"));
    parts.retain(|part| at.mark.is_some() || !is_reminder(part));
    match kind {
        Some(kind) => history.note(at, Note { kind, parts }),
        None => history.prompt(at, parts),
    }
}
