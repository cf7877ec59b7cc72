//! The audit's counts, and how they are printed.

use std::collections::BTreeMap;
use std::fmt;

use super::ledger::Verdict;

type Counts = BTreeMap<String, usize>;

const VERDICTS: [Verdict; 5] =
    [Verdict::Carried, Verdict::Bookkeeping, Verdict::Rewound, Verdict::Reported, Verdict::Unexplained];

#[derive(Default)]
pub struct Summary {
    /// By agent.
    pub sessions: Counts,
    /// Sessions in a format that the audit has no reader for.
    pub not_audited: usize,
    /// By agent and kind: a count for each verdict.
    records: BTreeMap<String, [usize; VERDICTS.len()]>,
    /// Where each unexplained record is.
    pub places: Vec<String>,
    pub typed: usize,
    pub typed_lost: usize,
    /// By target.
    pub calls: BTreeMap<String, Calls>,
    pub tags_in_titles: Counts,
    pub tags_in_prompts: Counts,
    /// Sessions whose title in a list is not their title once read.
    pub titles_that_differ: usize,
    pub masks: usize,
    /// The size of the conversations' text.
    pub bytes: usize,
}

/// The calls of other agents, as one target gets them.
#[derive(Default)]
pub struct Calls {
    pub all: usize,
    /// Calls to MCP servers, which are the same in every agent.
    pub mcp: usize,
    /// By tool.
    pub foreign: Counts,
}

fn add_counts(all: &mut Counts, more: Counts) {
    more.into_iter().for_each(|(key, count)| *all.entry(key).or_default() += count);
}

/// The commonest few, as `name 3, other 1`.
fn commonest(counts: &Counts) -> String {
    let mut sorted: Vec<_> = counts.iter().collect();
    sorted.sort_by_key(|(_, count)| std::cmp::Reverse(**count));
    let named = sorted.iter().take(6).map(|(name, count)| format!("{name} {count}"));
    named.reduce(|all, next| all + ", " + &next).unwrap_or_else(|| "none".into())
}

impl Summary {
    pub fn add(&mut self, agent: &str, kind: String, verdict: Verdict) {
        self.records.entry(format!("{agent}: {kind}")).or_default()[verdict as usize] += 1;
    }

    pub fn count(&self, verdict: Verdict) -> usize {
        self.records.values().map(|counts| counts[verdict as usize]).sum()
    }

    pub fn merged(mut self, other: Self) -> Self {
        add_counts(&mut self.sessions, other.sessions);
        add_counts(&mut self.tags_in_titles, other.tags_in_titles);
        add_counts(&mut self.tags_in_prompts, other.tags_in_prompts);
        for (kind, more) in other.records {
            self.records
                .entry(kind)
                .or_default()
                .iter_mut()
                .zip(more)
                .for_each(|(count, more)| *count += more);
        }
        for (target, more) in other.calls {
            let calls = self.calls.entry(target).or_default();
            (calls.all, calls.mcp) = (calls.all + more.all, calls.mcp + more.mcp);
            add_counts(&mut calls.foreign, more.foreign);
        }
        self.places.extend(other.places);
        self.not_audited += other.not_audited;
        self.typed += other.typed;
        self.typed_lost += other.typed_lost;
        self.titles_that_differ += other.titles_that_differ;
        self.masks += other.masks;
        self.bytes += other.bytes;
        self
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "Sessions: {}", commonest(&self.sessions))?;
        if self.not_audited > 0 {
            writeln!(f, "The records of {} are in formats that the audit cannot read.", self.not_audited)?;
        }
        writeln!(
            f,
            "\n{:<52}     carried bookkeeping     rewound    reported unexplained",
            "Records and blocks"
        )?;
        let total = ("all".to_owned(), VERDICTS.map(|verdict| self.count(verdict)));
        for (kind, counts) in self.records.iter().chain([(&total.0, &total.1)]) {
            let cells = counts
                .map(|count| format!("{:>12}", if count == 0 { "-".into() } else { count.to_string() }));
            writeln!(f, "{kind:<52}{}", cells.concat())?;
        }
        writeln!(f, "\nOther agents' calls in      all      MCP  foreign  most often")?;
        for (target, Calls { all, mcp, foreign }) in self.calls.iter().filter(|(_, calls)| calls.all > 0) {
            let share = |count: usize| 100.0 * count as f64 / *all as f64;
            let (mcp, stays) = (share(*mcp), share(foreign.values().sum()));
            writeln!(f, "{target:<22}{all:>9}{mcp:>8.1}%{stays:>8.1}%  {}", commonest(foreign))?;
        }
        let megabytes = self.bytes as f64 / 1e6;
        writeln!(f, "\nTyped prompts lost: {} of {}", self.typed_lost, self.typed)?;
        writeln!(f, "Tags in titles: {}", commonest(&self.tags_in_titles))?;
        writeln!(f, "Tags in prompts: {}", commonest(&self.tags_in_prompts))?;
        writeln!(f, "Titles that a list gets wrong: {}", self.titles_that_differ)?;
        let per_megabyte = self.masks as f64 / megabytes.max(1e-6);
        writeln!(f, "Secrets masked: {} in {megabytes:.1} MB of text, {per_megabyte:.2} per MB", self.masks)
    }
}
