//! Hand-offs between the five main agents, through their real formats.
#![allow(clippy::unwrap_used)]

mod calls;
mod chains;
mod fit;
mod follow;
mod long;
mod model;
mod native;
mod released;
mod windows;
mod world;
