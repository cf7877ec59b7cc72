use camino::Utf8PathBuf;
use semver::Version;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why segue was not updated. The installed program is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Core(#[from] session_core::Error),
    #[error("{path} was not installed by segue's install script; {advice}")]
    Managed { path: Utf8PathBuf, advice: &'static str },
    #[error("{variable} is {address:?}, which is not an https address; change or unset it")]
    Insecure { variable: &'static str, address: String },
    #[error("cannot fetch {address}: {cause}; check the connection, and try again")]
    Fetch { address: String, cause: String },
    #[error("{address} does not match its published checksum, so nothing was changed; try again")]
    Checksum { address: String },
    #[error("segue {version} is of no use here, so nothing was changed: {cause}; install it with cargo")]
    Unusable { version: Version, cause: String },
}
