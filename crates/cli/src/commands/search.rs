use std::fmt::Write;
use std::mem::ManuallyDrop;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use anyhow::bail;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use indicatif::{ProgressBar, ProgressStyle};
use search::{Catalog, Found, Hit, Index, Match, Progress, Query, Within};
use segue::core::agent::Row;
use segue::core::text::{one_line, shell_word};
use segue::{Env, Filter};

use super::{Context, Outcome, list};
use crate::args::FilterArgs;
use crate::output::{self, DIM, YELLOW};
use crate::table;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A question, or some words; what is in "quotes" must be in the session, and word* is a prefix
    #[arg(required_unless_present = "file", allow_hyphen_values = true)]
    query: Option<String>,
    /// More words
    #[arg(value_name = "WORDS")]
    more: Vec<String>,
    /// Only in these; may be repeated
    #[arg(long = "in", value_name = "WHERE", ignore_case = true, value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(Within::NAMES).try_map(Within::try_from))]
    within: Vec<Within>,
    /// Also each copy of a conversation, and sub-agent and headless sessions
    #[arg(long, short)]
    all: bool,
    #[command(flatten)]
    filter: FilterArgs,
}

/// An update that is over sooner needs no progress bar.
const QUIET: Duration = Duration::from_millis(400);
/// The columns for `turn 12 reply` before an excerpt.
const LABEL: usize = 18;
const HIGHLIGHT: anstyle::Style = YELLOW.bold();

pub fn run(context @ Context { segue, json, .. }: &Context, args: Args) -> Outcome {
    let text = text_of(args.query.into_iter().chain(args.more).collect());
    let roles = args.within.into_iter().map(Into::into).collect();
    if !args.filter.hosts.is_empty() {
        let mut query = hosts::Query { text, roles, ..args.filter.to_remote_query(segue.env(), args.all)? };
        query.limit.get_or_insert(Query::USUAL_LIMIT);
        return crate::remote::find(context, &args.filter.hosts, &query);
    }
    let mut query = Query { text, roles, ..args.filter.into_query(segue.env(), args.all)? };
    query.filter.limit.get_or_insert(Query::USUAL_LIMIT);
    // Freeing them would only delay the exit.
    let (catalog, index) = &*ManuallyDrop::new(search::open(segue));
    let found = find(index, catalog, &query)?;
    if let Some(respelled) = &found.respelled {
        output::hint(format_args!(
            "Searched for {}, a near spelling.",
            shell_word(&one_line(respelled, 200))
        ));
    }
    if *json {
        output::json(&found.hits)?;
    } else if !found.hits.is_empty() {
        output::print(&hits(segue.env(), &found.hits))?;
    }
    let errors = catalog.errors().iter().chain(&found.errors);
    list::footer(errors, found.hidden_runs, found.hidden_copies, found.over_limit);
    if let Some(best) = found.hits.first() {
        if !*json && best.matches.iter().any(|found| found.turn > 0) {
            let (session, text) = (best.row.session.to_string(), one_line(&query.text, 1000));
            output::hint(format_args!(
                "To read on: segue show {} --find {}",
                shell_word(&session),
                shell_word(&text)
            ));
        }
        return Ok(ExitCode::SUCCESS);
    } else if query.text.is_empty()
        || catalog
            .list(&Filter { agents: query.filter.agents.clone(), all: true, ..Filter::default() })
            .sessions
            .is_empty()
    {
        return Err(list::no_sessions(segue, catalog, &query.filter));
    }
    let next_step = match (found.is_filler, query.text.contains(char::is_alphanumeric)) {
        (true, true) => {
            "words as common as these are searched only in \"quotes\"; add a word about the subject"
        }
        (true, false) => "punctuation is not searched; give a word",
        (false, _) => "try other words or fewer filters",
    };
    bail!("no sessions match {}; {next_step}", shell_word(&one_line(&query.text, 100)))
}

/// A lone argument is the whole query. Among several, one with a space in it was quoted as a phrase.
fn text_of(mut arguments: Vec<String>) -> String {
    if arguments.len() > 1 {
        let phrases = arguments.iter_mut().filter(|each| each.contains(' ') && !each.contains('"'));
        phrases.for_each(|phrase| *phrase = format!("\"{phrase}\""));
    }
    arguments.join(" ")
}

/// Brings the index up to date, with a progress bar if that takes long, and searches it.
pub fn find(index: &Index, catalog: &Catalog, query: &Query) -> anyhow::Result<Found> {
    let (start, mut bar) = (Instant::now(), None);
    let found = index.update_and_search(catalog, query, |Progress { done, total, .. }| {
        if start.elapsed() > QUIET {
            bar.get_or_insert_with(|| progress_bar(total)).set_position(done as u64);
        }
        ControlFlow::Continue(())
    });
    bar.inspect(ProgressBar::finish_and_clear);
    Ok(found?)
}

fn progress_bar(sessions: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("Indexing {bar:30} {pos}/{len} sessions");
    ProgressBar::new(sessions as u64).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
}

/// The table of `list`, with each session's matches below its line.
fn hits(env: &Env, hits: &[Hit]) -> String {
    let table = table::sessions(env, &hits.iter().map(|hit| &hit.row).collect::<Vec<&Row>>());
    with_matches(&table, hits.iter().map(|hit| (&hit.matches[..], &hit.missing[..])))
}

/// `table` with each row's matches, and the words that it lacks, below its line.
pub fn with_matches<'a>(table: &str, hits: impl Iterator<Item = (&'a [Match], &'a [String])>) -> String {
    let (mut lines, width) = (table.split_inclusive('\n'), output::width());
    let mut text = lines.next().unwrap_or_default().to_owned();
    for (line, (matches, missing)) in lines.zip(hits) {
        text += line;
        text.extend(matches.iter().map(|found| excerpt(found, width)));
        if !missing.is_empty() {
            let words =
                one_line(&missing.join(", "), width.map_or(1000, |width| width.saturating_sub(LABEL + 2)));
            writeln!(text, "  {DIM}{:<LABEL$}{words}{DIM:#}", "missing").ok();
        }
    }
    text
}

fn excerpt(found: &Match, width: Option<usize>) -> String {
    let label = match found.turn {
        0 => found.role.to_string(),
        turn => format!("turn {turn} {}", found.role),
    };
    let shown =
        render::keep_start(&found.excerpt, width.map_or(usize::MAX, |width| width.saturating_sub(LABEL + 2)));
    let (mut line, mut done) = (format!("  {DIM}{label:<LABEL$}{DIM:#}"), 0);
    for span in &found.highlights {
        let [start, end] = [span.start, span.end].map(|at| shown.floor_char_boundary(at));
        write!(line, "{}{HIGHLIGHT}{}{HIGHLIGHT:#}", &shown[done..start], &shown[start..end]).ok();
        done = end;
    }
    line + &shown[done..] + "\n"
}
