//! A session for people and programs: terminal text, Markdown, one HTML page, JSON and a bounded excerpt.
//!
//! Every form starts from a [`Document`] and streams to a writer. Session text is untrusted: it loses its
//! escape codes and stays text in each form. A document takes only a transcript that a cleaner has masked.
//!
//! ```no_run
//! use render::Document;
//! use segue::{Env, Segue};
//!
//! let segue = Segue::new(Env::from_process()?);
//! let transcript = segue.cleaner(false).mask(segue.read(&segue.select("latest")?)?);
//! Document::new(&segue, &transcript).write_html(&mut std::io::stdout())?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arguments;
mod block;
mod card;
mod clean;
mod document;
mod excerpt;
mod fit;
mod html;
mod json;
mod line;
mod markdown;
mod prose;
mod range;
mod terminal;
mod wrappers;

pub use document::Document;
pub use excerpt::{Excerpt, ExcerptTurn, Message, Page, Role};
pub use fit::{keep_end, keep_start, short_path};
pub use line::{Line, Span, Tone};
pub use range::{RangeError, TurnRange};
pub use terminal::Layout;
