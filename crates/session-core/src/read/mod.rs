//! What readers share.

pub mod document;
pub mod files;
mod history;
pub mod jsonl;
pub mod lenient;
pub mod limits;
pub mod peek;
pub mod repair;
mod searches;
mod tidy;
pub mod tree;

pub use history::{At, History};
pub use tidy::invokes_segue;
