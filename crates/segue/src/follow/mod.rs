//! One conversation, many agents: finding its sessions, and working out what each lacks.

mod family;
mod merge;
mod newest;
mod reconcile;
mod route;
mod update;

pub use family::Member;
pub(crate) use family::{Family, first_ancestor};
pub(crate) use merge::Merge;
pub(crate) use reconcile::reconcile;
pub(crate) use route::{Route, fork_point, is_forkable};
pub(crate) use update::Update;
