//! Continue any coding agent's session in any other, as a native session.
//!
//! This is the one dependency that an embedder needs. Each agent is a cargo feature.
//!
//! ```no_run
//! use segue::{Env, Options, Segue};
//!
//! let segue = Segue::new(Env::from_process()?);
//! let session = segue.select("latest")?;
//! let copy = segue.convert(&session, segue.agent("codex")?, &Options::default())?;
//! println!("{}", copy.session.launch(copy.row.workspace.as_deref(), &Default::default())?);
//! # Ok::<(), segue::Error>(())
//! ```

mod branch;
mod current;
mod delivery;
mod edit;
mod error;
mod follow;
mod handoff;
mod import;
mod kept;
mod launch;
mod listing;
mod missing;
mod moving;
mod outcome;
mod preview;
mod project;
mod reading;
pub mod registry;
mod repair;
mod select;
mod session;
mod settings;
mod settled;
mod snapshot;
mod spare;
mod transcode;
mod transfer;
mod whole;

pub use error::{Error, Result};
pub use follow::{EntryStub, Member};
pub use handoff::Options;
pub use launch::{Launch, LaunchOptions};
pub use listing::{Filter, Listed, Listing, RowJson};
pub use moving::Moved;
pub use outcome::{Action, Carried, HandOff, Reason, Turns};
pub use project::Project;
pub use repair::damage;
pub use session::{Installation, Scan, Segue, Session};
pub use session_core::marks::CopyOptions;
pub use session_core::{self as core, Env};
pub use settings::HostName;
pub use snapshot::Snapshot;
pub use transcode::{TranscodeOptions, Transcoded, transcode};

#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
