//! The real binary, in a scratch home with no agent installed.
#![allow(clippy::unwrap_used)]

mod convert;
mod faults;
mod home;
mod interchange;
mod manual;
mod mcp;
mod pipe;
mod search;
mod secrets;
mod settings;
mod setup;
mod show;
mod switching;
mod update;

use home::Home;
