use std::io;
use std::process::ExitCode;

use anyhow::{bail, ensure};
use segue::core::Transcript;
use segue::{Installation, Options};

use super::{Context, Outcome};
use crate::args::{self, Destination, HandOffArgs};
use crate::remote::{self, Named};
use crate::{hand_off, output};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The session, or `-` to read a session's file from standard input
    session: String,
    /// The agent to go on in; AGENT@HOST is one on another machine
    #[arg(long, value_name = "AGENT", value_parser = args::AgentAnywhere, hide_possible_values = true)]
    to: Destination,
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
    let options = args.hand_off.into_options(args.dry_run);
    if let Some(host) = args.to.host {
        ensure!(
            !args.stdout && args.session != "-",
            "a pipe cannot go to {host}; drop @{host}, or name a session"
        );
        let Named::Here(source) = remote::select(segue, &args.session)? else {
            bail!("the session and the agent are both on other machines; run this on one of them")
        };
        return remote::push(context, &source, args.to.agent, host, &options);
    }
    let target = segue.agent(args.to.agent.as_str())?;
    if args.session == "-" {
        let source = segue.decode(io::stdin(), "standard input".as_ref())?;
        if args.stdout {
            return print_file(context, source, target, &options);
        }
        return hand_off::print(context, &segue.hand_over(|| Ok(source), target, &options)?);
    }
    let source = match remote::select(segue, &args.session)? {
        Named::Here(source) => source,
        Named::There(address) if args.stdout => {
            bail!("--stdout prints a session of this machine; run this on {}", address.host)
        }
        Named::There(address) => {
            return hand_off::print(context, &remote::pull(segue, &address, Some(target), &options)?);
        }
    };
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
