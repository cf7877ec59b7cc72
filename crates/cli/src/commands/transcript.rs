use std::process::ExitCode;

use clap::builder::RangedU64ValueParser;
use render::{Document, Page};

use super::{Context, Outcome};
use crate::{args, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// At most this many of the last turns; never more than 500
    #[arg(long, value_name = "N", value_parser = args::positive(), default_value_t = Page::default().max_turns)]
    max_turns: usize,
    /// At most this much output
    #[arg(
        long,
        value_name = "BYTES",
        value_parser = RangedU64ValueParser::<usize>::new().range(Page::FEWEST_BYTES as u64..),
        default_value_t = Page::default().max_bytes,
    )]
    max_bytes: usize,
    /// Only turns before this one, to read further back
    #[arg(long, value_name = "TURN", value_parser = args::positive())]
    before: Option<usize>,
    /// Do not mask credentials
    #[arg(long)]
    allow_secrets: bool,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let Args { session, max_turns, max_bytes, before, allow_secrets } = args;
    let transcript = segue.cleaner(allow_secrets).mask(segue.read(&segue.select(&session)?)?);
    let document = Document::new(segue, &transcript);
    let excerpt = document.excerpt(Page { max_turns, max_bytes, before });
    if *json {
        output::json(&excerpt)?;
    } else {
        output::print(&excerpt.to_string())?;
        if let Some(turn) = excerpt.next_before {
            output::hint(format_args!("--before {turn} gives earlier turns."));
        }
    }
    output::losses(&transcript.report);
    Ok(ExitCode::SUCCESS)
}
