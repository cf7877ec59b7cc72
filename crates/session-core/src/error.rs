use std::io;

use camino::{Utf8Path, Utf8PathBuf};

use crate::read::limits::{PastLimit, past};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a session could not be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error("cannot {action} {path}: {cause}; {}", next_step(cause))]
    Io { action: &'static str, path: Utf8PathBuf, cause: io::Error },
    #[error("cannot understand {path}: {cause}")]
    Unreadable { path: Utf8PathBuf, cause: String },
    #[error("{path} holds no conversation; pick another session")]
    Empty { path: Utf8PathBuf },
    #[error("{path} is past a limit: {limit}; split it or pick another session")]
    TooLarge { path: Utf8PathBuf, limit: &'static str },
    #[error("{path} changed while segue was adding to it; run the command again")]
    Changed { path: Utf8PathBuf },
    #[error("{text:?} is not a valid {what}")]
    Invalid { what: &'static str, text: String },
    #[error("`{program}` is needed for this and is not on PATH; install it and try again")]
    NotInstalled { program: String },
    #[error("`{program}` failed: {cause}")]
    Program { program: String, cause: String },
    /// The store's state rules the operation out. The message says why, and what to do.
    #[error("{0}")]
    Refused(String),
}

impl Error {
    /// The file at `path` is not what it should be.
    pub fn unreadable(path: &Utf8Path, cause: impl ToString) -> Self {
        Self::Unreadable { path: path.to_owned(), cause: cause.to_string() }
    }
}

fn next_step(cause: &io::Error) -> &'static str {
    use io::ErrorKind::*;
    match cause.kind() {
        StorageFull | QuotaExceeded | FileTooLarge => "free some space and try again",
        PermissionDenied | ReadOnlyFilesystem => "check its permissions",
        InvalidData | UnexpectedEof => "restore it from a backup",
        _ => "check the path and try again",
    }
}

/// Names the file and the action in an I/O error.
///
/// ```
/// use session_core::IoContext;
/// let error = std::fs::read("/no/such").at("read", "/no/such".as_ref()).unwrap_err();
/// assert!(error.to_string().starts_with("cannot read /no/such"));
/// ```
pub trait IoContext<T> {
    /// `action` completes "cannot …".
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T>;
}

impl<T> IoContext<T> for io::Result<T> {
    fn at(self, action: &'static str, path: &Utf8Path) -> Result<T> {
        self.map_err(|cause| match cause.get_ref().and_then(|cause| cause.downcast_ref()) {
            Some(PastLimit(limit)) => past(path, limit),
            None => Error::Io { action, path: path.to_owned(), cause },
        })
    }
}
