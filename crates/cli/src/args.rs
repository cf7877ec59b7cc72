//! The command line. Each command's own arguments are beside its code, in `commands/`.

use std::ffi::{OsStr, OsString};

use camino::Utf8PathBuf;
use clap::builder::{PossibleValue, RangedU64ValueParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Arg, Args, CommandFactory, FromArgMatches, Parser, Subcommand};
use search::{ChangedFile, Query, When};
use segue::core::AgentId;
use segue::registry::AGENTS;
use segue::{CopyOptions, Env, Filter, HostName, Options, Segue};
use switch::Orders;

use crate::commands::Command;

const SELECTORS: &str = "\
SESSION is an id or a unique prefix of one, AGENT:ID, an exact title, `latest`, an agent's name (its latest),
`current` (the one that runs the command), or a path. With `resume` and `convert`, SESSION@HOST is one on another machine.
`segue AGENT` is short for `segue resume latest --in AGENT`; run by an agent, it hands that session over.
AGENT is a name such as claude, codex or gemini; `segue doctor` lists them all.";

/// Find any coding agent's past session and continue it in any other agent.
#[derive(Debug, Parser)]
#[command(name = "segue", version, after_help = SELECTORS)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Option<Command>,
    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
    /// Whether the command was told to change nothing.
    #[arg(skip)]
    pub is_read_only: bool,
}

impl Cli {
    /// Exits with the usage if the arguments are wrong.
    pub fn from_process() -> Self {
        let matches =
            crate::help::grouped(Self::command()).get_matches_from(expand_shorthand(std::env::args_os()));
        let has = |flag: &&str| {
            matches.subcommand().is_some_and(|(_, own)| matches!(own.try_get_one(flag), Ok(Some(true))))
        };
        let cli = Self::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
        Self { is_read_only: ["dry_run", "read_only"].iter().any(has), ..cli }
    }
}

/// `segue AGENT …` becomes `segue resume latest --in AGENT …`. A named account counts as an agent.
fn expand_shorthand(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut arguments: Vec<_> = arguments.collect();
    let is_target = |word: &OsString| {
        let is_command = word
            .to_str()
            .is_none_or(|word| word.starts_with('-') || word == "help" || Command::has_subcommand(word));
        !is_command
            && agent_or_root()
                .parse_ref(&clap::Command::new("segue"), None, &word.to_ascii_lowercase())
                .is_ok()
    };
    if arguments.get(1).is_some_and(is_target) {
        arguments.splice(1..1, ["resume", "latest", "--in"].map(OsString::from));
    }
    arguments
}

/// Accepts the name of an agent or of its program, in any letter case.
pub fn agent() -> impl TypedValueParser<Value = AgentId> {
    AgentName { takes_root: false }
}

/// Accepts what [`agent`] does, and the name of a root in the settings.
pub fn agent_or_root() -> impl TypedValueParser<Value = AgentId> {
    AgentName { takes_root: true }
}

#[derive(Debug, Clone, Copy)]
struct AgentName {
    takes_root: bool,
}

impl TypedValueParser for AgentName {
    type Value = AgentId;

    fn parse_ref(
        &self,
        command: &clap::Command,
        _: Option<&Arg>,
        name: &OsStr,
    ) -> Result<AgentId, clap::Error> {
        let name = name.to_string_lossy();
        // The settings are read only for a name that is no built-in agent's.
        if let Some(agent) = AGENTS.iter().find(|agent| agent.id.as_str().eq_ignore_ascii_case(&name)) {
            return Ok(agent.id);
        }
        let refuse =
            |cause: String| clap::Error::raw(ErrorKind::InvalidValue, cause + "\n").with_cmd(command);
        let segue = Segue::new(Env::from_process().map_err(|error| refuse(error.to_string()))?);
        // An unknown name may be one that faulty settings were meant to declare.
        let found = segue
            .agent(&name)
            .map_err(|unknown| refuse(segue.check_settings().err().unwrap_or(unknown).to_string()))?;
        let is_root = found.account() != found.id() && found.account().as_str().eq_ignore_ascii_case(&name);
        match (is_root, self.takes_root) {
            (false, _) => Ok(found.id()),
            (true, true) => Ok(found.account()),
            (true, false) => {
                Err(refuse(format!("{name:?} is one store of an agent; name the agent, {}", found.id())))
            }
        }
    }

    /// For completions. Help leaves them out, as there are so many.
    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        Some(Box::new(AGENTS.iter().map(|agent| agent.id.as_str().into())))
    }
}

/// An agent or a root, here or on another machine.
#[derive(Debug, Clone)]
pub struct Destination {
    pub agent: AgentId,
    pub host: Option<HostName>,
}

/// Accepts what [`agent_or_root`] does, and `AGENT@HOST`.
#[derive(Debug, Clone, Copy)]
pub struct AgentAnywhere;

impl TypedValueParser for AgentAnywhere {
    type Value = Destination;

    fn parse_ref(
        &self,
        command: &clap::Command,
        arg: Option<&Arg>,
        text: &OsStr,
    ) -> Result<Destination, clap::Error> {
        let Some((agent, host)) = text.to_str().and_then(|text| text.split_once('@')) else {
            return Ok(Destination { agent: agent_or_root().parse_ref(command, arg, text)?, host: None });
        };
        // Only the other machine knows its own roots.
        let agent =
            (|name: &str| name.to_lowercase().parse::<AgentId>()).parse_ref(command, arg, agent.as_ref())?;
        Ok(Destination { agent, host: Some(str::parse::<HostName>.parse_ref(command, arg, host.as_ref())?) })
    }

