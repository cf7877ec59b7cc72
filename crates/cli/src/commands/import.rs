use std::io::IsTerminal;
use std::process::ExitCode;

use anyhow::bail;
use camino::Utf8PathBuf;
use clap::ArgGroup;
use interchange::import::{ChatRow, Source};
use segue::core::{AgentId, SessionRef};
use segue::{Env, Segue, Snapshot};

use super::{Context, Outcome};
use crate::args::{self, HandOffArgs};
use crate::hand_off;
use crate::output::{self, DIM, short_path};

#[derive(Debug, clap::Args)]
#[command(group = ArgGroup::new("source").required(true), group = ArgGroup::new("goal").required(true))]
pub struct Args {
    /// A public ChatGPT or Claude share link
    #[arg(long, group = "source", conflicts_with = "as_note")]
    url: Option<String>,
    /// A saved page, an account export, text, JSON messages, an agent's session or segue's export
    #[arg(long, group = "source")]
    file: Option<Utf8PathBuf>,
    /// The same, from standard input
    #[arg(long, group = "source")]
    stdin: bool,
    /// Make a session in this agent, or update the one that an earlier import made
    #[arg(long, group = "goal", value_name = "AGENT", value_parser = args::agent_or_root(), hide_possible_values = true)]
    to: Option<AgentId>,
    /// Add the messages to this session, which must not be open
    #[arg(long, group = "goal", value_name = "AGENT:ID", value_parser = session, conflicts_with_all = ["cwd", "new"])]
    into: Option<SessionRef>,
    /// List the chats of an account export
    #[arg(long, group = "goal")]
    list: bool,
    /// Which chat of an account export: its number in --list, its id or its title
    #[arg(long, conflicts_with = "list")]
    chat: Option<String>,
    /// Take all the text as one message from you
    #[arg(long, conflicts_with_all = ["chat", "list"])]
    as_note: bool,
    /// Show what would be carried and lost, and write nothing
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    hand_off: HandOffArgs,
}

fn session(text: &str) -> Result<SessionRef, &'static str> {
    let parse = |(agent, id): (&str, &str)| format!("{}:{id}", agent.to_lowercase()).parse().ok();
    text.trim()
        .split_once(':')
        .and_then(parse)
        .ok_or("give an agent and an id from `segue list`, as in codex:019a")
}

pub fn run(context: &Context, args: Args) -> Outcome {
    let (segue, env) = (&context.segue, context.segue.env());
    let into = args.into.map(|session| segue.select_stored(&session.to_string())).transpose()?;
    let source = match (args.url, args.file) {
        (Some(link), _) => fetch(env, &link)?,
        (_, Some(path)) if path != "-" => Source::file(env, &path)?,
        _ => {
            if std::io::stdin().is_terminal() {
                output::note("Paste the conversation, then press Ctrl-D on a line of its own.");
            }
            Source::stream(env, "standard input", std::io::stdin().lock())?
        }
    };
    let read =
        || if args.as_note { Ok(source.read_as_note(segue)?) } else { read(segue, &source, args.chat) };
    let options = args.hand_off.into_options(args.dry_run);
    let done = match (args.to, into) {
        (_, Some(session)) => segue.import_into(read()?, &session, &options)?,
        (Some(agent), _) => {
            let snapshot = read()?;
            let workspace = snapshot.transcript.meta.workspace.as_deref();
            if let Some(gone) = workspace.filter(|path| options.cwd.is_none() && !path.is_dir()) {
                let (gone, here) = (short_path(env, gone), short_path(env, env.cwd()));
                output::note(format_args!(
                    "There is no {gone} here, so it goes on in {here}; --cwd names another."
                ));
            }
            segue.import(snapshot, segue.agent(agent.as_str())?, &options)?
        }
        (None, None) => {
            let chats = source.chats(segue)?;
            if context.json { output::json(&chats) } else { output::print(&table(&chats)) }?;
            return Ok(ExitCode::SUCCESS);
        }
    };
    hand_off::print(context, &done)
}

/// Of several chats, a person at a terminal is asked which; anyone else is shown the first few.
fn read(segue: &Segue, source: &Source, chat: Option<String>) -> anyhow::Result<Snapshot> {
    const MOST_SHOWN: usize = 20;
    let read = source.read(segue, chat.as_deref());
    if let Err(interchange::Error::ManyChats { chats, .. }) = &read {
        if output::is_interactive() {
            output::note(format_args!("{}Which chat? Give its number or its title.", table(chats)));
            match std::io::stdin().lines().next().transpose()?.filter(|answer| !answer.trim().is_empty()) {
                Some(answer) => return self::read(segue, source, Some(answer)),
                None => bail!("nothing was imported; pick a chat with --chat NUMBER"),
            }
        }
        let more = if chats.len() > MOST_SHOWN { "…; --list shows them all" } else { "" };
        output::note((table(&chats[..chats.len().min(MOST_SHOWN)]) + more).trim_end());
    }
    Ok(read?)
}

fn table(chats: &[ChatRow]) -> String {
    let line = |chat: &ChatRow| {
        let day = chat.updated.map(|time| time.strftime("%Y-%m-%d").to_string()).unwrap_or_default();
        format!(
            "{:>6}  {day:<10}  {}\n",
            chat.number,
            if chat.title.is_empty() { "Untitled" } else { &chat.title }
        )
    };
    format!("{DIM}NUMBER  UPDATED     TITLE{DIM:#}\n{}", chats.iter().map(line).collect::<String>())
}

#[cfg(feature = "url")]
fn fetch(env: &Env, link: &str) -> anyhow::Result<Source> {
    Ok(link.parse::<interchange::share::Link>()?.fetch(env)?)
}

#[cfg(not(feature = "url"))]
fn fetch(_: &Env, _: &str) -> anyhow::Result<Source> {
    bail!("this build has no network code; save the page from a browser and use --file")
}
