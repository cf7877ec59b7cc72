//! Tool calls to effects, and effects to another agent's tool calls.
//!
//! An adapter describes its agent's tools once, as a [`Toolbox`]. That table serves both directions.
//!
//! ```
//! use session_core::tools::{Field, Kind, Tool, Toolbox};
//! use session_core::{Effect, Input};
//!
//! static TOOLS: Toolbox = Toolbox::new(&[Tool::new("run", Kind::Shell, &[(Field::Command, "line")])]);
//! let call = TOOLS.call("c1", "run", Input::parse(r#"{"line":"make"}"#));
//! assert_eq!(call.effects, [Effect::shell("make")]);
//! ```

pub mod diff;
mod express;
mod interpret;
mod lower;
pub mod patch;
mod shell;
mod toolbox;

pub use interpret::command_line;
pub use lower::Lowering;
pub use toolbox::{Field, Kind, Tool, Toolbox};
