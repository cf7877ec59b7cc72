//! The real binary, in a scratch home with no agent installed.
#![allow(clippy::unwrap_used)]

mod convert;
mod home;
mod show;

use home::Home;
