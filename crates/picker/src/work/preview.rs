//! The lines of a conversation around its end or a match.

use std::sync::Arc;

use jiff::tz::TimeZone;
use render::{Document, Layout, Line, Tone};
use search::{Match, Matches};
use segue::Segue;
use segue::core::secrets::Masked;
use segue::core::text::counted;
use segue::core::{Transcript, Turn};

use crate::message::{Focus, Item, Preview, ShownMatch, View};

/// About how far one can scroll each way.
const REACH: usize = 600;
const OUTPUT_LINES: usize = 3;

/// Keeps the last session that it read, as typing and resizing ask for the same one again.
#[derive(Debug, Default)]
pub(super) struct Previewer(Option<(Arc<Item>, Masked<Transcript>)>);

impl Previewer {
    pub fn preview(&mut self, segue: &Segue, item: Arc<Item>, view: &View, matches: &Matches) -> Preview {
        let Some(session) = item.session() else {
            let ends = [
                (Tone::Person, "First prompt"),
                (Tone::Plain, &item.row.first_message),
                (Tone::Person, "Last prompt"),
                (Tone::Plain, &item.row.last_message),
            ];
            let lines = ends
                .into_iter()
                .flat_map(|(tone, text)| Line::of(tone, text).wrap(view.width.into()))
                .collect();
            return Preview { item, shown_match: None, lines, anchor: Some(0), turns: None };
        };
        let index = match view.focus {
            Focus::Match { steps, .. } => {
                (matches.best.cast_signed() + steps).checked_rem_euclid(matches.all.len().cast_signed())
            }
            Focus::End | Focus::Turn(_) => None,
        };
        let found = index.map(|index| &matches.all[index.cast_unsigned()]);
        let shown_match = index.zip(found).map(|(index, found)| ShownMatch {
            number: index.cast_unsigned() + 1,
            of: matches.all.len(),
            words: found.words().into_iter().map(str::to_lowercase).collect(),
        });
        let held = self.0.take().filter(|(old, _)| old.row == item.row).map(|(_, transcript)| transcript);
        let read = || segue.read(session).map(|transcript| segue.cleaner(false).mask(transcript));
        let (lines, anchor, turns) = match held.map_or_else(read, Ok) {
            Ok(transcript) => {
                let (lines, anchor) = lay_out(segue, &transcript, view, found);
                let turns = transcript.turns().count();
                self.0 = Some((item.clone(), transcript));
                (lines, anchor, Some(turns))
            }
            Err(error) => {
                (Line::of(Tone::Warning, super::explain(&error)).wrap(view.width.into()), Some(0), None)
            }
        };
        Preview { item, shown_match, lines, anchor, turns }
    }
}

/// The lines of the turn in focus and of its neighbours, and which of them to bring into view.
fn lay_out(
    segue: &Segue,
    transcript: &Masked<Transcript>,
    view: &View,
    found: Option<&Match>,
) -> (Vec<Line>, Option<usize>) {
    let document = Document::new(segue, transcript);
    let zone =
        segue.env().var("TZ").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system);
    let folded = Layout { width: Some(view.width.into()), fold: Some(OUTPUT_LINES), zone };
    let turns: Vec<_> = transcript.turns().collect();
    let wanted = if let Focus::Turn(turn) = view.focus { Some(turn) } else { found.map(|found| found.turn) };
    let index = wanted.unwrap_or(usize::MAX).min(turns.len()).saturating_sub(1);
    let Some(turn) = turns.get(index) else { return (Vec::new(), None) };

    let mut focus = document.lines_of(*turn, &folded);
    let line_in = |lines: &[Line]| found?.line_in(lines.iter().map(Line::text));
    let mut line = line_in(&focus);
    if let (Some(found), None) = (found, line) {
        let whole = document.lines_of(*turn, &Layout { fold: None, ..folded.clone() });
        line = line_in(&whole);
        if line.is_some() {
            focus = whole;
        } else {
            // What a sub-agent said is in no line of its parent's.
            line = Some(focus.len() + 1);
            focus.push(Line::default());
            focus.extend(
                Line::of(Tone::Aside, format!("{}: {}", found.role, found.excerpt)).wrap(view.width.into()),
            );
        }
    }

    let neighbours = |turns: &mut dyn ExactSizeIterator<Item = &Turn<'_>>, side: &str| {
        let (mut pieces, mut count) = (Vec::new(), 0);
        while count < REACH
            && let Some(turn) = turns.next()
        {
            count += pieces.push_mut(document.lines_of(*turn, &folded)).len();
        }
        if turns.len() > 0 {
            let rest = format!("… {}: segue show {}", counted(turns.len(), side), transcript.session);
            pieces.push(Line::of(Tone::Aside, rest).wrap(view.width.into()));
        }
        pieces
    };
    let mut pieces = neighbours(&mut turns[..index].iter().rev(), "earlier turn");
    pieces.reverse();
    let start: usize = pieces.iter().map(|piece| piece.len() + 1).sum();
    pieces.push(focus);
    pieces.extend(neighbours(&mut turns[index + 1..].iter(), "later turn"));
    (pieces.join(&Line::default()), wanted.map(|_| start + line.unwrap_or(0)))
}
