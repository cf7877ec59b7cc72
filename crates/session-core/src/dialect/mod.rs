//! The shapes that several agents' formats share, so that each is parsed and written in one place.
//!
//! | Dialect | Reads | Writes |
//! |---|---|---|
//! | [`anthropic`] | Blocks that have a `type`, into [`Pieces`] | Anthropic's content blocks |
//! | [`chat`] | Chat Completions' messages and tool calls | Their content and tool calls |
//! | [`gemini`] | Gemini's parts, into [`Pieces`] | Gemini's parts |
//! | [`linked`] | A log whose records name their parents | The plan that adds to one |
//!
//! No dialect fails on a block that it does not know, and none drops one in silence: the only way to get at a
//! message's content is to pass the [`Report`](crate::Report) that counts what was left out.

pub mod anthropic;
pub mod chat;
pub mod gemini;
pub mod linked;
mod pieces;

pub use pieces::{Invocation, Piece, Pieces, ToolResult, UserMessage};
