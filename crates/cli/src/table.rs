//! Sessions as a table.

use std::collections::HashMap;
use std::fmt::Write;

use render::{keep_end, keep_start};
use segue::core::agent::Row;
use segue::core::text::age;
use segue::{Env, HostName};
use unicode_width::UnicodeWidthStr;

use crate::output::{self, DIM, short_path};

const SHORTEST_ID: usize = 8;
const WIDEST_WORKSPACE: usize = 32;
/// A longer cell pushes the rest of its own line aside, and does not pad every other.
const WIDEST_COLUMN: usize = 200;

/// A header and a line for each row. On a terminal, ids are cut to a prefix that tells them apart, and
/// lines to its width.
pub fn sessions(env: &Env, rows: &[&Row]) -> String {
    sessions_on(env, rows, |_| None)
}

/// The same, where the row of each index may be on another machine. Its id then ends in `@HOST`.
pub fn sessions_on<'a>(env: &Env, rows: &[&Row], host_of: impl Fn(usize) -> Option<&'a HostName>) -> String {
    let width = output::width();
    let mut ids: Vec<_> = rows.iter().map(|row| row.session.id.as_str()).collect();
    ids.sort_unstable();
    ids.dedup();
    let now = env.now();
    let mut workspaces = HashMap::new();
    let cells = rows.iter().enumerate().map(|(index, row)| {
        let id = row.session.id.as_str();
        let workspace =
            workspaces.entry(row.workspace.as_ref().map(|path| path.as_str())).or_insert_with(|| {
                let short = row.workspace.as_deref().map(|path| short_path(env, path)).unwrap_or_default();
                keep_end(&short, width.map_or(usize::MAX, |width| WIDEST_WORKSPACE.min(width / 4)))
            });
        [
            width.map_or(id, |_| unique_prefix(id, &ids)).to_owned()
                + &host_of(index).map(|host| format!("@{host}")).unwrap_or_default(),
            row.session.agent.to_string(),
            age(row.updated, now),
            workspace.clone(),
            row.title.clone(),
        ]
    });
    let lines: Vec<_> = [["ID", "AGENT", "UPDATED", "WORKSPACE", "TITLE"].map(String::from)]
        .into_iter()
        .chain(cells)
        .collect();
    let widest = |column: usize| lines.iter().map(|cells| cells[column].width()).max().unwrap_or(0);
    let widths = [0, 1, 2, 3].map(|column| widest(column).min(WIDEST_COLUMN) + 2);
    let title_width = width.map_or(usize::MAX, |width| width.saturating_sub(widths.iter().sum()).max(12));

    let mut table = String::new();
    for (index, [cells @ .., title]) in lines.iter().enumerate() {
        let style = if index == 0 { DIM } else { anstyle::Style::new() };
        write!(table, "{style}").ok();
        for (cell, width) in cells.iter().zip(widths) {
            write!(table, "{cell}{:1$}", "", width.saturating_sub(cell.width()).max(2)).ok();
        }
        writeln!(table, "{}{style:#}", keep_start(title, title_width)).ok();
    }
    table
}

/// Ids that begin with a time share a long start, so some characters beyond what is shown here are kept too.
fn unique_prefix<'a>(id: &'a str, sorted: &[&str]) -> &'a str {
    let at = sorted.partition_point(|other| *other < id);
    let neighbours =
        sorted[at.saturating_sub(1)..sorted.len().min(at + 2)].iter().filter(|other| **other != id);
    let shared =
        neighbours.map(|other| id.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count()).max();
    let is_timed = id.as_bytes().get(14) == Some(&b'7') || id.contains('_');
    &id[..shared.map_or(0, |shared| shared + 1).max(if is_timed { 13 } else { SHORTEST_ID }).min(id.len())]
}
