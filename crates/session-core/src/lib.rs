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
//! | [`model`] | What a conversation is |
//! | [`agent`] | What an adapter implements |
//! | [`config`] | Where an agent keeps its set-up |
//! | [`read`] | What readers share: JSON Lines, record trees, building a transcript |
//! | [`tools`] | Tool calls to effects and back |
//! | [`secrets`] | Masking credentials |
//! | [`steps`] | Preparing a transcript for a target |
//! | [`marks`] | What a copy records about where it came from |
//! | [`mod@write`] | Plans, and carrying them out atomically |
//!
//! ```
//! use session_core::read::{At, History};
//! use session_core::{Meta, Part, Reply};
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
pub mod model;
mod outgoing;
pub mod read;
mod report;
pub mod secrets;
pub mod sidecar;
pub mod steps;
pub mod text;
pub mod tools;
pub mod write;

pub use agent::Cursor;
pub use env::Env;
pub use error::{Error, IoContext, Result};
pub use model::*;
pub use outgoing::{Outgoing, Recipient};
pub use report::{Loss, Report};
