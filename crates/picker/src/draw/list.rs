//! The sessions.

use jiff::Timestamp;
use ratatui::buffer::Buffer;
use ratatui::layout::{Margin, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::Widget;
use render::{Tone, keep_end, keep_start};
use search::Role;
use segue::core::text::{age, counted, one_line};
use unicode_width::UnicodeWidthStr;

use super::style::{self, ALARM, BOLD, FAINT, PLAIN, SELECTED, WARNING};
use crate::Picker;
use crate::message::Item;
use crate::state::{Dialog, Entry, List, Slot};

/// The widths of the columns, from the sessions in view.
struct Columns {
    agent: usize,
    place: usize,
    age: usize,
}

pub fn draw(picker: &mut Picker, area: Rect, now: Timestamp, buffer: &mut Buffer) {
    if picker.list.slots.is_empty() {
        let area = area.inner(Margin::new(3, 1));
        return Text::from(nothing(picker, area.width)).render(area, buffer);
    } else if area.is_empty() {
        return;
    }
    scroll(&mut picker.list, area.height.into());
    let List { slots, top, cursor, height, .. } = &picker.list;
    let items = || slots[*top..].iter().take(*height).filter_map(Slot::entry).map(|entry| &entry.item);
    let has_places =
        picker.has_query() || picker.shown.is_flat || items().any(|item| item.place != item.group);
    let widest_place = if has_places && area.width >= 60 { usize::from(area.width / 5) } else { 0 };
    let columns = Columns {
        agent: picker.sessions.agents.iter().map(|agent| agent.as_str().len()).max().unwrap_or(0),
        place: items().map(|item| folder_name(item).width()).max().unwrap_or(0).min(widest_place),
        age: items().map(|item| age(item.row.updated, now).len()).fold(8, usize::max),
    };

    let mut y = area.y;
    for (index, slot) in slots.iter().enumerate().skip(*top).take(*height) {
        let whole = Rect { y, height: slot.height() as u16, ..area }.intersection(area);
        let line = Rect { height: whole.height.min(1), ..whole }.inner(Margin::new(1, 0));
        y = y.saturating_add(slot.height() as u16);
        if line.is_empty() {
            break;
        }
        match slot {
            Slot::Folder { place, count, is_open, is_gone } => Line::from_iter([
                Span::styled(if *is_open { "▾ " } else { "▸ " }, FAINT),
                Span::styled(keep_end(place, usize::from(line.width).saturating_sub(16)), BOLD),
                Span::styled(format!("  {count}"), FAINT),
                Span::styled(if *is_gone { "  gone" } else { "" }, WARNING),
            ])
            .render(line, buffer),
            Slot::More { count, .. } => Line::styled(format!("  … {count} more"), FAINT).render(line, buffer),
            Slot::Session(entry) => {
                session(picker, entry, &columns, index == *cursor, line, now, buffer);
                excerpt(entry, &columns, Rect { y: line.y + 1, ..line }.intersection(area), buffer);
            }
        }
        if index == *cursor {
            let is_armed = matches!(picker.dialog, Some(Dialog::Delete(..)));
            buffer.set_style(whole, if is_armed { SELECTED.patch(ALARM) } else { SELECTED });
        }
    }
}

/// Keeps the cursor in view, with a line on each side where there is room.
fn scroll(list: &mut List, height: usize) {
    let first_that_shows = |last: usize| {
        let mut used = 0;
        let overflow = list.slots[..=last].iter().rposition(|slot| {
            used += slot.height();
            used > height
        });
        overflow.map_or(0, |index| index + 1)
    };
    let last = list.slots.len() - 1;
    let top = list.top.min(list.cursor.saturating_sub(1)).min(first_that_shows(last));
    (list.top, list.height) = (top.max(first_that_shows(last.min(list.cursor + 1))).min(list.cursor), height);
}

fn session(
    picker: &Picker,
    entry: &Entry,
    columns: &Columns,
    is_selected: bool,
    area: Rect,
    now: Timestamp,
    buffer: &mut Buffer,
) {
    let (item, row) = (&entry.item, &entry.item.row);
    let mut right = Line::from_iter(marks(item, now).into_iter().filter(|_| area.width >= 50));
    if columns.place > 0 {
        let place = keep_start(folder_name(item), columns.place);
        let padding = columns.place.saturating_sub(place.width());
        right.push_span(Span::styled(format!("  {place}{:padding$}", ""), FAINT));
    }
    if area.width >= 50 {
        let turns = picker
            .turns
            .get(&row.session)
            .map(|turns| counted(*turns, "turn") + if *turns == 1 { " " } else { "" });
        right.push_span(Span::styled(format!(" {:>9}", turns.unwrap_or_default()), FAINT));
    }
    right.push_span(Span::styled(format!("  {:>1$}", age(row.updated, now), columns.age), FAINT));

    let badge = format!("{:1$}  ", row.session.agent, columns.agent);
    let room = usize::from(area.width).saturating_sub(badge.len() + right.width() + 3);
    let title = if row.title.is_empty() { "(empty)" } else { &row.title };
    let mut left = Line::from_iter([
        Span::raw(if is_selected { "› " } else { "  " }),
        Span::styled(badge, style::of(Tone::of_agent(&picker.segue, row.session.agent))),
    ]);
    left.extend(style::marked(
        &keep_start(title, room),
        &entry.marks,
        if is_selected { BOLD } else { PLAIN },
    ));
    style::both_ends(left, right, area, buffer);
}

fn folder_name(item: &Item) -> &str {
    item.place.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(&item.place)
}

/// Where it came from, and whether it is about to go.
fn marks(item: &Item, now: Timestamp) -> Vec<Span<'static>> {
    let from = item
        .row
        .origin
        .as_ref()
        .map(|origin| origin.from.agent)
        .filter(|from| *from != item.row.session.agent);
    let expiry = item.expires.map(|end| match end.duration_since(now).as_hours() / 24 {
        ..1 => " expiring".into(),
        days => format!(" {days}d left"),
    });
    let marks = [
        from.map(|from| Span::styled(format!(" ← {from}"), style::of(Tone::Code))),
        item.host().map(|host| Span::styled(format!(" @{host}"), style::of(Tone::Code))),
        item.is_kept.then(|| Span::styled(" kept", style::of(Tone::Added))),
        expiry.map(|expiry| Span::styled(expiry, WARNING)),
    ];
    marks.into_iter().flatten().collect()
}

