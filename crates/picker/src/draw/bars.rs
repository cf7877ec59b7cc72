//! The lines above and below the list.

use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Modifier;
use ratatui::text::{Line, Span};
use ratatui::widgets::Widget;
use render::{Tone, keep_end, keep_start, short_path};
use segue::core::text::{counted, one_line};
use unicode_width::UnicodeWidthStr;

use super::style::{self, ACCENT, ALARM, BOLD, DANGER, FAINT, PLAIN, WARNING};
use crate::state::{Dialog, Input, Loading, Notice, PaneSize};
use crate::{Picker, Purpose};

pub fn search(picker: &Picker, area: Rect, frame: &mut Frame<'_>) {
    let total = picker.sessions.items.len() + picker.hosts.count();
    let count = match (picker.has_query(), picker.found.more) {
        (false, _) => counted(total, "session"),
        (true, 0) => format!("{} of {total}", picker.list.slots.len()),
        (true, _) => format!("{}+ of {total}", picker.list.slots.len()),
    };
    let work = match picker.indexing {
        _ if picker.loading != Loading::Done => "scanning… ".into(),
        Some(progress) => format!("indexing {}% ", progress.done * 100 / progress.total.max(1)),
        None => {
            let respelled = picker.found.respelled.as_ref().filter(|_| !picker.is_searching());
            let room = usize::from(area.width / 3);
            respelled
                .map(|near| format!("as “{}” ", keep_end(&one_line(near, 1000), room)))
                .unwrap_or_default()
        }
    };
    let status =
        Line::from_iter([Span::styled(picker.hosts.status() + &work, WARNING), Span::styled(count, FAINT)]);
    let room = area.width.saturating_sub(status.width() as u16 + 1);
    style::both_ends(Line::default(), status, area, frame.buffer_mut());
    let hint = "Search titles, folders and all that was said";
    field(&picker.query, hint, picker.dialog.is_none(), Rect { width: room, ..area }, frame);
}

/// A line that is typed in, scrolled so that its cursor shows.
pub fn field(input: &Input, hint: &str, has_focus: bool, area: Rect, frame: &mut Frame<'_>) {
    let (before, after) = input.text.split_at(input.cursor);
    let before = keep_end(before, usize::from(area.width.saturating_sub(3)));
    if has_focus && area.width > 3 && !area.is_empty() {
        frame.set_cursor_position((area.x + 2 + before.width() as u16, area.y));
    }
    let hint = Span::styled(if input.text.is_empty() { hint } else { "" }, FAINT);
    frame.render_widget(
        Line::from_iter([Span::styled("❯ ", ACCENT), before.into(), after.into(), hint]),
        area,
    );
}

/// A rule that holds the scope and the agents.
pub fn tabs(picker: &Picker, area: Rect, buffer: &mut Buffer) {
    let (segue, shown) = (&picker.segue, &picker.shown);
    let tab = |label: String, is_on| match is_on {
        true => Span::styled(format!("[{label}]"), ACCENT),
        false => Span::styled(format!(" {label} "), FAINT),
    };
    let here = keep_end(&short_path(segue.env(), segue.env().cwd()), usize::from(area.width / 4));
    let scope = Line::from_iter([
        Span::styled("─ ", FAINT),
        tab("all".into(), !shown.only_here),
        tab(here, shown.only_here),
        Span::styled(if shown.each_copy { " with every copy " } else { " " }, WARNING),
    ]);
    let agents = &picker.sessions.agents;
    let badges = agents.iter().map(|agent| match shown.without.contains(agent) {
        true => Span::styled(format!(" -{agent}"), FAINT.add_modifier(Modifier::CROSSED_OUT)),
        false => Span::styled(format!(" {agent}"), style::of(Tone::of_agent(segue, *agent))),
    });
    let mut badges = Line::from_iter(badges);
    if scope.width() + badges.width() + 3 > usize::from(area.width) {
        let count = format!(
            " {} of {}",
            agents.len().saturating_sub(shown.without.len()),
            counted(agents.len(), "agent")
        );
        badges = Line::from(Span::styled(count, FAINT));
    }
    badges.push_span(Span::styled(if agents.is_empty() { "" } else { " ─" }, FAINT));
    let rule = "─".repeat(usize::from(area.width).saturating_sub(scope.width() + badges.width()));
    Line::from_iter(scope.into_iter().chain([Span::styled(rule, FAINT)]).chain(badges)).render(area, buffer);
}

