//! What an adapter is tested with: scratch homes, recorded sessions, random conversations and the laws.
//!
//! ```no_run
//! use testkit::laws::{self, Law};
//! use testkit::{Fixture, Scratch};
//!
//! # fn check(agent: &session_core::kit::Agent) {
//! laws::check_all(agent, Scratch::new, &[(Law::Diffs, "the format has no place for a diff")]);
//! for fixture in Fixture::all_in("tests/fixtures".as_ref()) {
//!     fixture.read(agent);
//!     fixture.check_row(agent);
//! }
//! # }
//! ```

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod chat;
mod fixtures;
pub mod generate;
pub mod laws;
#[cfg(feature = "opencode")]
mod opencode;
mod outline;
pub mod profile;
mod running;
mod scratch;
pub mod secrets;
mod seen;

pub use chat::Chat;
pub use fixtures::{Fixture, fixtures};
pub use outline::{model_view, outline};
pub use running::Running;
pub use scratch::{FakeSystem, Scratch, in_json, with_slashes};
