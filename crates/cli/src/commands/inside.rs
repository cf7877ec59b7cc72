//! segue run by an agent: as its hook, or as a command. It asks the segue that waits behind the agent to switch, and
//! with none it hands the session over and says how to get there.

use std::io::Read;
use std::process::ExitCode;

use clap::Parser;
use segue::core::text::printable;
use segue::core::{AgentId, SessionId};
use segue::{Env, HandOff, Installation, LaunchOptions, Options, Segue, Session};
use setup::hook::{self, Event, Reply, Request};
use switch::hook::Switch;

use super::{Context, Outcome};
use crate::args::{HandOffArgs, ThenArgs, agent_or_root};
use crate::output;

/// A longer request is ignored, but is still read to its end: the agent would report a closed pipe.
const LONGEST_REQUEST: u64 = 16 << 20;

/// Continue this session in another agent
#[derive(Debug, Parser)]
#[command(name = "/segue", no_binary_name = true)]
struct Typed {
    /// [default: the last one used, or the only other one]
    #[arg(value_parser = agent_or_root(), hide_possible_values = true)]
    agent: Option<AgentId>,
    /// Take up an unanswered prompt or a cut turn on arrival
    #[arg(long)]
    go: bool,
    #[command(flatten)]
    then: ThenArgs,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

/// What `/segue` or `!segue` asks for.
#[derive(Debug, Default)]
pub struct Wish {
    pub agent: Option<AgentId>,
    pub options: Options,
    pub go: bool,
    pub then: Option<Vec<AgentId>>,
}

impl Wish {
    fn target<'a>(&self, segue: &'a Segue, source: &Installation) -> anyhow::Result<&'a Installation> {
        Ok(match self.agent {
            Some(agent) => segue.agent(agent.as_str())?,
            None => hook::default_target(segue, source.account())?,
        })
    }

    /// The answer of the segue that waits behind the agent, if one takes the request.
    fn ask_to_switch(
        &self,
        source: &Installation,
        id: &SessionId,
        target: &Installation,
        is_command: bool,
    ) -> Option<String> {
        let Options { copy, cwd, new, .. } = self.options.clone();
        let switch = Switch {
            target: target.account(),
            copy,
            cwd,
            new,
            go: self.go,
            then: self.then.clone(),
            is_command,
        };
        switch::hook::switch(source, id, switch)
    }

    /// The command that opens the copy from a shell in its workspace, unless the options call for a longer one.
    fn short_command(&self, target: &Installation) -> Option<String> {
        let is_plain =
            self.options.copy == Default::default() && self.options.cwd.is_none() && !self.options.new;
        let then = self.then.as_ref().map(|names| {
            format!(" --then {}", names.iter().map(AgentId::as_str).collect::<Vec<_>>().join(","))
        });
        let go = if self.go { " --go" } else { "" };
        is_plain.then(|| format!("segue {}{go}{}", target.account(), then.unwrap_or_default()))
    }
}

/// Whether an agent is running this command. Some give their commands a terminal, and a terminal may have
/// inherited an agent's variables long ago.
pub fn is_inside(segue: &Segue) -> bool {
    segue.has_agent_marker() && (!output::is_interactive() || segue.parent_agent().is_some())
}

/// `!segue [AGENT]`, or the same command from a model.
pub fn run(Context { segue, json }: &Context, wish: Wish, launch: &LaunchOptions) -> Outcome {
    let session = segue.current()?;
    let (source, id) = (&session.installation, &session.locator.id);
    let target = wish.target(segue, source)?;
    if *json {
        output::json(&hand_over(segue, &session, target, &wish.options)?)?;
        return Ok(ExitCode::SUCCESS);
    }
    // A switch cannot turn approvals off: only the command that started the waiting segue can.
    let text = match (!launch.yolo).then(|| wish.ask_to_switch(source, id, target, true)).flatten() {
        Some(answer) => answer,
        None => {
            let done = hand_over(segue, &session, target, &wish.options)?;
            directions(source, &done, wish.short_command(target).filter(|_| !launch.yolo), launch)?
        }
    };
    output::print(&format!("{}\n", printable(&text)))?;
    Ok(ExitCode::SUCCESS)
}

