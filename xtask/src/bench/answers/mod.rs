//! How often a search puts the right session first, on real histories, beside BM25 and fast-resume.

mod bm25;
pub mod subjects;

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::bm25::Bm25;
use super::home::{Home, Start};
use super::stopwatch::median;
use super::table::Table;
use super::{Bench, printing};
use crate::{markdown, project};

/// One line of a file of questions.
#[derive(Debug, Serialize, Deserialize)]
struct Question {
    /// The HOME whose sessions are searched. It is only read.
    home: Utf8PathBuf,
    question: String,
    /// The ids of the sessions that are right.
    sessions: Vec<String>,
}

impl Question {
    /// A third of the questions, chosen by their text, are kept out of any tuning.
    fn is_held_out(&self) -> bool {
        crc32fast::hash(self.question.as_bytes()).is_multiple_of(3)
    }
}

/// A real history, seen through links from a scratch HOME that takes whatever the programs write.
struct History {
    home: Home,
    label: String,
    ids: HashSet<String>,
    bm25: Bm25,
}

impl History {
    fn new(bench: &Bench, number: usize, real: &Utf8Path) -> Result<Self> {
        let path = bench.scratch.join(format!("real-{number}"));
        fs::create_dir(&path)?;
        let real = real.canonicalize_utf8().with_context(|| format!("cannot find the HOME {real}"))?;
        for entry in project::entries(&real) {
            std::os::unix::fs::symlink(&entry, path.join(entry.file_name().unwrap_or_default()))?;
        }
        let home = Home::of(path);
        let json = |arguments: &[&str]| {
            let printed = project::stdout(home.command(&bench.segue).args(arguments).arg("--json"))?;
            anyhow::Ok(serde_json::from_str::<Value>(&printed)?)
        };
        let (ids, mut bm25) = (ids_in(&json(&["list", "--all"])?), Bm25::default());
        for id in &ids {
            // A session with no conversation cannot be shown, and has nothing to find.
            let shown = json(&["show", id]).unwrap_or_default();
            let entries = items(&shown["turns"]).flat_map(|turn| items(&turn["entries"]));
            let said = entries.filter(|entry| entry["role"] == "user" || entry["role"] == "assistant");
            bm25.add(id, said.filter_map(|entry| entry["text"].as_str()));
        }
        Ok(Self { home, label: format!("{} sessions", ids.len()), ids: ids.into_iter().collect(), bm25 })
    }

    /// The first five sessions that a program finds, and how long it took.
    fn ask(&self, program: &Program<'_>, question: &str) -> Result<(Vec<String>, Duration)> {
        let mut command = self.home.command(program.path);
        // Two releases of segue that shared a cache would each remove the other's index.
        command.env("XDG_CACHE_HOME", self.home.own().join(program.name));
        command.args(program.search).args(program.every_session).args(["--json", "--", question]);
        let start = Instant::now();
        let (output, time) = (command.output()?, start.elapsed());
        let stderr = String::from_utf8_lossy(&output.stderr);
        let answer: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| format!("{} failed: {stderr}", program.name))?;
        Ok((ids_in(answer.get("sessions").unwrap_or(&answer)).into_iter().take(5).collect(), time))
    }
}

struct Program<'a> {
    name: &'a str,
    path: &'a Utf8Path,
    search: &'a [&'a str],
    /// Makes it rank the same sessions as the others, and give as many as segue does.
    every_session: &'a [&'a str],
}

/// Where each program put the right session for one question, from 0; `None` if not among the first five.
struct Outcome {
    ranks: Vec<Option<usize>>,
    times: Vec<Duration>,
    is_held_out: bool,
}

