//! A chat that was pasted or saved as text.

use camino::Utf8Path;
use session_core::text::{is_blank, printable};
use session_core::{Error, Result};

use super::labels::{self, Label};
use super::{Chat, Message, Role, TEXT};

/// All of `text` as one prompt.
pub fn as_note(text: &str) -> Chat {
    Chat::unnamed(TEXT, None, vec![Message::saying(Role::User, body(lines(text)))])
}

pub fn read(text: &str, name: &Utf8Path) -> Result<Chat> {
    // A chat copied from a terminal may have colour codes around its labels.
    let clean: Vec<_> = lines(text).map(printable).collect();
    let lines: Vec<&str> = clean.iter().map(AsRef::as_ref).collect();
    let fault = |cause: &str| Error::unreadable(name, cause);
    let labels = find_labels(&lines).map_err(|line| {
        fault(&format!(
            "the code fence at line {line} is never closed, and hides the labels after it; close it"
        ))
    })?;
    let Some((first, opening)) = labels.first() else {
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
    let ends = labels.iter().skip(1).map(|(line, _)| *line).chain([lines.len()]);
    let messages = labels.iter().zip(ends).map(|((start, label), end)| {
        Message::saying(
            label.role,
            body([label.rest].into_iter().chain(lines[start + 1..end].iter().copied())),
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
fn body<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    let mut lines: Vec<_> = lines.skip_while(|line| is_blank(line)).collect();
    while lines.pop_if(|line| is_blank(line) || matches!(line.trim(), "---" | "***" | "* * *")).is_some() {}
    lines.join("\n").trim_end().into()
}

/// Each label with the index of its line. The error is the number of a line whose fence swallows labels.
fn find_labels<'a>(lines: &[&'a str]) -> Result<Vec<(usize, Label<'a>)>, usize> {
    let (mut found, mut open, mut hides_label) = (Vec::new(), None::<(usize, &str)>, false);
    for (index, line) in lines.iter().enumerate() {
        let label = labels::parse(line);
        match open {
            Some((_, opening))
                if fence(line).is_some_and(|run| run.starts_with(opening) && run == line.trim()) =>
            {
                (open, hides_label) = (None, false);
            }
            Some(_) => hides_label |= label.is_some(),
            None => {
                open = fence(label.map_or(line, |label| label.rest)).map(|run| (index + 1, run));
                found.extend(label.map(|label| (index, label)));
            }
        }
    }
    if let Some((line, _)) = open.filter(|_| hides_label) {
        return Err(line);
    }
    // Copying a page loses its fences. Where its own labels take turns, a `user: root` that does not is text.
    let marked: Vec<_> = found.iter().copied().filter(|(_, label)| !label.is_bare).collect();
    let take_turns =
        |labels: &[(usize, Label<'_>)]| labels.windows(2).all(|pair| pair[0].1.role != pair[1].1.role);
    let is_page =
        marked.len() > 1 && marked.first() == found.first() && take_turns(&marked) && !take_turns(&found);
    Ok(if is_page { marked } else { found })
}

/// The backticks or tildes with which `line` opens or closes a fence.
fn fence(line: &str) -> Option<&str> {
    let line = line.trim_start();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let (run, info) = line.split_at(line.len() - line.trim_start_matches(mark).len());
    (run.len() >= 3 && !info.contains('`')).then_some(run)
}