/// The second line of a hit: where its text matches, and the words that it lacks.
fn excerpt(entry: &Entry, columns: &Columns, area: Rect, buffer: &mut Buffer) {
    if entry.found.is_none() && entry.missing.is_empty() {
        return;
    }
    let lacks = if entry.missing.is_empty() {
        String::new()
    } else {
        format!(" no {}", one_line(&entry.missing.join(", "), 200))
    };
    let lacks = Line::styled(keep_start(&lacks, usize::from(area.width / 3)), WARNING);
    let mut line = Line::default();
    if let Some(found) = &entry.found {
        let who = if found.role == Role::Prompt { "you".into() } else { found.role.to_string() };
        let label = format!("{:1$}{who}: ", "", columns.agent + 4);
        let room = usize::from(area.width).saturating_sub(label.len() + lacks.width());
        line.push_span(Span::styled(label, FAINT));
        line.extend(style::marked(&keep_start(&found.excerpt, room), &found.highlights, FAINT));
    }
    style::both_ends(line, lacks, area, buffer);
}

/// Why the list is empty, and what to do about it.
fn nothing(picker: &Picker, width: u16) -> Vec<Line<'static>> {
    let (sessions, shown) = (&picker.sessions, &picker.shown);
    if picker.is_searching() {
        return style::paragraph(
            if picker.has_query() { "Searching…" } else { "Looking for sessions…" },
            FAINT,
            width,
        );
    }
    let advice = [
        picker.indexing.map(|_| "Older sessions are still being indexed.".into()),
        shown.only_here.then(|| "Tab looks in every folder.".into()),
        (!shown.without.is_empty()).then(|| "Some agents are switched off; ^T chooses them.".into()),
        (sessions.hidden > 0).then(|| "Earlier copies and headless runs are hidden; ^T shows them.".into()),
        (!sessions.searched.is_empty()).then(|| "segue looked in:".into()),
    ];
    let advice = advice.into_iter().flatten().chain(sessions.searched.iter().map(|root| format!("  {root}")));
    let mut lines = style::paragraph(
        if picker.has_query() { "Nothing matches." } else { "No sessions found." },
        BOLD,
        width,
    );
    lines.extend(advice.flat_map(|text| style::paragraph(&text, PLAIN, width)));
    lines
}
