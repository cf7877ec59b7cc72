//! Styles, and small pieces of text. Backgrounds and plain text are the terminal's own, so light and dark both work.

use std::ops::Range;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier, Style};
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use render::Tone;

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = Style::new().add_modifier(Modifier::BOLD);
pub const FAINT: Style = Style::new().add_modifier(Modifier::DIM);
pub const ACCENT: Style = BOLD.fg(Color::Indexed(69));
pub const WARNING: Style = Style::new().fg(Color::Indexed(172));
pub const DANGER: Style = BOLD.fg(Color::Red);
pub const MATCH: Style =
    BOLD.fg(Color::Indexed(172)).add_modifier(Modifier::UNDERLINED).remove_modifier(Modifier::DIM);
pub const SELECTED: Style =
    Style::new().fg(Color::Indexed(231)).bg(Color::Indexed(25)).remove_modifier(Modifier::DIM);
pub const ALARM: Style = BOLD.fg(Color::Indexed(231)).bg(Color::Indexed(160));

pub fn of(tone: Tone) -> Style {
    let style = tone.style();
    let effects = [
        (anstyle::Effects::BOLD, Modifier::BOLD),
        (anstyle::Effects::DIMMED, Modifier::DIM),
        (anstyle::Effects::ITALIC, Modifier::ITALIC),
    ];
    let fg = match style.get_fg_color() {
        Some(anstyle::Color::Ansi(named)) => Some(Color::Indexed(anstyle::Ansi256Color::from_ansi(named).0)),
        Some(anstyle::Color::Ansi256(numbered)) => Some(Color::Indexed(numbered.0)),
        _ => None,
    };
    let set = effects.into_iter().filter(|(effect, _)| style.get_effects().contains(*effect));
    set.fold(Style { fg, ..PLAIN }, |style, (_, modifier)| style.add_modifier(modifier))
}

/// For `NO_COLOR`: what had a background is reversed instead.
pub fn remove_colours(buffer: &mut Buffer) {
    for cell in &mut buffer.content {
        cell.modifier.set(Modifier::REVERSED, cell.bg != Color::Reset);
        (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
    }
}

/// The text, with the characters that `marks` touch highlighted.
pub fn marked(text: &str, marks: &[Range<usize>], style: Style) -> Vec<Span<'static>> {
    let is_marked =
        |at: usize, c: char| marks.iter().any(|mark| mark.start < at + c.len_utf8() && at < mark.end);
    let chars: Vec<_> = text.char_indices().map(|(at, c)| (is_marked(at, c), c)).collect();
    let span = |run: &[(bool, char)]| {
        Span::styled(
            run.iter().map(|(_, c)| c).collect::<String>(),
            if run[0].0 { style.patch(MATCH) } else { style },
        )
    };
    chars.chunk_by(|a, b| a.0 == b.0).map(span).collect()
}

/// Plain text, wrapped.
pub fn paragraph(text: &str, style: Style, width: u16) -> Vec<Line<'static>> {
    let lines = render::Line::of(Tone::Plain, text).wrap(width.max(1).into());
    lines.iter().map(|line| Line::from(Span::styled(line.text(), style))).collect()
}

/// Keys with what they do: as many of the first as fit, and always the last.
pub fn hints(hints: &[(&'static str, &'static str)], width: u16) -> Line<'static> {
    let line =
        |count: usize| {
            let shown = hints[..count].iter().chain(hints.last());
            Line::from_iter(shown.flat_map(|(key, what)| {
                [Span::styled(*key, ACCENT), Span::styled(format!(" {what}  "), FAINT)]
            }))
        };
    (0..hints.len()).rev().map(line).find(|line| line.width() <= usize::from(width) + 2).unwrap_or_default()
}

/// Draws `right` against the right edge, and `left` in the room that remains.
pub fn both_ends(left: Line<'_>, right: Line<'_>, area: Rect, buffer: &mut Buffer) {
    let taken = u16::try_from(right.width()).unwrap_or(u16::MAX).min(area.width);
    left.render(Rect { width: area.width.saturating_sub(taken + u16::from(taken > 0)), ..area }, buffer);
    right.render(Rect { x: area.right() - taken, width: taken, ..area }, buffer);
}