/// Returns the table of how often each program is right, as Markdown, and the table of first searches.
pub(super) fn measure(bench: &Bench, files: &[Utf8PathBuf]) -> Result<(String, Table)> {
    let segue = |name, path| Program { name, path, search: &["search"], every_session: &["--all"] };
    let fast_resume =
        |path| Program { name: "fast-resume", path, search: &[], every_session: &["--limit", "20"] };
    let mut programs = vec![segue("segue", &bench.segue)];
    programs.extend(bench.earlier.as_deref().map(|path| segue("earlier segue", path)));
    programs.extend(bench.fast_resume.as_deref().map(fast_resume));

    let (mut histories, mut rows) = (BTreeMap::new(), Vec::new());
    for file in files {
        let (questions, mut outcomes) = (read(file)?, Vec::new());
        for question in &questions {
            if !histories.contains_key(&question.home) {
                histories
                    .insert(question.home.clone(), History::new(bench, histories.len(), &question.home)?);
            }
            let history = &histories[&question.home];
            if question.sessions.iter().any(|id| history.ids.contains(id)) {
                outcomes.push(outcome(history, &programs, question)?);
            }
        }
        ensure!(!outcomes.is_empty(), "no question in {file} is about a session in its HOME");
        rows.extend(summary(file.file_stem().unwrap_or_default(), &programs, &outcomes));
    }

    let largest = histories.into_values().max_by_key(|history| history.ids.len());
    let mut table =
        Table::new("The largest real history", largest.iter().map(|it| it.label.clone()).collect());
    for (number, program) in programs.iter().enumerate().filter(|_| largest.is_some()) {
        let argv = [&[program.path.as_str()], program.search, &["--json", "test"]].concat();
        let operation = if number == 0 { "first search, which builds the index" } else { "" };
        table.add(operation, program.name, largest.as_slice(), |history| {
            history.home.time(bench.effort, Start::Cold, &printing("\"id\""), &argv)
        });
    }
    let head = [
        "Questions",
        "Program",
        "First",
        "In the first five",
        "First, held out",
        "In five, held out",
        "Median time",
    ];
    let answers = match rows.is_empty() {
        true => String::new(),
        false => format!("{}\n", markdown::table(head.map(String::from).into(), rows)),
    };
    Ok((answers, table))
}

fn read(file: &Utf8Path) -> Result<Vec<Question>> {
    let text = fs::read_to_string(file).with_context(|| format!("cannot read {file}"))?;
    let lines =
        (1..).zip(text.trim_start_matches('\u{feff}').lines()).filter(|(_, line)| !line.trim().is_empty());
    let parse = |(number, line)| {
        serde_json::from_str(line)
            .with_context(|| format!("{file}:{number} needs `home`, `question` and `sessions`"))
    };
    lines.map(parse).collect()
}

/// Asks each program in turn, so that all meet the same load, and then BM25.
fn outcome(history: &History, programs: &[Program<'_>], question: &Question) -> Result<Outcome> {
    let asked = programs.iter().map(|program| history.ask(program, &question.question));
    let (mut answers, times): (Vec<_>, Vec<_>) = asked.collect::<Result<_>>()?;
    answers.push(history.bm25.best(&question.question, 5));
    let rank = |ids: &Vec<String>| ids.iter().position(|id| question.sessions.contains(id));
    Ok(Outcome { ranks: answers.iter().map(rank).collect(), times, is_held_out: question.is_held_out() })
}

/// A row for each program.
fn summary(set: &str, programs: &[Program<'_>], outcomes: &[Outcome]) -> Vec<Vec<String>> {
    let held_out = outcomes.iter().filter(|outcome| outcome.is_held_out).count();
    let row = |(number, name): (usize, &str)| {
        let share = |only_held_out: bool, within: usize| {
            let asked = outcomes.iter().filter(|outcome| outcome.is_held_out || !only_held_out);
            let right =
                asked.clone().filter(|outcome| outcome.ranks[number].is_some_and(|rank| rank < within));
            format!("{:.0}%", 100.0 * right.count() as f64 / asked.count().max(1) as f64)
        };
        let times: Option<Vec<_>> =
            outcomes.iter().map(|outcome| outcome.times.get(number).copied()).collect();
        vec![
            if number == 0 {
                format!("{set}: {}, {held_out} held out", outcomes.len())
            } else {
                String::new()
            },
            name.into(),
            share(false, 1),
            share(false, 5),
            share(true, 1),
            share(true, 5),
            times.map(|times| format!("{:.1} ms", median(times).as_secs_f64() * 1000.0)).unwrap_or_default(),
        ]
    };
    programs.iter().map(|program| program.name).chain(["BM25"]).enumerate().map(row).collect()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn ids_in(rows: &Value) -> Vec<String> {
    items(rows).filter_map(|row| row["id"].as_str().map(String::from)).collect()
}
