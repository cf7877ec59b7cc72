//! `cargo xtask audit HOME`: accounts for every record in a history.
//!
//! Each format has a small reader here that shares nothing with segue's. It says what each record claims to be,
//! and [`ledger`] looks for that in what segue read. The output holds counts and kinds, never a session's text.

mod claude;
mod codex;
mod gemini;
mod ledger;
mod measures;
mod opencode;
mod pi;
mod record;
mod summary;
#[cfg(test)]
mod tests;

use anyhow::{Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use segue::{Env, Segue, Session};

use self::ledger::{Ledger, Verdict};
use self::record::Fact;
use self::summary::Summary;

#[derive(clap::Args)]
pub struct Args {
    /// The home folder that holds the agents' stores. Nothing in it is changed
    home: Utf8PathBuf,
    /// Also name each session that has an unexplained record
    #[arg(long)]
    sessions: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let summary = audit(&args.home)?;
    print!("{summary}");
    if args.sessions {
        summary.places.iter().for_each(|place| println!("{place}"));
    }
    let unexplained = summary.count(Verdict::Unexplained);
    ensure!(unexplained == 0, "{unexplained} unexplained; `--sessions` says where");
    Ok(())
}

fn audit(home: &Utf8Path) -> Result<Summary> {
    ensure!(home.is_dir(), "{home} is not a folder; give the home folder that holds the agents' stores");
    let segue = Segue::new(Env::new(home.canonicalize_utf8()?));
    let scan = segue.scan();
    ensure!(!scan.sessions.is_empty(), "no agent has a session under {home}; give a home folder");
    let each = scan.sessions.par_iter().map(|(session, _)| audit_session(&segue, session));
    let mut summary = each.reduce(Summary::default, Summary::merged);
    scan.errors.iter().for_each(|_| summary.add("store", "unreadable".into(), Verdict::Unexplained));
    Ok(summary)
}

fn audit_session(segue: &Segue, session: &Session) -> Summary {
    let (agent, mut summary) = (session.reference().agent, Summary::default());
    let transcript = session.read_stored().ok();
    summary.sessions.insert(agent.to_string(), 1);
    let facts = match facts_of(session) {
        Ok(Some(facts)) => facts,
        Ok(None) => {
            summary.not_audited += 1;
            Vec::new()
        }
        Err(_) => vec![Fact::unknown("unreadable file")],
    };
    let ledger =
        transcript.as_ref().map_or_else(Ledger::default, |read| Ledger::of(&read.entries, &read.report));
    for (fact, verdict) in ledger.judge(facts) {
        if verdict == Verdict::Unexplained {
            summary.places.push(format!("{}: {} at record {}", session.reference(), fact.kind, fact.record));
        }
        if fact.claim.is_typed() && verdict != Verdict::Rewound {
            summary.typed += 1;
            summary.typed_lost += usize::from(verdict == Verdict::Unexplained);
        }
        summary.add(agent.as_str(), fact.kind, verdict);
    }
    if let Some(transcript) = transcript {
        measures::add_all(segue, session, transcript, &mut summary);
    }
    summary
}

/// What each record of the session claims; `None` for a format that has no reader here.
fn facts_of(session: &Session) -> Result<Option<Vec<Fact>>> {
    let path = &session.locator.path;
    let read = match (session.reference().agent.as_str(), path.extension()) {
        ("opencode", Some("db")) => return opencode::facts(path, session.locator.id.as_str()),
        ("claude", _) => claude::facts,
        ("codex", Some("jsonl")) => codex::facts,
        ("gemini", Some("jsonl")) => gemini::facts,
        ("pi", _) => pi::facts,
        _ => return Ok(None),
    };
    let (records, torn) = record::read_lines(path)?;
    Ok(Some(read(&records).into_iter().chain(torn).collect()))
}
