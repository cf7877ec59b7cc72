//! An agent that the settings declare as a fork of a known one.
//!
//! The known agent's adapter does the work. It is given a world in which its store is the fork's folder and its
//! program is the fork's, and what it returns is given the fork's name.

use std::io;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use session_core::env::{Output, System};
use session_core::kit::*;

use super::file;

/// An [`Agent`] lives as long as the process. Each is made once, though a server reads the settings again and again.
static DECLARED: Mutex<Vec<(&'static Fork, &'static Agent)>> = Mutex::new(Vec::new());

/// Implements the store, the writer and the editor.
#[derive(Debug)]
struct Fork {
    id: AgentId,
    base: &'static Agent,
    folder: Utf8PathBuf,
    /// The value for the variable that moves the base's store: the folder, or the database in it.
    store: Utf8PathBuf,
    /// The program, then its arguments.
    resume: Vec<String>,
}

/// The declared agent, or why there is none. `None` if this build was made without the agent that it is a fork of.
pub fn declare(
    env: &Env,
    declared: &file::Fork,
    known: &[&'static Agent],
) -> Result<Option<&'static Agent>, String> {
    let (id, format) = (declared.name.0, declared.format.0);
    if id == AgentId::SEGUE || known.iter().any(|agent| agent.id == id) {
        return Err(format!("the name \"{id}\" is already an agent's"));
    }
    let can_fork = |agent: &&&Agent| !agent.root_vars.is_empty() && agent.writer.is_some();
    let Some(&base) = known.iter().filter(can_fork).find(|agent| agent.id == format) else {
        let formats: Vec<_> = known.iter().filter(can_fork).map(|agent| agent.id.as_str()).collect();
        let fault = format!("the format of \"{id}\" must be one of: {}", formats.join(", "));
        return if cfg!(feature = "all-agents") { Err(fault) } else { Ok(None) };
    };
    let names_session = |words: &Vec<String>| {
        words.iter().skip(1).any(|word| word.contains("{id}") || word.contains("{path}"))
    };
    let mut resume = shlex::split(&declared.resume).filter(names_session).ok_or_else(|| {
        format!("resume for \"{id}\" must be a command with {{id}} or {{path}} in it, such as \"{id} --resume {{id}}\"")
    })?;
    if resume[0].starts_with("~/") {
        resume[0] = env.expand(&resume[0], env.home()).into();
    }
    let folder = declared.folder.expand(env);
    Ok(Some(Fork { id, base, store: store_in(&folder, id, base), folder, resume }.into_agent()))
}

/// An agent that keeps one database has a variable for that file, not for its folder.
fn store_in(folder: &Utf8Path, id: AgentId, base: &Agent) -> Utf8PathBuf {
    let is_database = |path: &Utf8Path| path.extension() == Some("db");
    let usual = base.store.roots(&Env::new(folder.join("no such home")));
    if is_database(folder) || !usual.first().is_some_and(|root| is_database(root)) {
        return folder.into();
    }
    let (named, mut all) = (folder.join(format!("{id}.db")), files::children(folder).unwrap_or_default());
    all.retain(|path| is_database(path));
    if all.len() == 1 { all.remove(0) } else { named }
}

impl Fork {
    fn into_agent(self) -> &'static Agent {
        let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
        let is_same = |old: &Self| {
            (old.id, old.base.id, &old.store, &old.resume)
                == (self.id, self.base.id, &self.store, &self.resume)
        };
        if let Some((_, agent)) = declared.iter().find(|(old, _)| is_same(old)) {
            return agent;
        }
        let fork: &'static Self = Box::leak(Box::new(self));
        let bypass = fork.base.launcher.map_or(&[][..], |launcher| launcher.bypass_approvals);
        let agent: &'static Agent = Box::leak(Box::new(Agent {
            tools: fork.base.tools,
            writer: Some(fork),
            editor: fork.base.editor.map(|_| fork as &dyn Editor),
            launcher: Some(Launcher::new(Resume::Template(&fork.resume[1..]), bypass)),
            ..Agent::new(fork.id, fork.id.as_str(), &fork.resume[0], fork)
        }));
        declared.push((fork, agent));
        agent
    }

    /// The world in which the base's adapter works on the fork.
    fn world(&self, env: &Env) -> Env {
        let unset = self.base.root_vars.iter().fold(env.clone(), |env, name| env.with_var(name, ""));
        let system = Renamed { real: env.clone(), base: self.base.program, own: self.resume[0].clone() };
        unset.with_var(self.base.root_vars[0], &self.store).with_system(system)
    }

    /// The base may also look in places that its variable does not move. Those hold its own sessions.
    fn holds(&self, path: &Utf8Path) -> bool {
        path.starts_with(&self.folder)
    }

    fn adopt(&self, mut transcript: Transcript) -> Transcript {
        transcript.session.agent = self.id;
        let (own, home) =
            (transcript.entries.iter_mut().filter(|entry| !entry.trace.copied), transcript.session.home());
        own.for_each(|entry| (entry.trace.agent, entry.trace.home) = (self.id, home));
        transcript
    }

    /// The plan, with the fork's program in place of the base's.
    fn adopt_plan<'a>(&self, mut plan: Plan<'a>) -> Result<Plan<'a>> {
        if !self.holds(&plan.session.path) {
            let (path, Self { id, folder, .. }) = (&plan.session.path, self);
            return Err(Error::Refused(format!(
                "{path} is outside {folder}, the folder of {id}; check the project's settings"
            )));
        }
        for step in &mut plan.steps {
            let commands = match step {
                Step::Import { command, undo, .. } => [Some(command), undo.as_mut()],
                Step::Run(command) => [Some(command), None],
                _ => continue,
            };
            commands
                .into_iter()
                .flatten()
                .for_each(|command| rename(command, self.base.program, &self.resume[0]));
        }
        Ok(plan)
    }

    fn writer(&self) -> &'static dyn Writer {
        self.base.writer.expect("only an agent with a writer can be forked")
    }

    fn editor(&self) -> &'static dyn Editor {
        self.base.editor.expect("a fork is an editor only if its base has one")
    }
}

