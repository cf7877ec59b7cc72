use camino::Utf8PathBuf;
use session_core::SessionRef;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a session could not be found, handed over or launched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] session_core::Error),
    #[error("unknown agent {name:?}; {}", choices(installed, others))]
    UnknownAgent { name: String, installed: Vec<String>, others: Vec<String> },
    #[error("no sessions found; searched:{}", indented(searched))]
    NoSessions { searched: Vec<Utf8PathBuf> },
    #[error(
        "session {selector:?} not found: no id starts with it, and no title or file is named so; see `segue list --all`"
    )]
    NotFound { selector: String },
    #[error("`current` is the session that runs this command, and no agent is running it; try `latest`")]
    NoCurrentSession,
    #[error(
        "cannot tell which {agent} session this is, or it is still empty; name one from `segue list`, or run `segue setup` and restart {agent}"
    )]
    CurrentUnknown { agent: &'static str },
    #[error("{selector:?} is ambiguous; name one of these:{}", indented(matches))]
    Ambiguous { selector: String, matches: Vec<String> },
    #[error("{path} is not a session in any recognised format; name a file from an agent's store")]
    Unrecognised { path: Utf8PathBuf },
    #[error("the workspace of {session}, {path}, no longer exists; name a folder with --cwd")]
    WorkspaceGone { session: SessionRef, path: Utf8PathBuf },
    #[error("{session} does not say which workspace it ran in; name a folder with --cwd")]
    WorkspaceUnknown { session: SessionRef },
    #[error("{path} is not a folder; give --cwd one that exists")]
    NotAFolder { path: Utf8PathBuf },
    #[error("segue cannot {what} {agent}; {advice}")]
    Unsupported { agent: &'static str, what: &'static str, advice: &'static str },
    #[error("cannot use the settings in {path}: {cause}; correct the file or remove it")]
    Settings { path: Utf8PathBuf, cause: String },
    #[error(
        "this conversation may not go to {target}: {path} is shared with {allowed}; choose another agent, or change share_with in {settings}"
    )]
    NotShared { target: String, path: Utf8PathBuf, allowed: String, settings: Utf8PathBuf },
    #[error(
        "this conversation comes from {lender:?}, whose share_with lets only {allowed} have it here; choose one of those, or change share_with there and send it again with --new"
    )]
    OnLoan { lender: String, allowed: String },
    #[error(
        "{name:?} is not a host's name; give one that `ssh` takes: letters, digits, dots and hyphens, or USER@HOST"
    )]
    NotAHost { name: String },
    #[error("{path} is not a folder; move the project there first, and then its sessions")]
    NotMoved { path: Utf8PathBuf },
    #[error("no session ran in {path}; `segue list --all` shows each session's folder")]
    NothingToMove { path: Utf8PathBuf },
    #[error("cannot add to {session}: {why}")]
    CannotAdd { session: SessionRef, why: &'static str },
    #[error("cannot rename {session}: {why}")]
    CannotRename { session: SessionRef, why: &'static str },
    #[error("{session} may be open in {agent}; quit {agent} there, and try again")]
    Running { session: SessionRef, agent: &'static str },
    #[error(
        "{path} is not in the store of {agent}, so segue leaves it alone; change or remove the file yourself"
    )]
    NotInStore { path: Utf8PathBuf, agent: &'static str },
    #[error("there is no turn {turn}: {session} has turns 1 to {turns}; see `segue show {session}`")]
    NoSuchTurn { session: SessionRef, turn: usize, turns: usize },
}

fn choices(installed: &[String], others: &[String]) -> String {
    match (installed.join(", "), others.join(", ")) {
        (only, none) | (none, only) if none.is_empty() => format!("choose one of: {only}"),
        (installed, others) => format!("choose one of: {installed}\n  Not installed: {others}"),
    }
}

fn indented(items: &[impl std::fmt::Display]) -> String {
    items.iter().map(|item| format!("\n  {item}")).collect()
}
