use super::{Context, Outcome};
use crate::{args, hand_off};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// Keep turns 1 to TURN, as `segue show` numbers them
    #[arg(long, value_name = "TURN", value_parser = args::positive())]
    at: Option<usize>,
    /// Show what would be kept, and write nothing
    #[arg(long)]
    dry_run: bool,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let session = context.segue.select(&args.session)?;
    hand_off::print(context, &context.segue.branch(&session, args.at, args.dry_run)?)
}
