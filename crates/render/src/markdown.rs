//! A transcript as Markdown in which session text brings no HTML and loads nothing.

use std::io::{self, Write};

use pulldown_cmark::{Event, Tag};
use segue::core::Media;
use segue::core::text::counted;
use segue::core::tools::diff::to_unified;

use crate::block::{Block, describe, is_embeddable, note_label};
use crate::card::Card;
use crate::document::utc_time;
use crate::{Document, prose};

/// An output of more lines is folded.
const SHORT_OUTPUT: usize = 12;

impl Document<'_> {
    /// Writes Markdown: a heading for each turn, diffs and commands in fences, long output folded.
    pub fn write_markdown(&self, out: &mut impl Write) -> io::Result<()> {
        let facts: Vec<_> = self.facts().iter().map(|fact| literal(fact)).collect();
        writeln!(out, "# {}\n\n{}", literal(&self.transcript.title()), facts.join(" · "))?;
        self.write_turns(out, |turn, out| {
            writeln!(out, "\n## Turn {}", turn.number)?;
            for block in self.blocks(turn) {
                let text = match block {
                    Block::Prompt(text) => {
                        let time = utc_time(&turn).map(|time| format!(" · {time}")).unwrap_or_default();
                        format!("**You**{time}\n\n{}", quoted(&text))
                    }
                    Block::Speaker { agent, model } => {
                        let model = model.map(|model| format!(" · {}", literal(&model))).unwrap_or_default();
                        format!("**{}**{model}", self.name_of(agent))
                    }
                    Block::Reasoning(text) => folded("Reasoning", &inert(&text)),
                    Block::Text(text) => inert(&text),
                    Block::Card(card) => card_text(&card),
                    Block::Note { kind, text } => folded(note_label(kind), &fenced("text", &text)),
                    Block::Media(media) => attachment(media),
                    Block::Compaction(mark) => format!("---\n\n*{mark}.*"),
                };
                writeln!(out, "\n{}", text.trim_end())?;
            }
            Ok(())
        })
    }
}

fn card_text(card: &Card<'_>) -> String {
    let mut pieces = vec![match (card.verb.as_str(), card.remark.as_str()) {
        ("$", "") => fenced("sh", &card.subject),
        ("$", remark) => fenced("sh", &format!("# {remark}\n{}", card.subject)),
        (verb, remark) => {
            let words = [format!("**{}**", literal(verb)), code(&card.subject), literal(remark)];
            words.into_iter().filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
        }
    }];
    let hunks = card.hunks();
    pieces.extend((!card.input.is_empty()).then(|| fenced("", &card.input)));
    pieces.extend((!hunks.is_empty()).then(|| fenced("diff", to_unified(&hunks).trim_end_matches('\n'))));
    let steps = card.plan().iter().map(|step| step.to_string().replace('\n', " ") + "\n");
    pieces.extend((!card.plan().is_empty()).then(|| inert(steps.collect::<String>().trim_end())));
    if !card.output.is_empty() && !card.is_routine() {
        let (output, lines) = (fenced("text", &card.output), card.output.lines().count());
        pieces.push(if lines > SHORT_OUTPUT { folded(&counted(lines, "line"), &output) } else { output });
    }
    pieces.extend(card.media.iter().map(|media| attachment(media)));
    pieces.extend(card.trouble().map(|trouble| format!("*({trouble})*")));
    pieces.join("\n\n")
}

fn attachment(media: &Media) -> String {
    match is_embeddable(media) {
        true => format!("![image]({})", media.url()),
        false => format!("*Attachment: {}*", literal(&describe(media))),
    }
}

fn folded(summary: &str, body: &str) -> String {
    format!("<details><summary>{summary}</summary>\n\n{body}\n\n</details>")
}

fn quoted(text: &str) -> String {
    let quoted: String = inert(text).lines().map(|line| format!("> {line}\n")).collect();
    if is_inert(&quoted) { quoted } else { fenced("text", text) }
}

/// A code block whose fence is longer than any in `text`.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{text}\n{fence}")
}

/// A path or a pattern on one line, as code where that is possible.
fn code(text: &str) -> String {
    if text.is_empty() || text.contains(['`', '\n', '<']) { literal(text) } else { format!("`{text}`") }
}

/// The text on one line, with its markup escaped.
fn literal(text: &str) -> String {
    let escape = |c: char| {
        let is_markup = matches!(c, '\\' | '`' | '*' | '_' | '[' | ']' | '<' | '&' | '~' | '#');
        is_markup.then_some('\\').into_iter().chain([if c == '\n' { ' ' } else { c }])
    };
    text.chars().flat_map(escape).collect()
}

/// Markdown that keeps its formatting, but has no HTML, image or script link, and leaves no fence open.
fn inert(text: &str) -> String {
    let mut escapes = Vec::new();
    for (event, range) in prose::parser(text).into_offset_iter() {
        match event {
            Event::Html(_) | Event::InlineHtml(_) => {
                escapes.extend(text[range.clone()].match_indices('<').map(|(at, _)| range.start + at));
            }
            Event::Start(Tag::Image { .. }) => escapes.push(range.start),
            _ => {}
        }
    }
    escapes.sort_unstable();
    let (mut escaped, mut from) = (String::with_capacity(text.len() + escapes.len()), 0);
    for at in escapes {
        escaped.extend([&text[std::mem::replace(&mut from, at)..at], "\\"]);
    }
    escaped += &text[from..];
    if is_inert(&escaped) { escaped } else { fenced("text", text) }
}

/// Escaping changes how the rest parses, so the result is checked.
fn is_inert(text: &str) -> bool {
    let followed = format!("{text}\n\n***");
    let mut last = None;
    let is_safe = |event: &Event<'_>| match event {
        Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }) => false,
        Event::Start(Tag::Link { dest_url, .. }) => !is_script(dest_url),
        _ => true,
    };
    let mut events = prose::parser(&followed);
    // An indent could join a list in the message before, and a definition would reach into every other.
    let stands_alone =
        !text.starts_with([' ', '\t']) && events.reference_definitions().iter().next().is_none();
    stands_alone && events.all(|event| is_safe(last.insert(event))) && last == Some(Event::Rule)
}

fn is_script(address: &str) -> bool {
    let scheme = address.split(':').next().unwrap_or_default().replace(|c: char| c <= ' ', "");
    ["javascript", "vbscript", "data"].iter().any(|each| scheme.eq_ignore_ascii_case(each))
}
