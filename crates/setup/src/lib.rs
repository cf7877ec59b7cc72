//! Installs segue into coding agents, and carries their configuration from one to another.
//!
//! Each agent describes its files as a [`Config`](segue::core::config::Config); this crate knows none by name.
//! Work is first a [`Proposal`], which can be shown, and then applied.
//!
//! | Module | Job |
//! |---|---|
//! | [`install`] | `/segue`, the MCP server and the compound-engineering plugin, in and out |
//! | [`hook`] | What `/segue` asks for, and where it goes with no target |
//! | [`carry`] | MCP servers, skills, commands, sub-agents, instructions, rules and memory, between agents |
//! | [`compound`] | Asking an agent to write down what a session taught |
//! | [`doctor`] | The health of each agent's store |
//!
//! ```no_run
//! let segue = segue::Segue::new(segue::Env::from_process()?);
//! let proposal = setup::install::propose(&segue, "/usr/bin/segue".as_ref(), &Default::default())?;
//! proposal.changes.iter().for_each(|change| println!("{} {}", change.status, change.path));
//! proposal.apply(segue.env())?;
//! # Ok::<(), segue::Error>(())
//! ```

pub mod carry;
pub mod compound;
pub mod doctor;
mod edit;
pub mod hook;
pub mod install;
mod mcp;
mod proposal;
mod state;

pub use proposal::{Change, Kind, Proposal, Status};
