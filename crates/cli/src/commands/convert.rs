use std::io;
use std::process::ExitCode;

use segue::core::{AgentId, Transcript};
use segue::{Installation, Options};

use super::{Context, Outcome};
use crate::args::{self, HandOffArgs};
use crate::{hand_off, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session, or `-` to read a session's file from standard input
    session: String,
    /// The agent to go on in
    #[arg(long, value_name = "AGENT", value_parser = args::AgentOrRoot, ignore_case = true)]
    to: AgentId,
    /// Show what would be carried and lost, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print this session alone as the agent's own file, and write nothing to the agent's store
    #[arg(long, conflicts_with = "dry_run")]
    stdout: bool,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    // This thread has nothing else to do, and waking another for each step is much of a small hand-off's time.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().ok();
    let segue = &context.segue;
    let (target, options) = (segue.agent(args.to.as_str())?, args.hand_off.into_options(args.dry_run));
    if args.session == "-" {
        let source = segue.decode(io::stdin(), "standard input".as_ref())?;
        if args.stdout {
            return print_file(context, source, target, &options);
        }
        return hand_off::print(context, &segue.hand_over(|| Ok(source), target, &options)?);
    }
    let source = segue.select(&args.session)?;
    if args.stdout {
        return print_file(context, segue.read(&source)?, target, &options);
    }
    hand_off::print(context, &segue.convert(&source, target, &options)?)
}

/// The file goes to stdout, so what is said of it goes to stderr, as JSON too.
fn print_file(context: &Context, source: Transcript, target: &Installation, options: &Options) -> Outcome {
    match context.segue.encode(source, target, io::stdout(), options) {
        Ok(done) if context.json => output::note(serde_json::to_string_pretty(&done)?),
        Ok(done) => output::losses(&done.report),
        // Whoever closed the pipe has all that they want.
        Err(segue::Error::Core(segue::core::Error::Io { cause, .. }))
            if cause.kind() == io::ErrorKind::BrokenPipe => {}
        Err(error) => return Err(error.into()),
    }
    Ok(ExitCode::SUCCESS)
}
