//! Everything that an adapter needs, under one path.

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
pub use crate::read::{At, History, document, files, invokes_segue, jsonl, peek, repair};
pub use crate::sidecar::Sidecar;
pub use crate::tools::{Field, Kind, Tool, Toolbox, diff, patch};
pub use crate::write::json::{DataUrl, Iso, Members, as_text, edit_document, edit_object};
pub use crate::write::{Content, Lines, Plan, Sink, Step, copy_lines, write_each, write_with_list};
pub use crate::{Env, Error, IoContext, Loss, Report, Result, text};
