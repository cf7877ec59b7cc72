//! A read-only adapter for `~/chats/<id>.txt`, whose lines are a prompt and a reply in turn.
//! It hands the chat named on the command line to Codex, in the current folder.
#![allow(clippy::print_stdout)]

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::agent::{Agent, IdQuery, Locator, Row, Store};
use segue::core::read::{At, History, files};
use segue::core::{AgentId, Meta, Part, Reply, Result, SessionRef, Transcript};
use segue::{Env, Options, Segue};

const ID: AgentId = AgentId::new("chats");
static CHATS: Agent = Agent::new(ID, "My chats", "chats", &Chats);

struct Chats;

impl Store for Chats {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![env.home().join("chats")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let wanted = |name: &str| name.strip_suffix(".txt").is_some_and(|id| query.matches(id));
        let paths = files::walk(&self.roots(env)[0], 0, &wanted)?.into_iter();
        Ok(paths.filter_map(|path| Some(Locator::new(path.file_stem()?.parse().ok()?, path))).collect())
    }

    fn sniff(&self, _: &Env, _: &Utf8Path, _: &str) -> Option<Locator> {
        None
    }

    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        Ok(Row::of(&self.read(env, session)?, session))
    }

    fn read(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let mut history = History::new(SessionRef { agent: ID, id: session.id.clone() });
        for (number, line) in files::read_text(&session.path, u64::MAX)?.lines().enumerate() {
            let at = At::key(format!("{}:{number}", session.id));
            if number % 2 == 0 {
                history.prompt(at, vec![Part::text(line)]);
            } else {
                history.reply(at, Reply::saying(line));
            }
        }
        history.finish(Meta::default(), &session.path)
    }
}

fn main() -> segue::Result<()> {
    let segue = Segue::new(Env::from_process()?).with_agent(&CHATS);
    let chat = segue.select(&std::env::args().nth(1).unwrap_or_else(|| "chats".into()))?;
    let options = Options { cwd: Some(".".into()), ..Options::default() };
    let copy = segue.convert(&chat, segue.agent("codex")?, &options)?;
    println!("{}", copy.session.launch(copy.row.workspace.as_deref(), &Default::default())?);
    Ok(())
}
