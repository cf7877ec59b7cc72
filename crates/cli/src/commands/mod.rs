//! One file to a command: its arguments, and what it prints.

mod branch;
mod carry;
mod compound;
mod convert;
mod doctor;
mod export;
mod import;
mod info;
mod init;
pub mod inside;
mod keep;
mod list;
mod manual;
mod mcp;
mod moving;
mod pick;
mod prune;
mod rename;
mod repair;
mod resume;
mod run;
pub mod search;
pub mod setup;
mod show;
mod show_matches;
mod start;
mod status;
mod transcript;
#[cfg(feature = "update")]
mod update;

use std::process::ExitCode;

use segue::core::write::WriteLock;
use segue::{Env, Segue};

use crate::args::Cli;

#[derive(Debug, clap::Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// List sessions, newest first
    List(list::Args),
    /// Read a session: numbered turns, commands and diffs
    Show(show::Args),
    /// Print a session's last turns for another program, bounded and marked as untrusted
    Transcript(transcript::Args),
    /// Search every session's prompts, replies and tool calls
    Search(search::Args),
    /// Show a session's resume command, workspace, storage and copies
    Info(info::Args),
    /// Hand a session to another agent, and print the command that resumes it
    Convert(convert::Args),
    /// Open a session in its own agent or another, converting it if need be
    Resume(resume::Args),
    /// Start a new session, with segue waiting behind it to switch agents
    Start(start::Args),
    /// Run a task unattended, going on in the next agent at a usage limit
    Run(run::Args),
    /// Show which agents are ready, and which are out of quota until when
    Status,
    /// Print a shell script that puts segue behind agents started by their own name
    Init(init::Args),
    /// Fork a session within its agent
    Branch(branch::Args),
    /// Serve search, transcripts and hand-offs to an agent, over MCP on stdio
    Mcp(mcp::Args),
    /// Write a session as JSON Lines, Markdown or one HTML page
    Export(export::Args),
    /// Make a native session from a web chat, pasted text or an export
    Import(import::Args),
    /// Archive sessions, safe from their agent's clean-up
    Keep(keep::Args),
    /// Make a project's sessions follow it to its new folder
    Move(moving::Args),
    /// Make a healthy or a smaller session of one that its agent refuses
    Repair(repair::Args),
    /// Give a session another title
    Rename(rename::Args),
    /// Move superseded copies, or old sessions, to the trash
    Prune(prune::Args),
    /// Answer another machine's segue on stdio
    #[command(hide = true)]
    Link,
    /// Print a completion script for a shell
    Completions(manual::Args),
    /// Print the man page
    Man,
    /// Install /segue and the MCP server in every installed agent
    Setup(setup::Args),
    /// Bring MCP servers, skills, commands, sub-agents, instructions, rules and memory to another agent
    Carry(carry::Args),
    /// Resume a session, and ask its agent to write down what it learned
    Compound(compound::Args),
    /// Check each agent's version, folders and sessions
    Doctor,
    /// Replace segue with its newest release, if the install script put it here
    #[cfg(feature = "update")]
    Update(update::Args),
}

impl Command {
    /// The others must work whatever the settings hold, as an update may be what they need.
    fn follows_settings(&self) -> bool {
        match self {
            Self::Completions(_) | Self::Man | Self::Init(_) | Self::Start(_) | Self::Link => false,
            #[cfg(feature = "update")]
            Self::Update(_) => false,
            _ => true,
        }
    }
}

/// What every command is given.
#[derive(Debug)]
pub struct Context {
    pub segue: Segue,
    pub json: bool,
}

pub type Outcome = anyhow::Result<ExitCode>;

pub fn run(cli: Cli) -> Outcome {
    let context = &Context { segue: interchange::extend(Segue::new(Env::from_process()?)), json: cli.json };
    if !cli.is_read_only {
        WriteLock::recover(context.segue.env());
    }
    if cli.command.as_ref().is_none_or(Command::follows_settings) {
        check_settings(&context.segue)?;
    }
    if !cli.is_read_only && !matches!(cli.command, Some(Command::Keep(_) | Command::Prune(_))) {
        keep::in_background_if_due(&context.segue);
    }
    if cli.command.is_none()
        && !cli.json
        && inside::is_inside(&context.segue)
        && context.segue.current().is_ok()
    {
        return inside::run(context, inside::Wish::default(), &Default::default());
    }
    let Some(command) = cli.command else { return pick::run(context) };
    match command {
        Command::List(args) => list::run(context, args),
        Command::Show(args) => show::run(context, args),
        Command::Transcript(args) => transcript::run(context, args),
        Command::Search(args) => search::run(context, args),
        Command::Info(args) => info::run(context, args),
        Command::Convert(args) => convert::run(context, args),
        Command::Resume(args) => resume::run(context, args),
        Command::Start(args) => start::run(context, args),
        Command::Run(args) => run::run(context, args),
        Command::Status => status::run(context),
        Command::Init(args) => init::run(context, args),
        Command::Branch(args) => branch::run(context, args),
        Command::Mcp(args) => mcp::run(context, args),
        Command::Export(args) => export::run(context, args),
        Command::Import(args) => import::run(context, args),
        Command::Move(args) => moving::run(context, args),
        Command::Repair(args) => repair::run(context, args),
        Command::Rename(args) => rename::run(context, args),
        Command::Prune(args) => prune::run(context, args),
        Command::Link => crate::remote::serve(context),
        Command::Keep(args) => keep::run(context, args),
        Command::Completions(args) => manual::completions(args),
        Command::Man => manual::man(),
        Command::Setup(args) => setup::run(context, args),
        Command::Carry(args) => carry::run(context, args),
        Command::Compound(args) => compound::run(context, args),
        Command::Doctor => doctor::run(context),
        #[cfg(feature = "update")]
        Command::Update(args) => update::run(context, args),
    }
}

fn check_settings(segue: &Segue) -> anyhow::Result<()> {
    segue.check_settings()?;
    for path in segue.missing_restricted_paths() {
        crate::output::warning(format_args!(
            "share_with is set for {path}, which does not exist; check its spelling"
        ));
    }
    Ok(())
}
