//! The transcript model, the agent traits, and the steps that every format shares.
//!
//! This crate knows no agent by name. Formats meet only in the [`Transcript`]:
//!
//! ```text
//! read → scope → mask → lower → make portable → fit → encode → commit
//! ```
//!
//! | Module | Job |
//! |---|---|
//! | [`kit`] | All that an adapter needs |
//! | [`agent`] | What an adapter implements, for those who call one |
//! | [`env`](mod@env) | The world outside |
//! | [`secrets`] | Masking credentials |
//! | [`steps`] | Preparing a transcript for a target |
//! | [`marks`] | What a copy records about where it came from |
//!
//! The modules that this page does not show are for segue's own crates, and change without notice.
//!
//! ```
//! use session_core::kit::{At, History, Meta, Part, Reply};
//!
//! let mut history = History::new("demo:1".parse()?);
//! history.prompt(At::key("a"), vec![Part::text("Hello")]);
//! history.reply(At::key("b"), Reply::saying("Hi."));
//! let transcript = history.finish(Meta::default(), "demo.jsonl".as_ref())?;
//! assert_eq!(transcript.turns().count(), 1);
//! # Ok::<(), session_core::Error>(())
//! ```

pub mod agent;
pub mod config;
mod dialect;
pub mod env;
mod error;
pub mod kit;
pub mod marks;
mod model;
mod outgoing;
#[doc(hidden)]
pub mod read;
mod report;
pub mod secrets;
mod sidecar;
pub mod steps;
pub mod text;
#[doc(hidden)]
pub mod tools;
#[doc(hidden)]
pub mod write;

pub use agent::Cursor;
pub use env::Env;
pub use error::{Error, IoContext, Result};
pub use model::*;
pub use outgoing::{Outgoing, Recipient};
pub use report::{Loss, Report};