pub fn banner(area: Rect, buffer: &mut Buffer) {
    Line::styled("APPROVALS BYPASSED: the agent will act without asking. ^Y turns this off.", ALARM)
        .centered()
        .render(area, buffer);
}

/// A notice, a question or the keys that matter now.
pub fn footer(picker: &Picker, width: u16) -> Vec<Line<'static>> {
    let hints = |hints: &[_]| style::hints(hints, width);
    let keys = match (&picker.dialog, &picker.notice) {
        (Some(Dialog::Delete(item, is_whole)), _) => {
            let store = if *is_whole {
                "every agent".into()
            } else if item.is_kept {
                "the archive".into()
            } else {
                picker.segue.name_of(item.row.session.agent)
            };
            let title = keep_start(&item.row.title, usize::from(width).saturating_sub(store.width() + 16));
            let mut lines = style::paragraph(&format!("Delete “{title}” from {store}?"), DANGER, width);
            let (reach, other) = match is_whole {
                true => ("All sessions of the conversation go to the trash.".into(), "only this one"),
                false => (format!("Only {} goes to the trash.", item.row.session), "all its copies"),
            };
            lines.extend(style::paragraph(&reach, PLAIN, width));
            lines.push(hints(&[("^X", "again to delete"), ("tab", other), ("any other key", "to keep it")]));
            return lines;
        }
        (Some(Dialog::Branch(item, turn)), _) => {
            let after = match (turn, picker.turns.get(&item.row.session)) {
                (_, Some(last)) => format!("Branch after turn {} of {last}?  ", turn.unwrap_or(*last)),
                (_, None) => "Branch after the last turn?  ".into(),
            };
            let keys = hints(&[("← →", "turn"), ("enter", "branch"), ("esc", "cancel")]);
            Line::from_iter([Span::styled(after, BOLD)].into_iter().chain(keys))
        }
        (Some(Dialog::Rename(..)), _) => hints(&[("enter", "rename"), ("^U", "clear"), ("esc", "cancel")]),
        (Some(Dialog::Agents(_)), _) => {
            hints(&[("space", "toggle"), ("→", "only this one"), ("←", "all"), ("enter", "done")])
        }
        (Some(Dialog::HandOver(dialog)), _) if dialog.purpose == Purpose::Compound => {
            hints(&[("enter", "open and compound"), ("↑ ↓", "agent"), ("^Y", "bypass"), ("esc", "cancel")])
        }
        (Some(Dialog::HandOver(_)), _) => hints(&[
            ("enter", "write and open"),
            ("↑ ↓", "agent"),
            ("← →", "scope"),
            ("^Y", "bypass"),
            ("esc", "cancel"),
        ]),
        (Some(Dialog::Help), _) => hints(&[("any key", "to go back")]),
        (None, Some(Notice::Plain(text))) => return style::paragraph(text, BOLD, width),
        (None, Some(Notice::Trouble(text))) => {
            return style::paragraph(text, WARNING, width).into_iter().take(4).collect();
        }
        (None, None) if picker.pane.size == PaneSize::Large => {
            hints(&[("enter", "resume"), ("^O", "continue in"), ("↑ ↓ PgUp PgDn", "scroll"), ("esc", "back")])
        }
        (None, None) => hints(&[
            ("enter", if picker.selected().is_some() || picker.has_query() { "resume" } else { "unfold" }),
            ("^O", "continue in"),
            ("tab", if picker.shown.only_here { "all" } else { "this folder" }),
            ("^T", "agents"),
            ("^V", "read"),
            ("^F", "branch"),
            ("^X", "delete"),
            ("^Y", "bypass"),
            ("esc", if picker.has_query() { "clear" } else { "quit" }),
            (if picker.query.text.is_empty() { "?" } else { "F1" }, "keys"),
        ]),
    };
    vec![keys]
}
