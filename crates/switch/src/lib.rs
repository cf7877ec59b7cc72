//! Switches between coding agents on one terminal, and goes on in the next at a usage limit.
//!
//! | Item | Job |
//! |---|---|
//! | [`Stay`] | One agent's time on the terminal: what to start, and where to go at a limit |
//! | [`wait`] | Runs that agent, and waits behind it for a switch or a limit |
//! | [`hook`] | Answers what a running agent reports or asks |
//! | [`run`] | One task, unattended, through as many agents as it takes |
//! | [`status`] | Who is ready, and who is out of quota until when |
//! | [`Shell`] | The script that puts segue behind agents that are started by their own name |
//!
//! Limits are read from the agents' own records and hooks. No credential is read, and no vendor is asked.
//!
//! ```
//! let segue = segue::Segue::new(segue::Env::new("/nowhere"));
//! assert!(switch::status(&segue).iter().all(|agent| agent.limited != Some(true)));
//! ```

mod clipboard;
mod error;
mod go;
pub mod hook;
mod ledger;
mod line;
pub mod run;
mod shell;
mod signals;
mod status;
mod stay;
pub mod wait;

pub use error::{Error, Result};
pub use shell::Shell;
pub use status::{Status, status};
pub use stay::{Orders, Stay};
