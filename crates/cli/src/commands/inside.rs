//! Handing over from inside an agent, where segue cannot become the next one and gives the line to paste.

use std::io::Read;
use std::process::ExitCode;

use clap::Parser;
use segue::core::AgentId;
use segue::core::text::printable;
use segue::{Env, HandOff, LaunchOptions, Options, Segue, Session};
use setup::hook::{self, Request};

use super::{Context, Outcome};
use crate::args::{self, HandOffArgs};
use crate::output;

/// A prompt with a large paste in it is not ours, but is still read: the agent would report a closed pipe.
const LONGEST_REQUEST: u64 = 64 << 10;

/// Continue this session in another agent
#[derive(Debug, Parser)]
#[command(name = "/segue", no_binary_name = true)]
struct Typed {
    /// [default: the last one used, or the only other one]
    #[arg(value_parser = args::agent(), ignore_case = true)]
    agent: Option<AgentId>,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

/// Whether an agent is running this command. Some give their commands a terminal, and a terminal may have
/// inherited an agent's variables long ago.
pub fn is_inside(segue: &Segue) -> bool {
    segue.has_agent_marker() && (!output::is_interactive() || segue.parent_agent().is_some())
}

/// `!segue [AGENT]`.
pub fn run(context: &Context, agent: Option<AgentId>, options: &Options, launch: &LaunchOptions) -> Outcome {
    let done = hand_over(&context.segue, &context.segue.current()?, agent, options)?;
    if context.json {
        output::json(&done)?;
    } else {
        output::print(&format!("{}\n", message(&done, launch)?))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// `segue hook AGENT`, which some agents run on every prompt. Nothing is loaded before the prompt is known as ours.
pub fn hook(agent: &str) -> ExitCode {
    let (mut stdin, mut payload) = (std::io::stdin().lock(), Vec::new());
    let read = stdin.by_ref().take(LONGEST_REQUEST).read_to_end(&mut payload);
    let read = read.and_then(|_| std::io::copy(&mut stdin, &mut std::io::sink()));
    if let Some(request) = read.ok().and_then(|_| Request::parse(&payload)) {
        let text = answer(agent, &request).unwrap_or_else(|error| format!("segue: {error:#}"));
        output::json(&hook::answer(printable(text.trim()).as_ref())).ok();
    }
    ExitCode::SUCCESS
}

fn answer(agent: &str, request: &Request) -> anyhow::Result<String> {
    let words = shlex::split(&request.arguments).ok_or_else(|| anyhow::anyhow!("a quote is not closed"))?;
    let typed = match Typed::try_parse_from(words) {
        Ok(typed) => typed,
        Err(usage) => return Ok(usage.to_string()),
    };
    let segue = interchange::extend(Segue::new(Env::from_process()?));
    let session = segue.select_stored(&format!("{agent}:{}", request.session_id));
    let done = session
        .map_err(Into::into)
        .and_then(|session| hand_over(&segue, &session, typed.agent, &typed.hand_off.into_options(false)));
    match done {
        Ok(done) => message(&done, &LaunchOptions::default()),
        Err(error) => match error.downcast_ref() {
            Some(segue::Error::NotFound { .. } | segue::Error::Core(segue::core::Error::Empty { .. })) => {
                Ok("segue: this session has no conversation to hand over yet".into())
            }
            _ => Err(error),
        },
    }
}

fn hand_over(
    segue: &Segue,
    session: &Session,
    agent: Option<AgentId>,
    options: &Options,
) -> anyhow::Result<HandOff> {
    let source = session.installation.id();
    let target = match agent {
        Some(agent) => segue.agent(agent.as_str())?,
        None => hook::default_target(segue, source)?,
    };
    let mut done = segue.convert(session, target, options)?;
    if target.id() != source {
        done.warnings.extend(hook::remember(segue, source, target.id()).err().map(|error| error.to_string()));
    }
    Ok(done)
}

fn message(done: &HandOff, options: &LaunchOptions) -> anyhow::Result<String> {
    let launch = done.session.launch(done.row.workspace.as_deref(), options)?;
    let warnings = done.warnings.iter().map(|warning| format!("warning: {}", printable(warning)));
    let lines =
        [done.summary()].into_iter().chain(done.report.summary().map(|losses| losses + ".")).chain(warnings);
    Ok(format!("{}\nPaste this into a terminal:\n\n{launch}", lines.collect::<Vec<_>>().join("\n")))
}
