use camino::Utf8PathBuf;
use segue::HostName;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why another machine could not be asked. What it said is made printable first.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Segue(#[from] segue::Error),
    #[error(transparent)]
    Core(#[from] session_core::Error),
    #[error(transparent)]
    Search(#[from] search::Error),
    #[error("cannot reach {host}: {cause}; check that `ssh {host}` works")]
    Unreachable { host: HostName, cause: String },
    #[error("segue is not installed on {host}; install it there, on PATH or in ~/.local/bin or ~/.cargo/bin")]
    NotInstalled { host: HostName },
    #[error("the segue on {host} is too old to speak to this one; update it there")]
    TooOld { host: HostName },
    #[error("the segue on {host} is {release}, which is too new to speak to this one; update segue here")]
    TooNew { host: HostName, release: String },
    #[error("the link was lost ({cause}); nothing was left half-written, so run the command again")]
    Dropped { cause: std::io::Error },
    #[error("the other machine sent {what}; check the segue that is installed there")]
    Nonsense { what: String },
    #[error("on {host}: {message}")]
    There { host: HostName, message: String },
    #[error("no folder here matches {theirs}, where the conversation ran; name one with --cwd")]
    NoWorkspace { theirs: Utf8PathBuf },
}
