use segue::core::AgentId;

use super::{Context, Outcome};
use crate::args::{self, HandOffArgs};
use crate::hand_off;

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// The agent to go on in
    #[arg(long, value_name = "AGENT", value_parser = args::AgentOrRoot, ignore_case = true)]
    to: AgentId,
    /// Show what would be carried and lost, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    // This thread has nothing else to do, and waking another for each step is much of a small hand-off's time.
    rayon::ThreadPoolBuilder::new().use_current_thread().build_global().ok();
    let segue = &context.segue;
    let (source, target) = (segue.select(&args.session)?, segue.agent(args.to.as_str())?);
    hand_off::print(context, &segue.convert(&source, target, &args.hand_off.into_options(args.dry_run))?)
}
