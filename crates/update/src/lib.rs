//! Replaces the running segue with its newest release, if the install script put it there.
//!
//! ```no_run
//! let env = session_core::Env::from_process()?;
//! let install = update::Install::running(&env)?;
//! let release = install.newest()?;
//! if release.version > update::Version::parse(env!("CARGO_PKG_VERSION"))? {
//!     install.replace_with(&release)?;
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod archive;
mod error;
mod receipt;
mod releases;

use std::io::Write;

use camino::Utf8PathBuf;
pub use error::{Error, Result};
pub use releases::Release;
pub use semver::Version;
use session_core::env::Command;
use session_core::write::{TEMPORARY_PREFIX, WriteLock};
use session_core::{Env, IoContext};

use self::receipt::Receipt;
use self::releases::Releases;

/// The package's name in a release and in the install script's receipt.
const APP: &str = "segue-cli";

/// A segue that may update itself.
#[derive(Debug)]
pub struct Install {
    /// The program.
    pub path: Utf8PathBuf,
    env: Env,
    releases: Releases,
}

impl Install {
    /// The running program. It is an error if a package manager owns it.
    pub fn running(env: &Env) -> Result<Self> {
        let path =
            std::env::current_exe().and_then(|path| path.canonicalize()).at("find", "segue".as_ref())?;
        let path = Utf8PathBuf::from(path.to_string_lossy().as_ref());
        let receipt = Receipt::of(env, &path)?;
        Ok(Self { path, env: env.clone(), releases: Releases::new(env, &receipt.source)? })
    }

    /// The newest release that is no pre-release.
    pub fn newest(&self) -> Result<Release> {
        self.releases.newest()
    }

    /// Replaces the program in one step, once the download has its checksum and the new program starts.
    pub fn replace_with(&self, release: &Release) -> Result<()> {
        let download = self.releases.download(release)?;
        let unusable = |cause| Error::Unusable { version: release.version.clone(), cause };
        let program = archive::program(&download).map_err(|cause| unusable(cause.to_string()))?;

        // With the lock held, one name serves every update, and the next removes what a killed one left.
        let _lock = WriteLock::acquire(&self.env)?;
        let staged =
            self.path.with_file_name(format!("{TEMPORARY_PREFIX}update{}", std::env::consts::EXE_SUFFIX));
        let staged_file = tempfile::TempPath::try_from_path(&staged).at("write", &staged)?;
        let write = |mut file: std::fs::File| {
            file.write_all(&program)?;
            file.set_permissions(self.path.metadata()?.permissions())?;
            file.sync_all()
        };
        std::fs::File::create(&staged).and_then(write).at("replace", &self.path)?;
        let starts = self.env.run(&Command::new([staged.as_str(), "--version"]));
        starts.map_err(|cause| unusable(cause.to_string()))?;

        // Windows lets nothing take the name of a running program.
        #[cfg(windows)]
        let replaced = self_replace::self_replace(&staged_file);
        #[cfg(not(windows))]
        let replaced = staged_file.persist(&self.path).map_err(std::io::Error::from);
        Ok(replaced.at("replace", &self.path)?)
    }
}
