//! The sizes that segue promises to handle, and a tenth of each.

use std::fs;
use std::io::Write;

use anyhow::{Result, ensure};
use serde_json::json;

use super::corpus::{self, FORMATS, Format, Growing, QUESTION, RARE_WORD, Session, TITLE_WORD};
use super::home::{Figure, Home, Start};
use super::table::Table;
use super::{Bench, Group, printing};
use crate::project;

const GIGABYTE: usize = 1_000_000_000;

pub fn measure(bench: &Bench) -> Result<Table> {
    let mut table = Table::new("At the limits", vec!["A tenth".into(), "The whole".into()]);
    if bench.wants(Group::Limits) {
        large_sessions(bench, &mut table);
    }
    if bench.wants(Group::Limits) || bench.wants(Group::Search) {
        many_sessions(bench, &mut table)?;
    }
    Ok(table)
}

fn sizes(bench: &Bench, whole: usize) -> [usize; 2] {
    [whole / 10, whole].map(|size| size / bench.shrink)
}

fn large_sessions(bench: &Bench, table: &mut Table) {
    let [claude, codex, pi] = FORMATS;
    for (gigabytes, from, to) in [(1, claude, codex), (1, codex, claude), (1, pi, claude), (4, claude, codex)]
    {
        let operation = format!("convert {gigabytes} GB, {} → {}", from.agent, to.agent);
        table.add(&operation, "segue", &sizes(bench, gigabytes * GIGABYTE), |size| {
            let figure = convert(bench, from, to, *size, |_| Ok(()))?;
            ensure!(
                figure.peak_bytes <= (gigabytes * GIGABYTE) as u64,
                "it took {} bytes",
                figure.peak_bytes
            );
            Ok(figure)
        });
    }
    for (from, to) in [(claude, codex), (codex, claude), (pi, claude)] {
        let operation = format!("then one more turn, {} → {}", from.agent, to.agent);
        table.add(&operation, "segue", &sizes(bench, GIGABYTE), |size| one_more_turn(bench, from, to, *size));
    }
    table.add("convert a line of 64 MB", "segue", &sizes(bench, 64_000_000), |size| {
        convert(bench, claude, codex, 0, |session| {
            let message = json!({"role": "user", "content": "a log ".repeat(size / 6)});
            let record = json!({"type": "user", "uuid": "long", "parentUuid": null, "message": message});
            writeln!(fs::OpenOptions::new().append(true).open(&session.path)?, "{record}")
        })
    });
}

/// A hand-off after the first, each time with a new turn.
fn one_more_turn(bench: &Bench, from: Format, to: Format, size: usize) -> Result<Figure> {
    let folder = bench.scratch.join("large");
    let mut session = Growing::new(&bench.filler, &folder, from, 0)?;
    session.grow_to(size)?;
    let (home, argv) = (
        Home::of(folder),
        [bench.segue.as_str(), "convert", &session.name(), "--to", to.agent].map(String::from),
    );
    project::stdout(home.command(&bench.segue).args(&argv[1..]))?;
    let figure =
        home.time_each(bench.effort, |_| session.add_turn("more").map(|()| (printing(""), argv.to_vec())));
    fs::remove_dir_all(&home.path)?;
    figure
}

fn many_sessions(bench: &Bench, table: &mut Table) -> Result<()> {
    let history = |count: &usize| {
        let home = bench.scratch.join(format!("many-{count}"));
        corpus::history(&bench.filler, &home, *count, 0).map(|_| Home::of(home))
    };
    let homes = sizes(bench, 20_000).iter().map(history).collect::<Result<Vec<_>>>()?;
    let segue = bench.segue.as_str();
    for (operation, start, argv) in [
        ("list 20,000 sessions, no cache", Start::Cold, &[segue, "list"][..]),
        ("list them, cached", Start::Warm, &[segue, "list"]),
        ("index and search them", Start::Cold, &[segue, "search", RARE_WORD]),
        ("search them again", Start::Warm, &[segue, "search", RARE_WORD]),
        ("ask them a question of ten words", Start::Warm, &[segue, "search", QUESTION]),
    ] {
        table.add(operation, "segue", &homes, |home| {
            home.time(bench.effort, start, &printing(TITLE_WORD), argv)
        });
    }
    for (program, argv) in bench.other_indexes(RARE_WORD) {
        for (operation, start) in [("index and search them", Start::Cold), ("search them again", Start::Warm)]
        {
            table.add(operation, program, &homes, |home| {
                home.time(bench.effort, start, &printing(TITLE_WORD), &argv)
            });
        }
    }
    Ok(())
}

/// Each input is removed once it is timed, as together they would fill a small disk.
fn convert(
    bench: &Bench,
    from: Format,
    to: Format,
    size: usize,
    finish: impl Fn(&Session) -> std::io::Result<()>,
) -> Result<Figure> {
    let path = bench.scratch.join("large");
    let session = corpus::session(&bench.filler, &path, from, 0, size)?;
    finish(&session)?;
    let argv = [bench.segue.as_str(), "convert", &session.id, "--to", to.agent];
    let figure = Home::of(path.clone()).time(bench.effort, Start::Cold, &printing(""), &argv);
    fs::remove_dir_all(path)?;
    figure
}
