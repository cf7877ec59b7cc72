use anyhow::bail;
use camino::Utf8Path;
use segue::core::AgentId;
use segue::{Segue, Session};
use setup::compound::Pass;
use switch::Stay;

use super::{Context, Outcome};
use crate::args::{self, HandOffArgs, ThenArgs};
use crate::launch;
use crate::output::{self, short_path};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// The agent that does the review [default: where the conversation was last]
    #[arg(long = "in", value_name = "AGENT", value_parser = args::agent(), hide_possible_values = true)]
    agent: Option<AgentId>,
    /// Turn the agent's approval prompts off
    #[arg(long)]
    yolo: bool,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

pub fn run(Context { segue, .. }: &Context, args: Args) -> Outcome {
    let target = args.agent.map(|agent| segue.agent(agent.as_str())).transpose()?;
    let (named, options) = (segue.select(&args.session)?, args.hand_off.into_options(false));
    let (session, workspace) = launch::prepare(segue, &named, target, options)?;
    start(segue, &session, &workspace, args.yolo)
}

/// Starts the agent on the session, with a prompt that asks it to write down the session's lessons.
pub fn start(segue: &Segue, session: &Session, workspace: &Utf8Path, yolo: bool) -> Outcome {
    let Pass { folder, prompt, arguments, is_sent } = Pass::prepare(session, workspace)?;
    output::note(format_args!("Lessons go to {}.", short_path(segue.env(), &folder)));
    if !is_sent {
        let name = session.installation.name();
        output::note(format_args!(
            "{name} cannot take a first prompt when it resumes. Paste this once it is open:\n"
        ));
        output::print(&format!("{}\n\n", segue::core::text::printable(&prompt)))?;
        // The agent clears the screen.
        if output::is_interactive() && !output::confirm(format_args!("Open {name}?"))? {
            bail!("nothing was opened");
        }
    }
    let stay = Stay::resuming(session, workspace, ThenArgs::default().into_orders(segue, yolo));
    launch::start(segue, &stay.with_arguments(arguments))
}
