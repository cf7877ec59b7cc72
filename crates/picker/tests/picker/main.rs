//! The picker with a real worker, on a scratch home and a screen in memory.
#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod actions;
mod browsing;
mod desk;
