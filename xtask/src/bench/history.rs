//! What is timed on a whole history: list, search, the picker and MCP calls.

use anyhow::Result;
use serde_json::json;

use super::corpus::{self, COMMON_WORDS, QUESTION, RARE_WORD, Session, TITLE_WORD};
use super::home::Start::{Cold, Warm};
use super::home::{Home, Start};
use super::stopwatch::Finish;
use super::table::{Table, megabytes};
use super::{Bench, Group, printing};
use crate::project;

struct History {
    home: Home,
    sessions: Vec<Session>,
}

impl History {
    fn generate(bench: &Bench, count: usize) -> Result<Self> {
        let home = bench.scratch.join(format!("history-{count}"));
        let sessions = corpus::history(&bench.filler, &home, count, count * 1_000_000)?;
        Ok(Self { home: Home::of(home), sessions })
    }

    fn label(&self) -> String {
        let bytes = self.sessions.iter().map(|session| session.bytes).sum();
        format!("{} sessions, {}", self.sessions.len(), megabytes(bytes))
    }
}

pub fn measure(bench: &Bench) -> Result<Table> {
    let wanted =
        [Group::List, Group::Search, Group::Picker, Group::Mcp].into_iter().any(|group| bench.wants(group));
    let counts = if wanted { vec![200, 2000] } else { Vec::new() };
    let generate = |count: usize| History::generate(bench, count / bench.shrink);
    let histories = counts.into_iter().map(generate).collect::<Result<Vec<_>>>()?;
    let mut table = Table::new("A history", histories.iter().map(History::label).collect());
    let Some(first) = histories.first().and_then(|history| history.sessions.first()) else {
        return Ok(table);
    };

    let mut add = |operation: &str, program: &str, start: Start, finish: &Finish, argv: &[&str]| {
        table.add(operation, program, &histories, |history| {
            history.home.time(bench.effort, start, finish, argv)
        });
    };
    let (segue, peer) = (bench.segue.as_str(), bench.peer.as_ref().map(|peer| peer.as_str()));
    // The first session of each history has the same id, and the rare word.
    let (titles, rare_hit) = (&printing(TITLE_WORD), &printing(&first.id[..8]));
    let warm_up = |arguments: &[&str]| {
        histories
            .iter()
            .try_for_each(|it| project::stdout(it.home.command(&bench.segue).args(arguments)).map(drop))
    };
    if bench.wants(Group::List) {
        add("list, no cache", "segue", Cold, titles, &[segue, "list"]);
        peer.inspect(|peer| add("", "txcript", Warm, &printing("-"), &[peer, "list"]));
        add("list, cached", "segue", Warm, titles, &[segue, "list"]);
    }
    if bench.wants(Group::Picker) {
        let rows = &Finish::Screen { showing: TITLE_WORD.into() };
        add("picker, first frame with sessions, no cache", "segue", Cold, rows, &[segue]);
        warm_up(&["list"])?;
        add("picker, first frame with sessions, cached", "segue", Warm, rows, &[segue]);
    }
    if bench.wants(Group::Search) {
        // Each starts cold, which removes the others' indexes, so each is asked before the next is built.
        for (program, argv) in bench.other_indexes(RARE_WORD) {
            add("first search, which builds the index", program, Cold, rare_hit, &argv);
            add("search, a rare word", program, Warm, rare_hit, &argv);
        }
        add("first search, which builds the index", "segue", Cold, rare_hit, &[segue, "search", RARE_WORD]);
        add("search, a rare word", "segue", Warm, rare_hit, &[segue, "search", RARE_WORD]);
        peer.inspect(|peer| add("", "txcript", Warm, rare_hit, &[peer, "search", RARE_WORD]));
        if let Some(ripgrep) = &bench.ripgrep {
            let argv = [ripgrep.as_str(), "-liF", "-uu", "--glob=*.jsonl", RARE_WORD, "."];
            add("", "ripgrep", Warm, rare_hit, &argv);
        }
        add("search, two common words", "segue", Warm, titles, &[segue, "search", COMMON_WORDS]);
        add("search, a question of ten words", "segue", Warm, titles, &[segue, "search", QUESTION]);
    }
    if bench.wants(Group::Mcp) {
        warm_up(&["search", RARE_WORD])?;
        for (tool, note, arguments) in [
            ("list_sessions", "", json!({"all_workspaces": true})),
            (
                "search_sessions",
                ", a rare word",
                json!({"all_workspaces": true, "query": RARE_WORD, "limit": 20}),
            ),
            (
                "search_sessions",
                ", two common words",
                json!({"all_workspaces": true, "query": COMMON_WORDS, "limit": 20}),
            ),
            ("get_transcript", "", json!({"id": first.id})),
        ] {
            let answer = Finish::Answer { tool: tool.into(), arguments };
            add(&format!("MCP `{tool}`{note}"), "segue", Warm, &answer, &[segue, "mcp"]);
        }
    }
    Ok(table)
}
