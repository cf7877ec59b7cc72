//! Data goes to stdout; notes and errors go to stderr.

use std::fmt::Display;
use std::io::{self, BufRead, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
pub use render::short_path;
use segue::core::Report;
use segue::core::text::printable;

pub const BOLD: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const YELLOW: Style = AnsiColor::Yellow.on_default();
const RED: Style = AnsiColor::Red.on_default().bold();

/// Prints text that may hold styles; they are dropped where they would not show.
pub fn print(text: &str) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    unless_closed(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

pub fn json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut text = serde_json::to_vec_pretty(value)?;
    text.push(b'\n');
    unless_closed(io::stdout().lock().write_all(&text))
}

/// A reader that has left must not stop the work that follows, nor turn its failure into success.
fn unless_closed(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

/// The width of the terminal, if stdout is one.
pub fn width() -> Option<usize> {
    terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0))
}

/// A closed stderr is no reason to fail.
pub fn note(text: impl Display) {
    writeln!(anstream::stderr(), "{text}").ok();
}

/// Says something that the person must have time to read before an agent takes the screen.
pub fn before_agent(text: impl Display) {
    note(format_args!("{YELLOW}{}{YELLOW:#}", printable(&text.to_string())));
    if is_interactive() {
        std::thread::sleep(std::time::Duration::from_secs(3));
    }
}

pub fn hint(text: impl Display) {
    note(format_args!("{DIM}{text}{DIM:#}"));
}

/// Says what of the conversation was lost, if anything.
pub fn losses(report: &Report) {
    if let Some(losses) = report.summary() {
        note(format_args!("{YELLOW}{losses}.{YELLOW:#}"));
    }
}

pub fn warning(text: impl Display) {
    note(format_args!("{YELLOW}warning:{YELLOW:#} {}", printable(&text.to_string())));
}

pub fn error(error: &anyhow::Error) {
    note(format_args!("{RED}error:{RED:#} {}", printable(&format!("{error:#}"))));
}

/// Whether there is a person to ask.
pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a yes-or-no question. Enter means yes.
pub fn confirm(question: impl Display) -> io::Result<bool> {
    confirm_or(true, question)
}

/// Asks a yes-or-no question. Enter means `default`.
pub fn confirm_or(default: bool, question: impl Display) -> io::Result<bool> {
    write!(anstream::stderr(), "{question} {} ", if default { "[Y/n]" } else { "[y/N]" })?;
    let mut answer = String::new();
    let answered = io::stdin().lock().read_line(&mut answer)? > 0;
    let answer = answer.trim().to_lowercase();
    Ok(answered && if answer.is_empty() { default } else { matches!(answer.as_str(), "y" | "yes") })
}

/// Lines of a label and a value, aligned. A run of one label shows it once.
pub fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let mut previous = "";
    let line = |(label, value): (&'a str, String)| {
        let label = if std::mem::replace(&mut previous, label) == label { "" } else { label };
        format!("  {DIM}{label:<11}{DIM:#} {value}\n")
    };
    fields.into_iter().filter(|(_, value)| !value.is_empty()).map(line).collect()
}
