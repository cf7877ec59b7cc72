//! What a hand-off costs when it is not the first, and what people wait for: real sessions, and the real agents.

use std::fs;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;

use super::corpus::{self, FORMATS, Growing};
use super::home::{Figure, Home, Start};
use super::table::{Table, megabytes};
use super::{Bench, Group, printing};
use crate::project;

/// A hand-off to Codex, and the ones after it.
pub fn measure(bench: &Bench) -> Result<Table> {
    let sizes = [10_000_000, 100_000_000].map(|size| size / bench.shrink);
    let mut table = Table::new("Handing over again", sizes.map(megabytes).into());
    if !bench.wants(Group::Again) {
        return Ok(table);
    }
    // `resume` ends by becoming the agent, which is here a program that does nothing.
    let programs = bench.scratch.join("programs");
    fs::create_dir_all(&programs)?;
    std::os::unix::fs::symlink("/bin/true", programs.join("codex"))?;
    let path = format!("PATH={programs}");
    let convert = [bench.segue.as_str(), "convert", "claude", "--to", "codex"];
    let resume = ["env", &path, bench.segue.as_str(), "resume", "claude", "--in", "codex"];
    let rows: [(&str, &[&str], Start, bool); 4] = [
        ("convert claude → codex, the first time", &convert, Start::Cold, false),
        ("convert, with nothing new", &convert, Start::Warm, false),
        ("resume, with nothing new", &resume, Start::Warm, false),
        ("convert, after one more turn", &convert, Start::Warm, true),
    ];
    for (name, argv, start, grows) in rows {
        table.add(name, "segue", &sizes, |size| {
            let folder = bench.scratch.join("again");
            let mut session = Growing::new(&bench.filler, &folder, FORMATS[0], 0)?;
            session.grow_to(*size)?;
            let home = Home::of(folder);
            project::stdout(home.command(&bench.segue).args(&convert[1..]))?;
            let figure = home.time_each(bench.effort, |_| {
                match start {
                    Start::Cold => home.clean()?,
                    Start::Warm if grows => session.add_turn("more")?,
                    Start::Warm => {}
                }
                Ok((printing(""), argv.iter().map(ToString::to_string).collect()))
            });
            fs::remove_dir_all(&home.path)?;
            figure
        });
    }
    Ok(table)
}

/// A first hand-off of the Claude Code sessions at the quartiles, by size, of the history in `real`.
pub fn measure_real(bench: &Bench, real: Option<&Utf8Path>) -> Result<Table> {
    let Some(real) = real.filter(|_| bench.wants(Group::Real)) else { return Ok(Table::new("", Vec::new())) };
    let projects = project::entries(&real.join(".claude/projects"));
    let files = projects.iter().flat_map(|folder| project::entries(folder));
    let mut files: Vec<_> =
        files.filter_map(|path| Some((path.metadata().ok()?.len() as usize, path))).collect();
    files.sort();
    let sample = |quarter: usize| -> Result<(Home, String, usize)> {
        let (size, file) = files.get(files.len() * quarter / 4).context("it has no Claude Code session")?;
        let (home, id) =
            (bench.scratch.join(format!("quartile-{quarter}")), file.file_stem().unwrap_or_default());
        // A folder that is there already could have links into a real home, which must not be written to.
        fs::create_dir(&home)?;
        project::write(&home.join(format!(".claude/projects/p/{id}.jsonl")), &fs::read_to_string(file)?)?;
        Ok((Home::of(home), id.into(), *size))
    };
    let samples = [sample(1)?, sample(2)?, sample(3)?];
    let mut table = Table::new("Real sessions", samples.iter().map(|(.., size)| megabytes(*size)).collect());
    table.add("convert claude → codex", "segue", &samples, |(home, id, _)| {
        let argv = [bench.segue.as_str(), "convert", id, "--to", "codex", "--cwd", "."];
        home.time(bench.effort, Start::Cold, &printing(""), &argv)
    });
    if let Some(peer) = &bench.peer {
        table.add("", "txcript", &samples, |(home, id, _)| {
            home.time(
                bench.effort,
                Start::Cold,
                &printing("-"),
                &[peer.as_str(), "convert", id, "claude_code", "codex"],
            )
        });
    }
    Ok(table)
}

/// From `segue resume` to the moment the real agent starts, which here only prints its version.
pub fn measure_agents(bench: &Bench) -> Table {
    let sizes = [1_000_000, 10_000_000].map(|size| size / bench.shrink);
    let mut table = Table::new("With the real agent", sizes.map(megabytes).into());
    let installed = ["codex", "opencode"].into_iter().filter(|agent| project::find_program(agent).is_some());
    for agent in installed.filter(|_| bench.wants(Group::Agents)) {
        table.add(&format!("resume claude --in {agent}"), "segue", &sizes, |size| {
            first_resume(bench, agent, *size)
        });
    }
    table
}

fn first_resume(bench: &Bench, agent: &str, size: usize) -> Result<Figure> {
    let folder: Utf8PathBuf = bench.scratch.join("with-agent");
    corpus::session(&bench.filler, &folder, FORMATS[0], 0, size)?;
    let (home, path) = (Home::of(folder), format!("PATH={}", std::env::var("PATH")?));
    let start = ["env", &path, bench.segue.as_str()];
    // The agent sets its own databases up the first time.
    let warm_up = ["convert", "claude", "--to", agent, "--new", "--scope", "1", "--json"];
    let row: Value = serde_json::from_str(&project::stdout(
        home.command("env".as_ref()).args(&start[1..]).args(warm_up),
    )?)?;
    anyhow::ensure!(row["report"]["warnings"] == Value::Array(Vec::new()), "{}", row["report"]["warnings"]);
    let argv = [&start[..], &["resume", "claude", "--in", agent, "--new", "--", "--version"]].concat();
    let figure = home.time(bench.effort, Start::Warm, &printing(""), &argv);
    fs::remove_dir_all(&home.path)?;
    figure
}
