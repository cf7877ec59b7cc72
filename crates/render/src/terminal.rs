//! A transcript as lines for a terminal or a pipe.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use jiff::tz::TimeZone;
use segue::core::text::counted;
use segue::core::{NoteKind, StepStatus, Turn};

use crate::block::{Block, describe, note_label};
use crate::card::{Card, tally};
use crate::{Document, Line, Tone, prose};

/// How to lay a transcript out.
#[derive(Debug, Clone)]
pub struct Layout {
    /// The columns to wrap to. With none, as for a pipe, every line stays as it was written.
    pub width: Option<usize>,
    /// How many lines of each tool output to show; diffs get four times as many. With none, nothing is folded.
    pub fold: Option<usize>,
    /// The zone in which times are given.
    pub zone: TimeZone,
}

/// In a folded output, a line is cut to this many bytes.
const LONGEST_LINE: usize = 240;

impl Document<'_> {
    /// Writes the title and the turns, with escape codes for their tones. Says whether anything was folded.
    pub fn write_terminal(&self, layout: &Layout, out: &mut impl Write) -> io::Result<bool> {
        let mut sheet = Sheet { layout, lines: Vec::new(), has_folded: false };
        sheet.push(&Line::default(), Line::of(Tone::Strong, self.transcript.title()));
        sheet.push(&Line::default(), Line::of(Tone::Faint, self.facts().join(" · ")));
        sheet.lines.iter().try_for_each(|line| writeln!(out, "{line}"))?;
        let has_folded = AtomicBool::new(false);
        self.write_turns(out, |turn, out| {
            let mut sheet = Sheet { layout, lines: vec![Line::default()], has_folded: false };
            sheet.turn(self, turn);
            has_folded.fetch_or(sheet.has_folded, Ordering::Relaxed);
            sheet.lines.iter().try_for_each(|line| writeln!(out, "{line}"))
        })?;
        Ok(has_folded.into_inner())
    }

    /// The lines of one of its turns.
    pub fn lines_of(&self, turn: Turn<'_>, layout: &Layout) -> Vec<Line> {
        let mut sheet = Sheet { layout, lines: Vec::new(), has_folded: false };
        sheet.turn(self, turn);
        sheet.lines
    }
}

struct Sheet<'a> {
    layout: &'a Layout,
    lines: Vec<Line>,
    has_folded: bool,
}

fn toned(tone: Tone, text: &str) -> impl Iterator<Item = Line> {
    text.lines().map(move |line| Line::of(tone, line))
}

