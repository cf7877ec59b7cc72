//! A recorded session on a machine where its agent runs.

use session_core::agent::{Agent, Hold, Locator};
use session_core::env::Process;

use crate::{FakeSystem, Fixture, Scratch};

/// An agent's fixture `tools`, in a home where the agent's program is process 7.
#[derive(Debug)]
pub struct Running<'a> {
    agent: &'a Agent,
    /// The home.
    pub scratch: Scratch,
    /// The fixture's session.
    pub session: Locator,
}

impl<'a> Running<'a> {
    /// Copies the fixture into a new home.
    pub fn new(agent: &'a Agent) -> Self {
        let process = Process { pid: 7, argv: vec![agent.program.into()], ..Process::default() };
        let scratch = Scratch::with_system(FakeSystem::default().with_process(process));
        let fixture = Fixture::named(agent.id, "tools");
        scratch.copy_in(&fixture.folder);
        Self { agent, session: fixture.locate(agent, &scratch), scratch }
    }

    /// Adds a line to the session's file.
    pub fn append(&self, line: &str) {
        let path = &self.session.path;
        self.scratch.write(path, std::fs::read_to_string(path).unwrap() + line + "\n");
    }

    /// Whether the adapter takes the session to be open in its agent.
    pub fn is_busy(&self) -> bool {
        matches!(self.agent.editor.unwrap().hold(&self.scratch.env, &self.session, None), Hold::Busy)
    }

    /// Whether the adapter takes the session to end at a usage limit.
    pub fn is_spent(&self) -> bool {
        let standing = (self.agent.switching.unwrap().standing)(&self.scratch.env, &self.session);
        standing.unwrap().quota.unwrap().is_spent
    }
}
