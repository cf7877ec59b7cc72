//! Everything that an adapter needs. Import all of it with `use session_core::kit::*`.
//!
//! | To | Use |
//! |---|---|
//! | Describe an agent | [`Agent`], [`Launcher`], and [`config`] for its set-up |
//! | Find sessions | [`Store`], [`Locator`], [`files`] |
//! | Parse a file | [`Format`], with [`jsonl`] for a log or [`document`] for one JSON object |
//! | Parse a message | A dialect: [`Pieces`], [`chat`], [`gemini`], or [`linked`] for a whole log |
//! | Build a transcript | [`History`], and a [`Toolbox`] for the agent's tools |
//! | Make a list's row | [`Row`], and [`peek`] to read only the ends of a file |
//! | Write a session | [`Writer`], [`Batch`], [`Plan`], [`Lines`] |
//! | Mark a copy | [`Origin`], [`EntryMark`] and [`Receipt`], or a [`Sidecar`] that holds all three |
//! | Fork, rename, delete | [`Editor`] |

pub use crate::agent::*;
pub use crate::dialect::{
    Invocation, Piece, Pieces, ToolResult, UserMessage, anthropic, chat, gemini, linked,
};
pub use crate::env::{Command, Process};
pub use crate::marks::{EntryMark, Mark, Origin, Receipt, Tag, is_false};
pub use crate::model::*;
pub use crate::read::lenient::{Blocks, Flag, Shape, Time, Word, packed, parse_raw};
pub use crate::read::limits::Bounded;
pub use crate::read::tree::{Key, Tree};
pub use crate::read::{At, History, document, files, invokes_segue, jsonl, peek, repair, tree};
pub use crate::sidecar::Sidecar;
pub use crate::steps::{Cost, is_segue_text};
pub use crate::tools::{Field, Kind, Lowering, Tool, Toolbox, command_line, diff, patch};
pub use crate::write::json::{DataUrl, Iso, Members, as_text, edit_document, edit_object};
pub use crate::write::{Content, Lines, Plan, Sink, Step, copy_lines, write_each, write_with_list};
pub use crate::{Env, Error, IoContext, Loss, Report, Result, config, text};
