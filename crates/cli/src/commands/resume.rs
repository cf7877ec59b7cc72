use segue::LaunchOptions;
use segue::core::AgentId;
use switch::Stay;

use super::{Context, Outcome, inside};
use crate::args::{self, HandOffArgs, ThenArgs};
use crate::launch::{self, prepare};
use crate::remote::{self, Named};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// The agent to go on in [default: where the conversation was last]
    #[arg(long = "in", value_name = "AGENT", value_parser = args::agent_or_root(), hide_possible_values = true)]
    agent: Option<AgentId>,
    /// Turn the agent's approval prompts off
    #[arg(long)]
    yolo: bool,
    /// Take up an unanswered prompt or a cut turn on arrival
    #[arg(long)]
    go: bool,
    #[command(flatten)]
    then: ThenArgs,
    /// More arguments for the agent
    #[arg(last = true, value_name = "AGENT-ARGS")]
    arguments: Vec<String>,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let (segue, options) = (&context.segue, args.hand_off.into_options(false));
    let launch = LaunchOptions::default().with_yolo(args.yolo).with_arguments(args.arguments);
    // Arguments may start the agent without its interface, which works anywhere.
    let is_named = |word: &&str| word.eq_ignore_ascii_case(args.session.trim());
    let means_this_one = ["latest", "current"].iter().any(is_named) && launch.arguments.is_empty();
    if means_this_one && inside::is_inside(segue) {
        let wish = inside::Wish { agent: args.agent, options, go: args.go, then: args.then.then };
        return inside::run(context, wish, &launch);
    }
    let target = args.agent.map(|agent| segue.agent(agent.as_str())).transpose()?;
    let (named, (session, workspace)) = match remote::select(segue, &args.session)? {
        Named::Here(named) => (named.clone(), prepare(segue, &named, target, options)?),
        Named::There(address) => {
            let ready = launch::announce(segue, remote::pull(segue, &address, target, &options)?, true)?;
            (ready.0.clone(), ready)
        }
    };
    let stay = Stay::resuming(&session, &workspace, args.then.into_orders(segue, launch.yolo));
    let stay = if args.go { stay.going_on(&named, &session)? } else { stay };
    launch::start(segue, &stay.with_arguments(launch.arguments))
}
