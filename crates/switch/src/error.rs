use std::io;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an agent could not be started or left.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Segue(#[from] segue::Error),
    #[error("{agent} is not installed: `{program}` is not on PATH; install it, or name another agent")]
    NotInstalled { agent: &'static str, program: &'static str },
    #[error("cannot start {agent}: {cause}; try it yourself: {command}")]
    Start { agent: &'static str, command: String, cause: io::Error },
    #[error("segue cannot run {agent} unattended; leave it out of --in")]
    NotHeadless { agent: &'static str },
    #[error(
        "this conversation may not go to {agent}; choose another agent, or change share_with in the settings"
    )]
    NotShared { agent: String },
    #[error("{agent} is still working; let the turn end or stop it, and then ask again")]
    Working { agent: &'static str },
    #[error("this session has no conversation to hand over yet")]
    NoConversation,
    #[error("cannot wait behind the agent: {0}; check that TMPDIR names a folder that you can write to")]
    Wait(io::Error),
}

impl From<segue::core::Error> for Error {
    fn from(error: segue::core::Error) -> Self {
        Self::Segue(error.into())
    }
}

impl Error {
    /// Fails if the command of `agent` is not on the `PATH`.
    pub fn unless_installed(agent: &segue::Installation) -> Result<()> {
        let missing = || Self::NotInstalled { agent: agent.name(), program: agent.agent.program };
        agent.is_installed().then_some(()).ok_or_else(missing)
    }

    pub(crate) fn is_not_shared(&self) -> bool {
        matches!(self, Self::NotShared { .. } | Self::Segue(segue::Error::NotShared { .. }))
    }
}
