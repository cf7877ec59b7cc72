//! `segue show --find`: a session opened at the passage that answers a query.

use std::collections::BTreeMap;

use anyhow::ensure;
use render::{Document, Layout, Line, Tone};
use search::{Match, Matches, Query};
use segue::core::Turn;
use segue::core::text::{one_line, shell_word};
use segue::{Filter, Segue, Session};

use crate::{output, pager};

/// Starts the line above each match. No line of session text starts so, as each has a margin.
const MARK: &str = ">> match";

/// The session's matches. It is an error if there is none.
pub fn find(segue: &Segue, session: &Session, text: &str) -> anyhow::Result<Matches> {
    let (catalog, index) = search::open(segue);
    let row = session.peek()?;
    ensure!(
        catalog.sessions().any(|each| each.row.path == row.path),
        "--find searches only sessions in an agent's store, and {} is in none; leave --find out",
        row.path
    );
    let query = Query {
        filter: Filter { all: row.kind == segue::core::agent::RunKind::Subagent, ..Filter::default() },
        ..Query::new(text)
    };
    super::search::find(&index, &catalog, &query)?;
    let matches = index.matches_in(&catalog, &query, &row)?;
    let text = one_line(text, 100);
    ensure!(
        !matches.all.is_empty(),
        "no turn of {} matches {}; try other words",
        row.session,
        shell_word(&text)
    );
    Ok(matches)
}

/// Shows the turns that match in full, each match under a mark. A terminal also gets the other turns, folded,
/// and its pager opens at the best match.
pub fn show<'a>(
    segue: &Segue,
    document: &Document<'_>,
    turns: impl Iterator<Item = Turn<'a>>,
    layout: &Layout,
    matches: &Matches,
) -> anyhow::Result<()> {
    let (turns, unfolded): (Vec<_>, _) = (turns.collect(), Layout { fold: None, ..layout.clone() });
    let (mut marked, mut count, mut best) = (BTreeMap::new(), 0, 1);
    for turn in &turns {
        let here: Vec<_> =
            matches.all.iter().enumerate().filter(|(_, found)| found.turn == turn.number).collect();
        if here.is_empty() {
            continue;
        }
        let mut lines = document.lines_of(*turn, &unfolded);
        let texts: Vec<_> = lines.iter().map(Line::text).collect();
        let mut places: Vec<_> =
            here.into_iter().map(|(index, found)| (found.line_in(&texts), index)).collect();
        places.sort_unstable();
        for (inserted, (line, index)) in places.into_iter().enumerate() {
            count += 1;
            if index == matches.best {
                best = count;
            }
            let label = format!(
                "{MARK} {count} of {}{}",
                matches.all.len(),
                if index == matches.best { ", the best" } else { "" }
            );
            lines.insert(line.unwrap_or(1) + inserted, mark(label, &matches.all[index], line.is_some()));
        }
        marked.insert(turn.number, lines);
    }
    let is_terminal = output::width().is_some();
    pager::page_from(segue.env(), &format!("{best}/^{MARK}"), |out| {
        for turn in turns {
            let folded = || is_terminal.then(|| document.lines_of(turn, layout));
            if let Some(lines) = marked.remove(&turn.number).or_else(folded) {
                lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
                writeln!(out)?;
            }
        }
        Ok(())
    })?;
    Ok(())
}

/// A match that is not among the turn's lines, such as a sub-agent's, is quoted in its mark.
fn mark(label: String, found: &Match, is_shown: bool) -> Line {
    let what = if is_shown { found.words().join(", ") } else { format!("{}: {}", found.role, found.excerpt) };
    Line::of(Tone::Warning, format!("{label}: {what}"))
}
