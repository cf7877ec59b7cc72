//! Version 1, which MiMoCode shares: messages that are made of parts.

mod cards;
mod fork;
mod records;
mod view;
mod write;

pub use fork::{copy_of, head, session_info};
pub use records::parse;
pub use view::{mimo_view, view};
pub use write::write;
