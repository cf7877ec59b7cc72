//! The terminal picker: every agent's sessions, searched as you type, and the way back into one.
//!
//! | Part | Job |
//! |---|---|
//! | [`Picker`] | The state. Keys and [`Answer`]s go in and [`Job`]s come out; it never waits |
//! | [`Picker::draw`] | The screen, from that state alone |
//! | [`Worker`] | Does the jobs: all reading, searching and writing |
//! | [`pick`] | Joins them to a terminal and to threads |
//!
//! The picker starts no agent. It gives a [`Choice`] once the terminal is as it was.
//!
//! ```no_run
//! let segue = segue::Segue::new(segue::Env::from_process()?);
//! if let Some(choice) = picker::pick(&segue)? {
//!     println!("{}", choice.session.reference());
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod draw;
mod keys;
mod message;
mod run;
mod state;
mod terminal;
mod work;

pub use message::{Answer, Choice, Job, Purpose};
pub use run::pick;
pub use state::Picker;
pub use work::Worker;