/// `segue hook AGENT`, which agents run on every prompt. Whatever goes wrong, an ordinary prompt goes through.
pub fn hook(agent: &str) -> ExitCode {
    let (mut stdin, mut payload) = (std::io::stdin().lock(), Vec::new());
    let read = stdin.by_ref().take(LONGEST_REQUEST).read_to_end(&mut payload);
    let read = read.and_then(|_| std::io::copy(&mut stdin, &mut std::io::sink()));
    if let Some(reply) = read.ok().and_then(|_| reply(agent, &payload)) {
        output::json(&reply).ok();
    }
    ExitCode::SUCCESS
}

fn reply(agent: &str, payload: &[u8]) -> Option<Reply> {
    let segue = interchange::extend(Segue::new(Env::from_process().ok()?));
    let agent = segue.find_agent(agent)?;
    let Request { session, event } = Request::parse(payload, agent)?;
    match event {
        Event::Command(arguments) => {
            let text = answer(&segue, agent, &session, &arguments);
            Some(Reply::Block(text.unwrap_or_else(|error| format!("segue: {error:#}"))))
        }
        Event::Report(report) => switch::hook::report(&segue, agent, &session, report),
    }
}

fn answer(segue: &Segue, source: &Installation, id: &SessionId, arguments: &str) -> anyhow::Result<String> {
    let words = shlex::split(arguments).ok_or_else(|| anyhow::anyhow!("a quote is not closed"))?;
    let wish = match Typed::try_parse_from(words) {
        Ok(Typed { agent, go, then, hand_off }) => {
            Wish { agent, options: hand_off.into_options(false), go, then: then.then }
        }
        Err(usage) => return Ok(usage.to_string()),
    };
    let target = wish.target(segue, source)?;
    if let Some(answer) = wish.ask_to_switch(source, id, target, false) {
        return Ok(answer);
    }
    let session = segue.select_stored(&format!("{}:{id}", source.id()));
    let done = match session.and_then(|session| hand_over(segue, &session, target, &wish.options)) {
        Err(segue::Error::NotFound { .. } | segue::Error::Core(segue::core::Error::Empty { .. })) => {
            return Err(switch::Error::NoConversation.into());
        }
        done => done?,
    };
    let command = wish.short_command(target);
    if let Some(command) = &command {
        switch::hook::offer_to_clipboard(source, command);
    }
    directions(source, &done, command, &LaunchOptions::default())
}

fn hand_over(
    segue: &Segue,
    session: &Session,
    target: &Installation,
    options: &Options,
) -> segue::Result<HandOff> {
    let mut done = segue.convert(session, target, options)?;
    let (from, to) = (session.installation.account(), target.account());
    if from != to {
        done.warnings.extend(hook::remember(segue, from, to).err().map(|error| error.to_string()));
    }
    Ok(done)
}

/// Says what was done, and how the person gets to the copy. The last line is always the agent's own command.
fn directions(
    source: &Installation,
    done: &HandOff,
    command: Option<String>,
    options: &LaunchOptions,
) -> anyhow::Result<String> {
    let launch = done.session.launch(done.row.workspace.as_deref(), options)?;
    let warnings = done.warnings.iter().map(|warning| format!("warning: {}", printable(warning)));
    let way = match command {
        Some(command) => {
            format!("Quit {} and run `{command}`, or paste this into another terminal:", source.name())
        }
        None => "Paste this into a terminal:".into(),
    };
    let losses = done.report.summary().map(|losses| losses + ".");
    let lines: Vec<_> = [done.summary()].into_iter().chain(losses).chain(warnings).chain([way]).collect();
    Ok(format!("{}\n\n{launch}", lines.join("\n")))
}