    fn possible_values(&self) -> Option<Box<dyn Iterator<Item = PossibleValue> + '_>> {
        AgentName { takes_root: true }.possible_values()
    }
}

/// Accepts a number from 1.
pub fn positive() -> RangedU64ValueParser<usize> {
    RangedU64ValueParser::new().range(1..)
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Filters")]
pub struct FilterArgs {
    /// Only this agent's sessions; may be repeated
    #[arg(long, value_parser = agent(), hide_possible_values = true, value_delimiter = ',')]
    agent: Vec<AgentId>,
    /// Those on this machine instead, over ssh; may be repeated
    #[arg(long = "host", value_name = "HOST", value_delimiter = ',')]
    pub hosts: Vec<HostName>,
    /// Only this git repository's, with its subfolders and worktrees
    #[arg(long)]
    here: bool,
    /// Only those that ran in this folder or below it
    #[arg(long, value_name = "DIR")]
    workspace: Option<Utf8PathBuf>,
    /// Only those updated since then: a date, a time, or an age such as 3d
    #[arg(long, value_name = "WHEN")]
    since: Option<When>,
    /// Only those last updated by then
    #[arg(long, value_name = "WHEN")]
    until: Option<When>,
    /// Only those that changed this file; a path that names nothing here matches by its ending
    #[arg(long, value_name = "PATH")]
    file: Option<Utf8PathBuf>,
    /// At most this many
    #[arg(long, short = 'n', value_name = "N", value_parser = positive())]
    limit: Option<usize>,
}

impl FilterArgs {
    /// A query with no text for other machines, whose paths are not expanded here.
    pub fn to_remote_query(&self, env: &Env, all: bool) -> anyhow::Result<hosts::Query> {
        Ok(hosts::Query {
            file: self.file.as_ref().map(ToString::to_string),
            agents: self.agent.clone(),
            here: self.here,
            workspace: self.workspace.clone(),
            since: self.since.as_ref().map(|when| when.start(env.now())).transpose()?,
            until: self.until.as_ref().map(|when| when.end(env.now())).transpose()?,
            limit: self.limit,
            all,
            ..hosts::Query::default()
        })
    }

    /// A query with no text.
    pub fn into_query(self, env: &Env, all: bool) -> anyhow::Result<Query> {
        let file = self.file.map(|path| ChangedFile::new(env, path.as_str()));
        let filter = Filter {
            agents: self.agent,
            here: self.here.then(|| env.cwd().to_owned()),
            workspace: self.workspace.map(|folder| env.expand(folder.as_str(), env.cwd())),
            since: self.since.map(|when| when.start(env.now())).transpose()?,
            until: self.until.map(|when| when.end(env.now())).transpose()?,
            limit: self.limit,
            all,
        };
        Ok(Query { file, filter, ..Query::default() })
    }
}

#[derive(Debug, Default, Args)]
pub struct ThenArgs {
    /// At a usage limit, go on in these agents, in order [default: `then` in the settings]
    #[arg(long, value_name = "AGENTS", value_parser = agent_or_root(), hide_possible_values = true, value_delimiter = ',', num_args = 0..=1)]
    pub then: Option<Vec<AgentId>>,
}

impl ThenArgs {
    pub fn into_orders(self, segue: &Segue, yolo: bool) -> Orders {
        Orders { then: self.then.unwrap_or_else(|| segue.then().to_vec()), yolo }
    }
}

#[derive(Debug, Default, Args)]
#[command(next_help_heading = "Hand-off")]
pub struct HandOffArgs {
    /// Carry only the last N turns
    #[arg(long, value_name = "N", value_parser = positive())]
    scope: Option<usize>,
    /// Go on in this folder instead of the session's own
    #[arg(long, value_name = "DIR")]
    cwd: Option<Utf8PathBuf>,
    /// The most tokens of history, such as 80000 or 80k [default: up to half the target's window]
    #[arg(long, value_name = "TOKENS", value_parser = tokens)]
    budget: Option<usize>,
    /// Make an independent session instead of updating the conversation's copy
    #[arg(long)]
    new: bool,
    /// Do not mask credentials
    #[arg(long)]
    allow_secrets: bool,
}

impl HandOffArgs {
    pub fn into_options(self, dry_run: bool) -> Options {
        let Self { scope, cwd, budget, new, allow_secrets } = self;
        Options::default()
            .with_copy(
                CopyOptions::default()
                    .with_scope(scope)
                    .with_budget(budget)
                    .with_allow_secrets(allow_secrets),
            )
            .with_cwd(cwd)
            .with_new(new)
            .with_dry_run(dry_run)
    }
}

/// Accepts a number of tokens.
pub fn tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_ascii_lowercase().replace([',', '_'], "");
    let (digits, unit) = [("k", 1000), ("m", 1_000_000)]
        .into_iter()
        .find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)))
        .unwrap_or((&text, 1));
    let count = digits.parse::<usize>().ok().and_then(|number| number.checked_mul(unit));
    count.filter(|count| *count >= 500).ok_or("give a number of tokens from 500, such as 80000 or 80k")
}