impl Sheet<'_> {
    fn turn(&mut self, document: &Document<'_>, turn: Turn<'_>) {
        let mut blocks = document.blocks(turn).into_iter().peekable();
        if let Some(Block::Compaction(mark)) = blocks.next_if(|block| matches!(block, Block::Compaction(_))) {
            self.rule(Line::of(Tone::Warning, mark));
            self.gap();
        }
        let time = turn.prompt().and_then(|prompt| prompt.time);
        let time =
            time.map(|time| self.layout.zone.to_datetime(time).strftime(" · %Y-%m-%d %H:%M").to_string());
        self.rule(
            Line::of(Tone::Strong, format!("Turn {}", turn.number))
                .with(Tone::Faint, time.unwrap_or_default()),
        );

        let (margin, bar) = (Line::of(Tone::Plain, "  "), Line::of(Tone::Faint, "  │ "));
        let (fold, mut is_tight) = (self.layout.fold, true);
        for block in blocks {
            if !is_tight && !matches!(block, Block::Media(_)) {
                self.gap();
            }
            is_tight = matches!(block, Block::Speaker { .. });
            match block {
                Block::Prompt(text) => {
                    self.lines.push(Line::of(Tone::Person, "You"));
                    self.body(&Line::of(Tone::Person, "┃ "), toned(Tone::Plain, &text), None);
                }
                Block::Speaker { agent, model } => {
                    let name = Line::of(Tone::of_agent(document.segue, agent), document.name_of(agent));
                    let model = model.map(|model| format!(" · {model}")).unwrap_or_default();
                    self.push(&Line::default(), name.with(Tone::Faint, model));
                }
                Block::Reasoning(text) => {
                    let lines = toned(Tone::Aside, &text).filter(|line| fold.is_none() || !line.0.is_empty());
                    self.body(&Line::of(Tone::Faint, "  ~ "), lines, fold.map(|lines| lines.min(2)));
                }
                Block::Text(text) if self.layout.width.is_some() => {
                    self.body(&margin, prose::styled(&text), None)
                }
                Block::Text(text) => self.body(&margin, toned(Tone::Plain, &text), None),
                Block::Card(card) => self.card(&card),
                // An expanded command or a skill's text is for the model, and says little in its first lines.
                Block::Note { kind: kind @ NoteKind::Context, text }
                    if fold.is_some_and(|most| text.lines().count() > most) =>
                {
                    let size = format!(" ({})", counted(text.lines().count(), "line"));
                    self.push(&margin, Line::of(Tone::Warning, note_label(kind)).with(Tone::Faint, size));
                    self.has_folded = true;
                }
                Block::Note { kind, text } => {
                    self.push(&margin, Line::of(Tone::Warning, note_label(kind)));
                    let most = match kind {
                        NoteKind::Digest | NoteKind::HandOff => None,
                        NoteKind::Summary => fold.map(|lines| lines * 4),
                        _ => fold,
                    };
                    self.body(&bar, toned(Tone::Plain, &text), most);
                }
                Block::Media(media) => {
                    self.push(&margin, Line::of(Tone::Code, format!("[{}]", describe(media))))
                }
                Block::Compaction(mark) => self.rule(Line::of(Tone::Warning, mark)),
            }
        }
    }

    fn card(&mut self, card: &Card<'_>) {
        let (margin, bar) = (Line::of(Tone::Plain, "  "), Line::of(Tone::Faint, "  │ "));
        let (fold, hunks) = (self.layout.fold, card.hunks());
        let (subject, more) = card.subject.split_once('\n').unwrap_or((&card.subject, ""));
        let mut head = Line::of(Tone::Strong, &card.verb);
        if !subject.is_empty() {
            head = head.with(Tone::Code, format!(" {subject}"));
        }
        for (count, (sign, tone)) in tally(&hunks).into_iter().zip([('+', Tone::Added), ('-', Tone::Removed)])
        {
            head = if count > 0 { head.with(tone, format!(" {sign}{count}")) } else { head };
        }
        if !card.remark.is_empty() {
            head = head.with(Tone::Faint, format!("  # {}", card.remark));
        }
        if let Some(trouble) = card.trouble() {
            head = head.with(Tone::Removed, format!("  ✗ {trouble}"));
        }
        let is_summed_up = fold.is_some() && card.is_read() && !card.output.is_empty();
        if is_summed_up {
            head = head.with(Tone::Faint, format!(" ({})", counted(card.output.lines().count(), "line")));
            self.has_folded = true;
        }
        self.push(&margin, head);
        let indent = Line::of(Tone::Plain, "    ");
        self.body(&indent, toned(Tone::Code, more).chain(toned(Tone::Code, &card.input)), fold);

        let diff = hunks.iter().enumerate().flat_map(|(index, hunk)| {
            let lines = hunk.numbered().map(|(sign, number, text)| {
                let tone = match sign {
                    '+' => Tone::Added,
                    '-' => Tone::Removed,
                    _ => Tone::Faint,
                };
                let number = if card.is_numbered() { format!("{number:>3} ") } else { String::new() };
                Line::of(Tone::Faint, number).with(tone, format!("{sign}{text}"))
            });
            (index > 0).then(|| Line::of(Tone::Faint, "  ⋮")).into_iter().chain(lines)
        });
        self.body(&bar, diff, fold.map(|lines| lines * 4));
        let steps = card.plan().iter().map(|step| {
            let tone = match step.status {
                StepStatus::InProgress => Tone::Strong,
                StepStatus::Completed | StepStatus::Cancelled => Tone::Faint,
                StepStatus::Pending | StepStatus::Blocked => Tone::Plain,
            };
            Line::of(tone, step.to_string().trim_start_matches("- ").replace('\n', " "))
        });
        self.body(&bar, steps, None);
        if fold.is_none() || !(is_summed_up || card.is_routine()) {
            self.body(&bar, toned(Tone::Faint, &card.output), fold);
        }
        let media = card.media.iter().map(|media| Line::of(Tone::Code, format!("[{}]", describe(media))));
        self.body(&bar, media, None);
    }

    /// Adds the first `most` lines, or all of them.
    fn body(&mut self, margin: &Line, lines: impl IntoIterator<Item = Line>, most: Option<usize>) {
        let mut lines = lines.into_iter();
        for mut line in lines.by_ref().take(most.unwrap_or(usize::MAX)) {
            if let Some(span) =
                line.0.last_mut().filter(|span| most.is_some() && span.text.len() > LONGEST_LINE)
            {
                span.text.truncate(span.text.floor_char_boundary(LONGEST_LINE));
                span.text.push('…');
                self.has_folded = true;
            }
            self.push(margin, line);
        }
        if let left @ 1.. = lines.count() {
            self.push(margin, Line::of(Tone::Aside, format!("… {}", counted(left, "more line"))));
            self.has_folded = true;
        }
    }

    fn push(&mut self, margin: &Line, line: Line) {
        let pieces = match self.layout.width {
            Some(width) => line.wrap(width.saturating_sub(margin.width()).max(8)),
            None => vec![line],
        };
        let joined = pieces.into_iter().map(|piece| Line(margin.0.iter().cloned().chain(piece.0).collect()));
        self.lines.extend(joined);
    }

    fn rule(&mut self, label: Line) {
        let line = Line(Line::of(Tone::Faint, "── ").0.into_iter().chain(label.0).collect());
        let rest = self.layout.width.map_or(2, |width| width.saturating_sub(line.width() + 1));
        let tail = if rest > 0 { format!(" {}", "─".repeat(rest)) } else { String::new() };
        self.push(&Line::default(), line.with(Tone::Faint, tail));
    }

    fn gap(&mut self) {
        if self.lines.last().is_some_and(|line| !line.0.is_empty()) {
            self.lines.push(Line::default());
        }
    }
}
