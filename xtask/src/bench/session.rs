//! What is timed on one session: convert, show and export.

use anyhow::{Context, Result};
use camino::Utf8Path;
use serde_json::Value;

use super::corpus::{self, FORMATS, Format, Session, TITLE_WORD, sources};
use super::home::{Home, Start};
use super::table::{Table, megabytes};
use super::{Bench, Group, printing};
use crate::project;

/// The agents that segue can read and write without the agent's own program, besides the generated formats.
const COPIED: &[&str] = &[
    "gemini",
    "copilot",
    "qwen",
    "kimi",
    "vibe",
    "cline",
    "deepseek",
    "omp",
    "grok",
    "hermes",
    "jcode",
    "commandcode",
    "agentty",
    "cursor",
];

/// The one of them that txcript can write, and can read from segue's copy.
const WITH_PEER: &str = "grok";

type Sample = (Home, Session);

pub fn measure(bench: &Bench) -> Result<Table> {
    let sizes = [1, 10, 100].map(|megabytes| megabytes * 1_000_000 / bench.shrink);
    let mut table = Table::new("One session", sizes.map(megabytes).into());
    if ![Group::Convert, Group::Show, Group::Export].into_iter().any(|group| bench.wants(group)) {
        return Ok(table);
    }
    let [claude, codex, pi] = FORMATS;
    let samples = &generate(bench, claude, &sizes)?;
    if bench.wants(Group::Convert) {
        table.add("copy the file", "cp", samples, |(home, session)| {
            home.time(bench.effort, Start::Cold, &printing(""), &["cp", session.path.as_str(), "copy"])
        });
        for target in [codex, pi] {
            convert_beside_peer(bench, &mut table, samples, claude, target);
        }
        for source in [codex, pi] {
            convert_beside_peer(bench, &mut table, &generate(bench, source, &sizes)?, source, claude);
        }
        for &agent in COPIED {
            convert(bench, &mut table, samples, claude.agent, agent, "");
            if agent == WITH_PEER {
                peer_converts(bench, &mut table, samples, claude.peer_name, agent);
            }
            let copies: Result<Vec<_>> = samples.iter().map(|sample| copy(bench, sample, agent)).collect();
            match copies {
                Ok(copies) => {
                    let largest = copies.last().map_or(0, |(_, copy)| copy.bytes);
                    convert(
                        bench,
                        &mut table,
                        &copies,
                        agent,
                        claude.agent,
                        &format!(" ({})", megabytes(largest)),
                    );
                    if agent == WITH_PEER {
                        peer_converts(bench, &mut table, &copies, agent, claude.peer_name);
                    }
                    copies.iter().try_for_each(|(home, _)| std::fs::remove_dir_all(&home.path))?;
                }
                Err(error) => table.add(&format!("convert {agent} → claude"), "segue", samples, |_| {
                    anyhow::bail!("{error:#}")
                }),
            }
        }
    }
    for format in sources::SOURCES.into_iter().filter(|_| bench.wants(Group::Convert)) {
        table.add(&format!("convert {} → claude", format.agent), "segue", &sizes, |size| {
            let folder = bench.scratch.join("source");
            let session = sources::session(&bench.filler, &folder, format, *size)?;
            let argv = [bench.segue.as_str(), "convert", &session.id, "--to", "claude", "--cwd", "."];
            let figure = Home::of(folder.clone()).time(bench.effort, Start::Cold, &printing(""), &argv);
            std::fs::remove_dir_all(folder)?;
            figure
        });
    }
    let readings: [(Group, &[&str]); 4] = [
        (Group::Show, &["show"]),
        (Group::Export, &["export", "--format", "jsonl"]),
        (Group::Export, &["export", "--format", "md"]),
        (Group::Export, &["export", "--format", "html"]),
    ];
    for (_, words) in readings.into_iter().filter(|(group, _)| bench.wants(*group)) {
        table.add(&words.join(" "), "segue", samples, |(home, session)| {
            let argv = [&[bench.segue.as_str()][..], words, &[session.id.as_str()]].concat();
            home.time(bench.effort, Start::Cold, &printing(TITLE_WORD), &argv)
        });
    }
    Ok(table)
}

fn generate(bench: &Bench, format: Format, sizes: &[usize]) -> Result<Vec<Sample>> {
    let sample = |size: &usize| {
        let home = bench.scratch.join(format!("{}-{size}", format.agent));
        let session = corpus::session(&bench.filler, &home, format, 0, *size)?;
        Ok((Home::of(home), session))
    };
    sizes.iter().map(sample).collect()
}

fn convert(bench: &Bench, table: &mut Table, samples: &[Sample], from: &str, to: &str, note: &str) {
    table.add(&format!("convert {from}{note} → {to}"), "segue", samples, |(home, session)| {
        let argv = [bench.segue.as_str(), "convert", &format!("{from}:{}", session.id), "--to", to, "--new"];
        home.time(bench.effort, Start::Cold, &printing(""), &argv)
    });
}

fn convert_beside_peer(bench: &Bench, table: &mut Table, samples: &[Sample], from: Format, to: Format) {
    convert(bench, table, samples, from.agent, to.agent, "");
    peer_converts(bench, table, samples, from.peer_name, to.peer_name);
}

fn peer_converts(bench: &Bench, table: &mut Table, samples: &[Sample], from: &str, to: &str) {
    let Some(peer) = &bench.peer else { return };
    table.add("", "txcript", samples, |(home, session)| {
        let argv = [peer.as_str(), "convert", &session.id, from, to];
        home.time(bench.effort, Start::Cold, &printing("-"), &argv)
    });
}

/// A HOME that holds only the sample's copy in `agent`, with nothing cut to fit.
fn copy(bench: &Bench, (_, original): &Sample, agent: &str) -> Result<Sample> {
    let path = bench.scratch.join(format!("{agent}-{}", original.bytes));
    std::fs::create_dir(&path)?;
    let home = Home::of(path);
    let convert = ["convert", original.path.as_str(), "--to", agent, "--new", "--budget", "1000m", "--json"];
    let row: Value = serde_json::from_str(&project::stdout(home.command(&bench.segue).args(convert))?)?;
    std::fs::remove_dir_all(home.own()).ok();
    let (id, path) = row["id"].as_str().zip(row["path"].as_str()).context("segue named no session")?;
    let session = Session { id: id.into(), path: path.into(), bytes: size_of_tree(&home.path) };
    Ok((Home::of(home.path), session))
}

fn size_of_tree(path: &Utf8Path) -> usize {
    match path.metadata() {
        Ok(file) if file.is_file() => file.len() as usize,
        _ => project::entries(path).iter().map(|entry| size_of_tree(entry)).sum(),
    }
}
