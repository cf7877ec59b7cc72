//! The selected conversation.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;
use render::{Tone, keep_start};
use segue::core::text::age;

use super::style::{self, BOLD, FAINT, WARNING};
use crate::Picker;
use crate::message::{Item, Preview};
use crate::state::occurrences;

/// If `is_short`, the heading is only the id, on the border above `area`.
pub fn draw(picker: &mut Picker, area: Rect, is_short: bool, now: Timestamp, buffer: &mut Buffer) {
    picker.pane.width = if area.is_empty() { 0 } else { area.width };
    let Some(item) = picker.selected().map(|entry| entry.item.clone()).filter(|_| !area.is_empty()) else {
        return;
    };
    let mut lines = Vec::new();
    if is_short {
        let id = format!(" {} ", id_and_match(picker, &item));
        buffer.set_stringn(area.x, area.y - 1, id, area.width.into(), FAINT);
    } else {
        lines = heading(picker, &item, area.width, now);
    }
    lines.extend(warning(picker, &item).iter().flat_map(|text| style::paragraph(text, WARNING, area.width)));
    lines.extend((!is_short).then(Line::default));

    let pane = &mut picker.pane;
    pane.height = area.height.saturating_sub(lines.len() as u16);
    match pane.preview.as_ref().filter(|preview| preview.item.is(&item)) {
        Some(preview) => lines.extend(window(preview, pane.height.into(), &mut pane.scroll)),
        None => lines.extend(style::paragraph(&item.row.last_message, FAINT, area.width)),
    }
    Text::from(lines).render(area, buffer);
}

fn heading(picker: &Picker, item: &Item, width: u16, now: Timestamp) -> Vec<Line<'static>> {
    let row = &item.row;
    let origin = row.origin.as_ref().map(|origin| match origin.from.agent == row.session.agent {
        true => "a branch".into(),
        false => format!("continued from {}", picker.segue.name_of(origin.from.agent)),
    });
    let facts: Vec<_> = [item.place.clone(), age(row.updated, now)].into_iter().chain(origin).collect();
    let lines = [(row.title.clone(), BOLD), (facts.join(" · "), FAINT), (id_and_match(picker, item), FAINT)];
    lines.map(|(text, style)| Line::styled(keep_start(&text, width.into()), style)).into()
}

/// The session's id, after which of its matches is shown if it has several.
fn id_and_match(picker: &Picker, item: &Item) -> String {
    let preview = picker.pane.preview.as_ref().filter(|preview| preview.item.is(item));
    match preview.and_then(|preview| preview.shown_match.as_ref()).filter(|shown| shown.of > 1) {
        Some(shown) => format!("match {} of {} (shift ← →) · {}", shown.number, shown.of, item.row.session),
        None => item.row.session.to_string(),
    }
}

fn warning(picker: &Picker, item: &Item) -> Option<String> {
    let agent = picker.segue.name_of(item.row.session.agent);
    item.expires.map(|_| format!("{agent} will soon delete this unless it is used; `segue keep` saves it."))
}

/// The lines in view.
fn window(preview: &Preview, height: usize, scroll: &mut isize) -> Vec<Line<'static>> {
    let Preview { lines, anchor, shown_match, .. } = preview;
    let words = shown_match.as_ref().map_or(&[][..], |shown| &shown.words);
    let last_top = lines.len().saturating_sub(height);
    let above = if words.is_empty() { 0 } else { height / 2 };
    let home = anchor.map_or(last_top, |anchor| anchor.saturating_sub(above).min(last_top));
    let top = home.saturating_add_signed(*scroll).min(last_top);
    *scroll = top as isize - home as isize;

    let mut shown: Vec<_> = lines[top..].iter().take(height).collect();
    for (line, pinned) in shown.iter_mut().zip(context(lines, top, height)) {
        *line = pinned;
    }
    let spans = |span: &render::Span| -> Vec<Span<'static>> {
        let marks: Vec<_> = words.iter().flat_map(|word| occurrences(&span.text, word)).collect();
        style::marked(&span.text, &marks, style::of(span.tone))
    };
    shown.into_iter().map(|line| line.0.iter().flat_map(spans).collect()).collect()
}

/// What stays on top once it has scrolled away: the start of the turn's prompt, and who is speaking.
fn context(lines: &[render::Line], top: usize, height: usize) -> Vec<&render::Line> {
    let starts_with = |line: &render::Line, test: fn(&render::Span) -> bool| line.0.first().is_some_and(test);
    let is_agent = |line: &&render::Line| starts_with(line, |span| matches!(span.tone, Tone::Agent(_)));
    let is_person = |line: &render::Line| starts_with(line, |span| span.tone == Tone::Person);
    let is_rule = |line: &render::Line| starts_with(line, |span| span.text.starts_with('─'));
    // These are the lines that it would cover.
    let Some(above) = lines.get(..top + 2).filter(|_| top > 0 && height > 5) else { return Vec::new() };
    let turn = &above[above.iter().rposition(is_person).unwrap_or(0)..];
    let Some(agent) = turn.iter().rfind(is_agent).filter(|_| !above[top..].iter().any(is_rule)) else {
        return Vec::new();
    };
    let prompt = above[..=above.len() - turn.len()].iter().rev().take_while(|line| is_person(line));
    // The first of them is the label.
    let prompt: Vec<_> = prompt.collect();
    prompt.into_iter().rev().nth(1).into_iter().chain([agent]).collect()
}