impl Store for Fork {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        self.base.store.roots(&self.world(env)).into_iter().filter(|root| self.holds(root)).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        Ok(self
            .base
            .store
            .find(&self.world(env), query)?
            .into_iter()
            .filter(|each| self.holds(&each.path))
            .collect())
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        Ok(self
            .base
            .store
            .scan(&self.world(env))?
            .into_iter()
            .filter(|(each, _)| self.holds(&each.path))
            .collect())
    }

    fn sniff(&self, env: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        self.base.sniff(&self.world(env), path, head)
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        self.base.store.load(&self.world(env), session).map(|transcript| self.adopt(transcript))
    }

    fn saved_outputs(&self, session: &Locator) -> Vec<Utf8PathBuf> {
        self.base.store.saved_outputs(session)
    }

    fn subagents(&self, session: &Locator) -> Vec<Locator> {
        self.base.store.subagents(session)
    }

    fn peek(&self, env: &Env, session: &Locator) -> Result<Row> {
        let mut row = self.base.store.peek(&self.world(env), session)?;
        row.session.agent = self.id;
        Ok(row)
    }
}

impl Writer for Fork {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        self.writer().profile(&self.world(env), workspace)
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        self.writer().new_id(env, tag)
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        self.adopt_plan(self.writer().encode(&self.world(env), batch)?)
    }
}

impl Editor for Fork {
    fn hold(&self, env: &Env, session: &Locator, workspace: Option<&Utf8Path>) -> Hold {
        self.editor().hold(&self.world(env), session, workspace)
    }

    fn release(&self, env: &Env, session: &Locator) -> Hold {
        self.editor().release(&self.world(env), session)
    }

    fn fork<'a>(&self, env: &Env, fork: session_core::agent::Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let forked = self.editor().fork(&self.world(env), fork)?;
        forked.map(|(plan, cursor)| Ok((self.adopt_plan(plan)?, cursor))).transpose()
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        self.adopt_plan(self.editor().retitle(&self.world(env), session, title)?)
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        self.adopt_plan(self.editor().delete(&self.world(env), session)?)
    }
}

fn rename(command: &mut Command, from: &str, to: &str) {
    if command.program() == from {
        command.argv[0] = to.into();
    }
}

/// The real system, in which the name of the `base` program stands for the fork's `own`.
struct Renamed {
    real: Env,
    base: &'static str,
    own: String,
}

impl System for Renamed {
    fn now(&self) -> jiff::Timestamp {
        self.real.now()
    }

    fn random(&self) -> u128 {
        self.real.system().random()
    }

    fn find_program(&self, env: &Env, name: &str) -> Option<Utf8PathBuf> {
        self.real.system().find_program(env, if name == self.base { &self.own } else { name })
    }

    fn run(&self, env: &Env, command: &Command) -> io::Result<Output> {
        let mut command = command.clone();
        rename(&mut command, self.base, &self.own);
        self.real.system().run(env, &command)
    }

    fn trash(&self, path: &Utf8Path) -> io::Result<()> {
        self.real.system().trash(path)
    }

    fn processes(&self) -> Vec<Process> {
        let (mut all, own) =
            (self.real.system().processes(), Utf8Path::new(&self.own).file_stem().unwrap_or_default());
        all.iter_mut()
            .filter(|process| process.is(own))
            .for_each(|process| process.argv = vec![self.base.into()]);
        all
    }

    fn pid(&self) -> u32 {
        self.real.system().pid()
    }
}
