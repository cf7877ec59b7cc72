use segue::LaunchOptions;
use segue::core::AgentId;

use super::{Context, Outcome, inside};
use crate::args::{self, HandOffArgs};
use crate::launch::{become_agent, prepare};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// The agent to go on in [default: where the conversation was last]
    #[arg(long = "in", value_name = "AGENT", value_parser = args::AgentOrRoot, ignore_case = true)]
    agent: Option<AgentId>,
    /// Turn the agent's approval prompts off
    #[arg(long)]
    yolo: bool,
    /// More arguments for the agent
    #[arg(last = true, value_name = "AGENT-ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let (segue, options) = (&context.segue, args.hand_off.into_options(false));
    let launch = LaunchOptions { yolo: args.yolo, arguments: args.arguments };
    // Arguments may start the agent without its interface, which works anywhere.
    let is_named = |word: &&str| word.eq_ignore_ascii_case(args.session.trim());
    let means_this_one = ["latest", "current"].iter().any(is_named) && launch.arguments.is_empty();
    if means_this_one && inside::is_inside(segue) {
        return inside::run(context, args.agent, &options, &launch);
    }
    let target = args.agent.map(|agent| segue.agent(agent.as_str())).transpose()?;
    let (session, workspace) = prepare(segue, &segue.select(&args.session)?, target, options)?;
    become_agent(&session, &session.launch(Some(&workspace), &launch)?)
}
