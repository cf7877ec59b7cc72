//! The real binary, in a scratch home with no agent installed.
#![allow(clippy::unwrap_used)]

mod agents;
mod convert;
mod faults;
mod home;
#[cfg(unix)]
mod hosts;
mod interchange;
mod manual;
mod mcp;
mod moving;
mod pipe;
mod search;
mod secrets;
mod settings;
mod setup;
mod show;
mod switching;
mod tidying;
mod update;

use home::Home;
