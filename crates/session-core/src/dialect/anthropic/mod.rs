//! Content as a list of blocks that each have a `type`, as in Anthropic's Messages API.
//!
//! To read such content, give a field the type [`Pieces`](super::Pieces). Many agents store near copies of
//! these blocks, so it also takes their spellings:
//!
//! | Piece | Types | Fields |
//! |---|---|---|
//! | Text | `text`, `input_text`, `output_text`, `summary_text`, `refusal`, or none | `text`, `refusal` |
//! | Attachment | any | `source`; `data` with `media_type`, `mediaType` or `mimeType`; `attachment`, whose id stands for the data until [`load_images`](crate::read::files::load_images); a URL in `image_url`, `image` or `url` |
//! | Reasoning | any with `think` or `reasoning` in it | `thinking`, `text`, `summary` |
//! | Call | `…tool_use`, `tool-call`, `toolCall`, `tool_call` | `id` or `toolCallId`; `name` or `toolName`; `input`, `arguments` or `args` |
//! | Result | `…tool_result`, `tool-result` | `tool_use_id` or `toolCallId`; `content` or `output`; `is_error` or `isError` |
//!
//! A block of any other type is reported, and its `text`, if it has one, is kept.

mod read;
mod write;

pub use write::{Block, Content, Source};
