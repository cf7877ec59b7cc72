//! What a search costs after one more turn in a large session.

use std::fs;

use super::corpus::{FORMATS, Growing};
use super::home::Home;
use super::table::{Table, megabytes};
use super::{Bench, Group, printing};
use crate::project;

/// Starts the prompt of each turn that is added.
const NEW_WORD: &str = "wombat";

pub fn measure(bench: &Bench) -> Table {
    let sizes = [50_000_000, 500_000_000].map(|size| size / bench.shrink);
    let mut table = Table::new("After one more turn", sizes.map(megabytes).into());
    for format in FORMATS.into_iter().filter(|_| bench.wants(Group::Growth)) {
        table.add(&format!("search, one {} session", format.agent), "segue", &sizes, |size| {
            let path = bench.scratch.join("growing");
            let mut session = Growing::new(&bench.filler, &path, format, 0)?;
            session.grow_to(*size)?;
            session.add_turn(NEW_WORD)?;
            let home = Home::of(path);
            project::stdout(home.command(&bench.segue).args(["search", NEW_WORD]))?;
            // Only the turn that was just added has this word, so a stale index fails the run.
            let figure = home.time_each(bench.effort, |run| {
                let word = format!("{NEW_WORD}{run}x");
                session.add_turn(&word)?;
                Ok((printing(&word), vec![bench.segue.to_string(), "search".into(), word]))
            });
            fs::remove_dir_all(&home.path)?;
            figure
        });
    }
    table
}
