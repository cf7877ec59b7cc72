use std::io::{BufWriter, Write};
use std::process::ExitCode;

use jiff::tz::TimeZone;
use render::{Document, Layout, TurnRange};
use segue::CopyOptions;
use segue::core::AgentId;

use super::{Context, Outcome, show_matches};
use crate::{args, output, pager};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// Only these turns, in full: N, A..B, A.. or ..B, both ends included; .. gives all
    #[arg(long, value_name = "A..B")]
    turns: Option<TurnRange>,
    /// Open at the passage that answers this query, as `search` takes it; n and N go to the next and previous match
    #[arg(long, value_name = "QUERY", conflicts_with_all = ["turns", "agent"], allow_hyphen_values = true)]
    find: Option<String>,
    /// Show how it would read after a hand-off to this agent; nothing is written
    #[arg(long = "as", value_name = "AGENT", value_parser = args::agent(), hide_possible_values = true)]
    agent: Option<AgentId>,
    /// With --as: carry only the last N turns
    #[arg(long, value_name = "N", value_parser = args::positive(), requires = "agent")]
    scope: Option<usize>,
    /// With --as: the most tokens of history, such as 80k
    #[arg(long, value_name = "TOKENS", value_parser = args::tokens, requires = "agent")]
    budget: Option<usize>,
    /// Do not mask credentials
    #[arg(long)]
    allow_secrets: bool,
}

const OUTPUT_LINES: usize = 8;
const WIDEST: usize = 140;

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let Args { session, turns, find, agent, scope, budget, allow_secrets } = args;
    let session = segue.select(&session)?;
    let matches = find.map(|query| show_matches::find(segue, &session, &query)).transpose()?;
    let best_turn =
        matches.as_ref().filter(|_| *json).map(|matches| matches.all[matches.best].turn.to_string().parse());
    let turns = turns.or(best_turn.transpose().map_err(anyhow::Error::msg)?);
    let options =
        CopyOptions::default().with_scope(scope).with_budget(budget).with_allow_secrets(allow_secrets);
    let transcript = match agent {
        Some(agent) => segue.preview(&session, segue.agent(agent.as_str())?, options)?,
        None => segue.read(&session)?,
    };
    let transcript = segue.cleaner(allow_secrets).mask(transcript);
    let whole = Document::new(segue, &transcript);
    let document = turns.map_or(Ok(whole), |turns| whole.only(turns))?;
    if *json {
        let mut out = BufWriter::new(std::io::stdout().lock());
        document.write_json(&mut out).and_then(|()| out.flush())?;
    } else {
        let layout = Layout {
            width: output::width().map(|width| width.min(WIDEST)),
            fold: turns.is_none().then_some(OUTPUT_LINES),
            zone: TimeZone::system(),
        };
        if let Some(matches) = &matches {
            show_matches::show(segue, &document, transcript.turns(), &layout, matches)?;
        } else if pager::page(segue.env(), |mut out| document.write_terminal(&layout, &mut out))? {
            output::hint("Long output is folded; --turns N gives a turn in full.");
        }
    }
    output::losses(&transcript.report);
    if let Some(agent) = agent {
        output::hint(format_args!("A preview for {}: nothing was written.", segue.name_of(agent)));
    }
    Ok(ExitCode::SUCCESS)
}
