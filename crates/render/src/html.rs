//! A transcript as one page that runs nothing and loads nothing.

use std::fmt;
use std::io::{self, Write};

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd};
use pulldown_cmark_escape::{FmtWriter, escape_html};
use segue::core::text::counted;
use segue::core::{Media, NoteKind, StepStatus};

use crate::block::{Block, describe, is_embeddable, note_label};
use crate::card::{Card, tally};
use crate::document::utc_time;
use crate::{Document, prose};

const HEAD: &str = r#"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">"#;
const STYLE: &str = include_str!("page.css");
/// A longer diff starts folded.
const SHORT_DIFF: usize = 60;

impl Document<'_> {
    /// Writes one self-contained page, with diffs, folded tool output and images, for light and dark screens.
    pub fn write_html(&self, out: &mut impl Write) -> io::Result<()> {
        let (title, facts) = (self.transcript.title(), self.facts().join(" · "));
        writeln!(out, "{HEAD}\n<title>{}</title>\n<style>\n{STYLE}</style>", text(&title))?;
        writeln!(out, "<header><h1>{}</h1><p>{}</p></header>\n<main>", text(&title), text(&facts))?;
        self.write_turns(out, |turn, out| {
            let (number, time) = (turn.number, utc_time(&turn).unwrap_or_default());
            writeln!(out, r##"<section id="turn-{number}">"##)?;
            writeln!(out, r##"<h2><a href="#turn-{number}">Turn {number}</a> <span>{time}</span></h2>"##)?;
            self.blocks(turn).iter().try_for_each(|block| self.write_block(block, out))?;
            writeln!(out, "</section>")
        })?;
        writeln!(out, "</main>\n</html>")
    }

    fn write_block(&self, block: &Block<'_>, out: &mut impl Write) -> io::Result<()> {
        match block {
            Block::Prompt(prompt) => {
                writeln!(out, r#"<p class="who you">You</p><div class="prompt">{}</div>"#, text(prompt))
            }
            Block::Speaker { agent, model } => {
                let (name, model) = (self.name_of(*agent), model.as_deref().unwrap_or_default());
                writeln!(out, r#"<p class="who">{} <span>{}</span></p>"#, text(&name), text(model))
            }
            Block::Reasoning(reasoning) => {
                write!(out, r#"<details class="aside"><summary>Reasoning</summary>"#)?;
                write_prose(reasoning, out).and_then(|()| writeln!(out, "</details>"))
            }
            Block::Text(reply) => write_prose(reply, out),
            Block::Card(card) => write_card(card, out),
            Block::Note { kind, text: note } => {
                let (open, label) =
                    (if *kind == NoteKind::Command { " open" } else { "" }, note_label(*kind));
                writeln!(
                    out,
                    r#"<details class="aside"{open}><summary>{label}</summary>{}</details>"#,
                    pre(note)
                )
            }
            Block::Media(media) => write_media(media, out),
            Block::Compaction(mark) => writeln!(out, r#"<p class="mark">{}</p>"#, text(mark)),
        }
    }
}

fn text(text: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| escape_html(FmtWriter(f), text))
}

fn pre(body: &str) -> impl fmt::Display {
    fmt::from_fn(move |f| if body.is_empty() { Ok(()) } else { write!(f, "<pre>\n{}</pre>", text(body)) })
}

/// Markdown's own HTML becomes text, an image becomes a link, and only web addresses are linked.
fn write_prose(markdown: &str, out: &mut impl Write) -> io::Result<()> {
    let mut is_linked = Vec::new();
    let events = prose::parser(markdown).map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        Event::SoftBreak => Event::HardBreak,
        Event::Start(
            Tag::Link { link_type, dest_url, title, id } | Tag::Image { link_type, dest_url, title, id },
        ) => {
            let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            is_linked.push(is_web);
            if is_web {
                Event::Start(Tag::Link { link_type, dest_url, title, id })
            } else {
                Event::Text("".into())
            }
        }
        Event::End(TagEnd::Link | TagEnd::Image) => match is_linked.pop() {
            Some(true) => Event::End(TagEnd::Link),
            _ => Event::Text("".into()),
        },
        other => other,
    });
    write!(out, r#"<div class="prose">"#)?;
    pulldown_cmark::html::write_html_io(&mut *out, events)?;
    writeln!(out, "</div>")
}

fn write_card(card: &Card<'_>, out: &mut impl Write) -> io::Result<()> {
    let (hunks, output) = (card.hunks(), if card.is_routine() { "" } else { &card.output });
    let diff_lines: usize = hunks.iter().map(|hunk| hunk.lines.len()).sum();
    let is_open = (1..=SHORT_DIFF).contains(&diff_lines) || !card.plan().is_empty() || !card.media.is_empty();
    let (subject, more) = card.subject.split_once('\n').unwrap_or((&card.subject, ""));
    write!(out, r#"<details class="card"{}><summary>"#, if is_open { " open" } else { "" })?;
    write!(out, "<b>{}</b> <code>{}</code>", text(&card.verb), text(subject))?;
    for (count, (tag, sign)) in tally(&hunks).into_iter().zip([("ins", '+'), ("del", '−')]) {
        if count > 0 {
            write!(out, " <{tag}>{sign}{count}</{tag}>")?;
        }
    }
    if !card.remark.is_empty() {
        write!(out, " <span>{}</span>", text(&card.remark))?;
    }
    if let Some(trouble) = card.trouble() {
        write!(out, " <del>{trouble}</del>")?;
    }
    if !output.is_empty() {
        write!(out, " <span>{}</span>", counted(output.lines().count(), "line"))?;
    }
    write!(out, "</summary>{}{}", pre(more), pre(&card.input))?;
    for hunk in &hunks {
        write!(out, r#"<pre class="diff">"#)?;
        for (sign, number, line) in hunk.numbered() {
            let tag = match sign {
                '+' => "ins",
                '-' => "del",
                _ => "span",
            };
            let number = if card.is_numbered() { number.to_string() } else { String::new() };
            write!(out, r#"<{tag} data-line="{number}">{sign}{}</{tag}>"#, text(line))?;
        }
        write!(out, "</pre>")?;
    }
    for step in card.plan() {
        let (class, tick) = match step.status {
            StepStatus::Pending => ("", '☐'),
            StepStatus::InProgress => (" now", '▸'),
            StepStatus::Completed => (" done", '☑'),
            StepStatus::Cancelled => (" done", '☒'),
            StepStatus::Blocked => ("", '⊘'),
        };
        write!(out, r#"<p class="step{class}">{tick} {}</p>"#, text(&step.text))?;
    }
    write!(out, "{}", pre(output))?;
    card.media.iter().try_for_each(|media| write_media(media, out))?;
    writeln!(out, "</details>")
}

fn write_media(media: &Media, out: &mut impl Write) -> io::Result<()> {
    let description = describe(media);
    match is_embeddable(media) {
        true => writeln!(out, r#"<img alt="{}" src="{}">"#, text(&description), media.url()),
        false => writeln!(out, r#"<p class="aside">Attachment: {}</p>"#, text(&description)),
    }
}
