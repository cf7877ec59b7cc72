//! Pi, and its fork oh-my-pi: one JSON Lines file to a session, whose entries form a tree.

mod config;
mod edit;
mod omp;
mod read;
mod records;
mod settings;
mod store;
mod switching;
mod tools;
mod window;
mod write;

use session_core::kit::*;

use self::Flavor::{Omp, Pi};
pub use self::omp::OMP;

/// The Pi coding agent.
pub static PI: Agent = Agent {
    root_vars: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Pi),
    editor: Some(&Pi),
    launcher: Some(Launcher::new(Resume::ById("--session"), &[]).with_first_prompt(FirstPrompt::AfterDashes)),
    current: Some(Current { marker: "PI_CODING_AGENT", find: Some(current_session) }),
    switching: Some(switching::SWITCHING),
    config: Some(config::config),
    ..Agent::new(FORMAT.agent, "Pi", "pi", &Pi)
};

static FORMAT: Format = Format {
    agent: AgentId::new("pi"),
    recognise: |_, head| read::recognise(Pi, head),
    decode: |source| read::decode(Pi, source),
    encoder: Some(Encoder::new(|batch, out| write::write(Pi, None, batch, out))),
};

/// An agent of this family. It implements the store, the writer and the editor.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Flavor {
    Pi,
    Omp,
}

impl Flavor {
    fn agent(self) -> &'static Agent {
        match self {
            Pi => &PI,
            Omp => &OMP,
        }
    }

    fn parser(self) -> linked::Parser<records::Own> {
        match self {
            Pi => |line, report| records::parse(Pi, line, report),
            Omp => |line, report| records::parse(Omp, line, report),
        }
    }
}

/// Pi sets `PI_SESSION_ID` only for the model's commands, so in a typed command it may be that of an outer Pi.
/// segue's extension sets its own variable for every command.
fn current_session(env: &Env) -> Result<Option<SessionId>> {
    Ok(env.var("SEGUE_PI_SESSION").or(env.var("PI_SESSION_ID")).and_then(|id| id.parse().ok()))
}
