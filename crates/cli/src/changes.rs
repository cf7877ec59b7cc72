//! Changes to agents' set-up, for people.

use std::fmt::Write;
use std::process::ExitCode;

use anstyle::AnsiColor;
use segue::Segue;
use segue::core::config::Scope;
use segue::core::text::{one_line, printable};
use setup::{Change, Kind, Proposal, Status};

use crate::output::{self, BOLD, DIM, YELLOW, short_path};

/// The changes under a heading for each pair of agents. With `previews`, what is added to settings shows too.
pub fn describe(segue: &Segue, changes: &[Change], previews: bool) -> String {
    let mut changes: Vec<_> = changes.iter().collect();
    changes.sort_by_key(|change| (change.agent, change.from));
    let width = changes.iter().map(|change| label(change).chars().count()).max().unwrap_or(0);
    let mut text = String::new();
    for group in changes.chunk_by(|a, b| (a.agent, a.from) == (b.agent, b.from)) {
        let from = group[0].from.map(|from| format!("{} → ", segue.name_of(from))).unwrap_or_default();
        writeln!(text, "{BOLD}{from}{}{BOLD:#}", segue.name_of(group[0].agent)).ok();
        for change in group {
            let style = match change.status {
                Status::Add | Status::Replace => AnsiColor::Green.on_default(),
                Status::Remove | Status::Keep | Status::Skip => YELLOW,
                Status::Unchanged | Status::Shared => DIM,
            };
            let (status, label, path) = (change.status, label(change), short_path(segue.env(), &change.path));
            writeln!(text, "  {style}{status:<10}{style:#}{}", format!("{label:<width$}  {path}").trim_end())
                .ok();
            for line in printable(&change.preview).lines().filter(|line| previews && !line.is_empty()) {
                writeln!(text, "{:12}{DIM}{line}{DIM:#}", "").ok();
            }
            for note in &change.notes {
                writeln!(text, "{:12}{YELLOW}{}{YELLOW:#}", "", printable(note).replace('\n', " ")).ok();
            }
        }
    }
    text
}

fn label(change: &Change) -> String {
    let name = if change.kind == Kind::Instructions {
        String::new()
    } else {
        format!(" {}", one_line(&change.name, 60))
    };
    format!("{}{name}{}", change.kind, if change.scope == Scope::Project { " (project)" } else { "" })
}

/// Reports what was left alone, which makes the command fail although the rest was done.
pub fn finish(proposal: &Proposal, json: bool, dry_run: bool) -> anyhow::Result<ExitCode> {
    if json {
        let mut value = serde_json::to_value(proposal)?;
        value["dry_run"] = dry_run.into();
        output::json(&value)?;
    } else if dry_run {
        output::note("Dry run: nothing was written.");
    }
    Ok(report(&proposal.problems))
}

pub fn report(problems: &[segue::core::Error]) -> ExitCode {
    problems.iter().for_each(|problem| output::error(&anyhow::anyhow!("{problem}")));
    if problems.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
