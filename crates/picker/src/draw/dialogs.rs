//! Boxes over the list.

use ratatui::Frame;
use ratatui::layout::{Constraint, Rect};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, BorderType, Clear, Padding};
use render::{Tone, keep_end, keep_start, short_path};
use segue::core::text::counted;
use segue::{Action, HandOff};

use super::bars;
use super::style::{self, ACCENT, BOLD, FAINT, PLAIN, SELECTED, WARNING};
use crate::keys::HELP;
use crate::state::{Dialog, HandOver};
use crate::{Picker, Purpose};

const WIDEST: u16 = 76;
/// A border and two spaces on each side.
const FRAME: u16 = 6;
const LABEL: usize = 9;

pub fn draw(picker: &Picker, area: Rect, frame: &mut Frame<'_>) {
    let width = WIDEST.min(area.width).saturating_sub(FRAME);
    let height = usize::from(area.height.saturating_sub(2));
    let (title, lines) = match &picker.dialog {
        Some(Dialog::Help) => ("Keys", help(width)),
        Some(Dialog::Agents(line)) => ("Show", agents(picker, *line, width, height)),
        Some(Dialog::HandOver(dialog)) => {
            let title = if dialog.purpose == Purpose::Compound { "Compound in" } else { "Continue in" };
            (title, hand_over(picker, dialog, width, height))
        }
        Some(Dialog::Rename(..)) => ("Rename", vec![Line::default()]),
        _ => return,
    };
    frame.buffer_mut().set_style(area, FAINT.remove_modifier(ratatui::style::Modifier::BOLD));
    let gap = u16::from(lines.len() + 2 <= height);
    let outer = area
        .centered(Constraint::Length(width + FRAME), Constraint::Length(lines.len() as u16 + 2 + gap * 2));
    let block = Block::bordered()
        .border_type(BorderType::Rounded)
        .border_style(ACCENT)
        .title(format!("─ {title} "))
        .padding(Padding::symmetric(2, gap));
    let inside = block.inner(outer);
    // A wide character that straddles the left edge would cover it.
    frame.render_widget(
        Clear,
        Rect { x: outer.x.saturating_sub(1), width: outer.width + 2, ..outer }.intersection(area),
    );
    frame.render_widget(block, outer);
    frame.render_widget(Text::from(lines), inside);
    if let Some(Dialog::Rename(_, title)) = &picker.dialog {
        bars::field(title, "A new title", true, inside, frame);
    }
}

fn help(width: u16) -> Vec<Line<'static>> {
    let cell = |(key, what): &(&str, &str), keys: usize| {
        [Span::styled(format!("{key:<keys$}"), ACCENT), Span::raw(format!("{what:<26}"))]
    };
    let [left, right] = HELP;
    if width < WIDEST - FRAME {
        return right.iter().chain(left).map(|key| Line::from_iter(cell(key, 10))).collect();
    }
    left.iter()
        .zip(right)
        .map(|(left, right)| cell(left, 10).into_iter().chain(cell(right, 8)).collect())
        .collect()
}

/// At most `height` of the lines, with the selected one among them and marked.
fn menu(lines: Vec<Line<'static>>, selected: usize, width: u16, height: usize) -> Vec<Line<'static>> {
    let shown = lines.into_iter().enumerate().skip((selected + 1).saturating_sub(height)).take(height);
    let line = |(index, line): (usize, Line<'static>)| match index == selected {
        true => {
            let rest = usize::from(width).saturating_sub(line.width() + 2);
            Line::from(Span::styled(format!("› {line}{:rest$}", ""), BOLD.patch(SELECTED)))
        }
        false => [Span::raw("  ")].into_iter().chain(line).collect(),
    };
    shown.map(line).collect()
}

fn agents(picker: &Picker, selected: usize, width: u16, height: usize) -> Vec<Line<'static>> {
    let switch =
        |is_on: bool, label| Line::from_iter([Span::raw(if is_on { "[x] " } else { "[ ] " }), label]);
    let agents = picker.sessions.agents.iter().map(|agent| {
        let name =
            Span::styled(picker.segue.name_of(*agent), style::of(Tone::of_agent(&picker.segue, *agent)));
        switch(!picker.shown.without.contains(agent), name)
    });
    let copies =
        switch(picker.shown.each_copy, Span::raw("Every copy, and sub-agent, headless and empty sessions"));
    menu(agents.chain([copies]).collect(), selected, width, height)
}

