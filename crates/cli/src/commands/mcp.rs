use std::process::ExitCode;

use segue::core::AgentId;

use super::{Context, Outcome};
use crate::args::agent_or_root;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Leave out the tools that write
    #[arg(long)]
    read_only: bool,
    /// Do not mask credentials in transcripts and copies
    #[arg(long)]
    allow_secrets: bool,
    /// The agent that is calling, for share_with [default: the name that it gives]
    #[arg(long, value_name = "AGENT", value_parser = agent_or_root(), hide_possible_values = true)]
    client: Option<AgentId>,
}

pub fn run(context: &Context, Args { read_only, allow_secrets, client }: Args) -> Outcome {
    mcp::serve(context.segue.clone(), mcp::Options { read_only, allow_secrets, client })?;
    Ok(ExitCode::SUCCESS)
}
