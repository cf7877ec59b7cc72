//! A read-only adapter for an agent that keeps each session in `~/chats/<id>.jsonl`, one Chat Completions message
//! to a line. It hands the session that is named on the command line to Codex, in the current folder.
#![allow(clippy::print_stdout)]

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::kit::{
    Agent, AgentId, At, Env, Field, Format, IdQuery, Kind, Locator, Meta, Report, Result, SessionId, Source,
    Store, Tool, Toolbox, Transcript, chat, files, jsonl,
};
use segue::{Options, Segue};

const ID: AgentId = AgentId::new("chats");

/// The description that segue is given. Every job that it leaves out is not offered for this agent.
static CHATS: Agent =
    Agent { tools: &TOOLS, format: Some(&FORMAT), ..Agent::new(ID, "My chats", "chats", &Folder) };

/// With this, a call to `run` arrives in another agent as a call to that agent's own shell tool.
static TOOLS: Toolbox = Toolbox::new(&[Tool::new("run", Kind::Shell, &[(Field::Command, "command")])]);

static FORMAT: Format = Format { agent: ID, recognise, decode, encoder: None };

fn recognise(name: &Utf8Path, head: &str) -> Option<SessionId> {
    head.starts_with(r#"{"role":"#).then(|| SessionId::derived_from(name.as_str()))
}

fn decode(source: Source<'_>) -> Result<Transcript> {
    let mut history = source.history();
    let parse = |line: &str, _: &mut Report| serde_json::from_str::<chat::Message>(line).map(Some);
    for (offset, message) in jsonl::read(source.bytes, source.name, &mut history.report, parse)? {
        // A record's key must be the same at every read. This format has no ids, but its lines never move.
        let at = At::key(format!("{}:{offset}", source.session)).with(None, offset, None);
        message.add_to(&mut history, at, &TOOLS);
    }
    Ok(history.into_transcript(Meta::default()))
}

struct Folder;

impl Store for Folder {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![env.home().join("chats")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        files::sessions_in(&env.home().join("chats"), 0, ".jsonl", |id| query.matches(id))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        FORMAT.load(session)
    }
}

fn main() -> segue::Result<()> {
    let segue = Segue::new(Env::from_process()?).with_agent(&CHATS);
    let chat = segue.select(&std::env::args().nth(1).unwrap_or_else(|| "chats".into()))?;
    let options = Options::default().with_cwd(Some(".".into()));
    let copy = segue.convert(&chat, segue.agent("codex")?, &options)?;
    println!("{}", copy.session.launch(copy.row.workspace.as_deref(), &Default::default())?);
    Ok(())
}
