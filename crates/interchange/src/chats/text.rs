//! A chat that was pasted or saved as text.

use camino::Utf8Path;
use session_core::text::{is_blank, printable};
use session_core::{Error, Result};

use super::speakers::{self, Candidate, Opening};
use super::{Chat, Message, Role, TEXT, labels, markdown};

/// All of `text` as one prompt.
pub fn as_note(text: &str) -> Chat {
    Chat::unnamed(TEXT, None, vec![Message::saying(Role::User, body(lines(text)))])
}

pub fn read(text: &str, name: &Utf8Path) -> Result<Chat> {
    // A chat copied from a terminal may have colour codes around its labels.
    let clean: Vec<_> = lines(text).map(printable).collect();
    let lines: Vec<&str> = clean.iter().map(AsRef::as_ref).collect();
    if let Some(chat) = markdown::read(&lines) {
        return Ok(chat);
    }
    let fault = |cause: &str| Error::unreadable(name, cause);
    let labels = find_labels(&lines).map_err(|line| {
        fault(&format!(
            "the code fence at line {line} is never closed, and hides the labels after it; close it"
        ))
    })?;
    let Some(opening @ Opening { line: first, .. }) = labels.first() else {
        return Err(match is_blank(text) {
            true => fault("it is empty; give a chat with `User:` and `Assistant:` lines"),
            false if lines.iter().take(5).any(|line| line.starts_with(['{', '['])) => fault(
                "it has no labels, and something stands before its JSON; remove the fence or the comment, \
                 or pass --as-note to take it all as one message",
            ),
            false => fault(
                "no line starts with a label such as `User:` or `Assistant:`; add them, \
                 or pass --as-note to take it all as one message",
            ),
        });
    };

    let mut above = lines[..*first].iter().copied().skip_while(|line| is_blank(line)).peekable();
    let title = above.next_if(|line| line.starts_with("# ")).map(|line| line[2..].trim().to_owned());
    let above = body(above);
    if opening.role == Role::Assistant && !above.is_empty() {
        let line = first + 1;
        return Err(fault(&format!(
            "nothing says who wrote the text before line {line}; start it with `User:`"
        )));
    }
    let ends = labels.iter().skip(1).map(|next| next.line).chain([lines.len()]);
    let messages = labels.iter().zip(ends).map(|(label, end)| {
        Message::saying(
            label.role,
            body([label.rest].into_iter().chain(lines[label.line + 1..end].iter().copied())),
        )
    });
    let above = (!above.is_empty()).then(|| Message::saying(Role::Context, above));
    Ok(Chat::unnamed(TEXT, title, above.into_iter().chain(messages).collect()))
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines()
        .flat_map(|line| line.trim_end_matches('\r').split('\r'))
        .map(|line| line.trim_start_matches('\u{feff}'))
}

/// The lines as one text, without the blank lines around it or a rule that only parts it from the next.
pub(super) fn body<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut lines: Vec<_> = lines.skip_while(|line| is_blank(line)).collect();
    while lines.pop_if(|line| is_gap(line)).is_some() {}
    lines.join("\n").trim_end().into()
}

/// Whether the line is blank, or a rule.
fn is_gap(line: &str) -> bool {
    is_blank(line) || matches!(line.trim(), "---" | "***" | "* * *")
}

/// The labels that open a message. The error is the number of a line whose fence swallows labels.
fn find_labels<'a>(lines: &[&'a str]) -> Result<Vec<Opening<'a>>, usize> {
    let (mut candidates, mut fences, mut opened_at, mut hides_label) =
        (Vec::new(), Fences::default(), 0, false);
    for (index, line) in lines.iter().enumerate() {
        let label = labels::parse(line);
        let known = label.filter(|label| label.role.is_some());
        if fences.is_open() {
            hides_label |= known.is_some();
            fences.pass(line);
            continue;
        }
        let stands_apart = index == 0 || is_gap(lines[index - 1]);
        candidates.extend(label.map(|label| Candidate { line: index, label, stands_apart }));
        (opened_at, hides_label) = (index + 1, false);
        fences.pass(label.map_or(line, |label| label.rest));
    }
    if fences.is_open() && hides_label { Err(opened_at) } else { Ok(speakers::openings(candidates)) }
}

/// Follows the code fences of a text, line by line.
#[derive(Default)]
pub(super) struct Fences<'a> {
    opening: Option<&'a str>,
}

impl<'a> Fences<'a> {
    /// Whether the next line is inside a fence.
    pub fn is_open(&self) -> bool {
        self.opening.is_some()
    }

    pub fn pass(&mut self, line: &'a str) {
        self.opening = match (self.opening, fence(line)) {
            (Some(opening), Some(run)) if run.starts_with(opening) && run == line.trim() => None,
            (opening, run) => opening.or(run),
        };
    }
}

/// The backticks or tildes with which `line` opens or closes a fence.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !info.contains('`')).then_some(run)
}