fn hand_over(picker: &Picker, dialog: &HandOver, width: u16, height: usize) -> Vec<Line<'static>> {
    let (segue, item) = (&picker.segue, &dialog.item);
    let mut lines = vec![Line::styled(keep_start(&item.row.title, width.into()), BOLD)];
    let notes = [
        (dialog.purpose == Purpose::Compound)
            .then(|| "The agent is asked to write down what this session taught.".into()),
        (!item.is_installed)
            .then(|| format!("{} cannot be started here.", segue.name_of(item.row.session.agent))),
    ];
    lines.extend(notes.iter().flatten().flat_map(|note: &String| style::paragraph(note, WARNING, width)));
    lines.push(Line::default());
    let targets = dialog.targets.as_deref().unwrap_or_default();
    if dialog.targets.is_some() && targets.is_empty() {
        let why = "No agent that may have this session is on PATH. Install one, or see `segue doctor`.";
        return lines.into_iter().chain(style::paragraph(why, PLAIN, width)).collect();
    }

    let room = width.saturating_sub(LABEL as u16);
    let mut details = vec![Line::default()];
    let mut field = |label: &str, text: &str, style| {
        for (index, line) in style::paragraph(text, style, room).into_iter().enumerate() {
            let label = Span::styled(format!("{:LABEL$}", if index == 0 { label } else { "" }), FAINT);
            details.push([label].into_iter().chain(line).collect());
        }
    };
    if dialog.purpose == Purpose::Resume {
        let scope = dialog
            .scope
            .map_or("the whole conversation".into(), |turns| format!("the last {}", counted(turns, "turn")));
        field("Scope", &format!("◂ {scope} ▸"), ACCENT);
    }
    match item.is_gone {
        true => field(
            "Folder",
            &format!("{}, as its own is gone", short_path(segue.env(), segue.env().cwd())),
            WARNING,
        ),
        false => field("Folder", &keep_end(&item.place, room.into()), PLAIN),
    }
    match &dialog.plan {
        None => ["Writes", "Carries", "Losses"].iter().for_each(|label| field(label, "…", FAINT)),
        Some(Err(why)) => field("Cannot", why, WARNING),
        Some(Ok(plan)) => {
            field("Writes", &writes(plan), PLAIN);
            field("Carries", &plan.carried.to_string(), PLAIN);
            match plan.report.summary() {
                Some(losses) => field("Losses", &losses, WARNING),
                None => field("Losses", "none", PLAIN),
            }
        }
    }
    let names = targets.iter().map(|(target, status)| {
        let name = Span::styled(target.name(), style::of(Tone::of_agent(segue, target.id())));
        let root = (target.account() != target.id()).then(|| format!(" ({})", target.account()));
        let own = if target.id() == item.row.session.agent { "  its own agent" } else { "" };
        let quota = status.limited.map(|_| format!("  {}", status.describe(segue.env().now())));
        let quota = Span::styled(quota.unwrap_or_default(), if status.is_ready() { FAINT } else { WARNING });
        Line::from_iter([name, Span::raw(root.unwrap_or_default()), quota, Span::styled(own, FAINT)])
    });
    lines.extend(menu(
        names.collect(),
        dialog.target,
        width,
        height.saturating_sub(lines.len() + details.len()).max(1),
    ));
    lines.extend(details);
    lines
}

fn writes(plan: &HandOff) -> String {
    match plan.action {
        Action::Created => "a new session; the original stays as it is".into(),
        Action::Reused => "nothing: its session there is up to date".into(),
        Action::Appended => "the new turns, onto its copy there".into(),
        Action::Forked => "a fork of its own session, with what happened elsewhere".into(),
        Action::Superseded(reason) => format!("a fresh copy, as {reason}"),
    }
}
