//! What every adapter is tested with: scratch homes, recorded sessions, random conversations and the laws.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod chat;
mod fixtures;
pub mod generate;
pub mod laws;
#[cfg(feature = "opencode")]
mod opencode;
mod outline;
pub mod profile;
mod scratch;

pub use chat::Chat;
pub use fixtures::{Fixture, fixtures};
pub use outline::{model_view, outline};
pub use scratch::{FakeSystem, Scratch};
