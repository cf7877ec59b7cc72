//! The real binary, in a scratch home with no agent installed.
#![allow(clippy::unwrap_used)]

mod convert;
mod home;
mod show;
mod mcp;
mod search;
mod settings;

use home::Home;
