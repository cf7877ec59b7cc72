//! Conversations on other machines, over the user's own `ssh`. There is no account, server or daemon: each call
//! starts `segue link` there, and speaks to it over one connection.
//!
//! ```no_run
//! let segue = segue::Segue::new(segue::Env::from_process()?);
//! let host = hosts::Host::new(&segue, "box".parse()?);
//! let here = host.pull("latest", Some(segue.agent("codex")?), &Default::default())?;
//! println!("{}", here.done.summary());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A hand-off has the same three steps whichever side asks: the sender *offers* a conversation, the receiver says
//! what it *has*, and the sender sends a *parcel* of the rest. Nothing is written until the parcel is whole.

mod client;
mod error;
mod finding;
mod link;
mod messages;
mod place;
mod receiving;
mod sending;
mod server;
mod ssh;

pub use client::{Address, Host, Pushed};
pub use error::{Error, Result};
pub use finding::{Found, Hit, Query};
pub use receiving::Received;
pub use server::serve;
