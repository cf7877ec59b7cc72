//! The lines of a conversation around its end or a match.

use std::sync::Arc;

use jiff::tz::TimeZone;
use render::{Document, Layout, Line, Tone};
use segue::Segue;
use segue::core::secrets::Masked;
use segue::core::text::counted;
use segue::core::{Transcript, Turn};

use crate::message::{Item, Preview, View};
use crate::state::occurrences;

/// About how far one can scroll each way.
const REACH: usize = 600;
const OUTPUT_LINES: usize = 3;

/// Keeps the last session that it read, as typing and resizing ask for the same one again.
#[derive(Debug, Default)]
pub(super) struct Previewer(Option<(Arc<Item>, Masked<Transcript>)>);

impl Previewer {
    pub fn preview(&mut self, segue: &Segue, item: Arc<Item>, view: View) -> Preview {
        let held = self.0.take().filter(|(old, _)| old.row == item.row).map(|(_, transcript)| transcript);
        let read = || segue.read(&item.session).map(|transcript| segue.cleaner(false).mask(transcript));
        let (lines, anchor, turns) = match held.map_or_else(read, Ok) {
            Ok(transcript) => {
                let (lines, anchor) = lay_out(segue, &transcript, &view);
                let turns = transcript.turns().count();
                self.0 = Some((item.clone(), transcript));
                (lines, anchor, Some(turns))
            }
            Err(error) => {
                (Line::of(Tone::Warning, super::explain(&error)).wrap(view.width.into()), Some(0), None)
            }
        };
        Preview { item, view, lines, anchor, turns }
    }
}

fn lay_out(segue: &Segue, transcript: &Masked<Transcript>, view: &View) -> (Vec<Line>, Option<usize>) {
    let document = Document::new(segue, transcript);
    let zone =
        segue.env().var("TZ").and_then(|name| TimeZone::get(name).ok()).unwrap_or_else(TimeZone::system);
    let folded = Layout { width: Some(view.width.into()), fold: Some(OUTPUT_LINES), zone };
    let turns: Vec<_> = transcript.turns().collect();
    let index = view.turn.unwrap_or(usize::MAX).min(turns.len()).saturating_sub(1);
    let Some(turn) = turns.get(index) else { return (Vec::new(), None) };

    let mut focus = document.lines_of(*turn, &folded);
    let mut found = best_line(&focus, &view.words);
    if found.is_none_or(|(count, _)| count < view.words.len()) && !view.words.is_empty() {
        let whole = document.lines_of(*turn, &Layout { fold: None, ..folded.clone() });
        let in_whole = best_line(&whole, &view.words);
        if in_whole.map(|(count, _)| count) > found.map(|(count, _)| count) {
            (focus, found) = (whole, in_whole);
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
    (pieces.join(&Line::default()), view.turn.map(|_| start + found.map_or(0, |(_, line)| line)))
}

/// The first line with the most of the words: how many it has, and which it is.
fn best_line(lines: &[Line], words: &[String]) -> Option<(usize, usize)> {
    let count = |line: &Line| {
        let text = line.text();
        words.iter().filter(|word| occurrences(&text, word).next().is_some()).count()
    };
    let counts = lines.iter().map(count).zip(0..lines.len()).filter(|(count, _)| *count > 0);
    counts.min_by_key(|(count, _)| std::cmp::Reverse(*count))
}
