//! The values known to be secrets, and where they recur.

use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, MatchKind};
use foldhash::HashMap;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::MASK_OPEN;
use super::view::{View, json_strings};

/// The shortest value that can be masked. Values are looked for by this many of their first bytes.
pub(super) const SHORTEST: usize = 4;
/// A shorter value could be part of a word by chance, so it is masked only where it stands apart.
const UNMISTAKABLE: usize = 8;
/// What URL encoders escape.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// A place where a known value stands.
pub(super) struct Occurrence {
    pub(super) span: Range<usize>,
    /// The number that the value was added under.
    pub(super) secret: usize,
}

#[derive(Clone, Default)]
pub(super) struct Known {
    /// Every spelling of every value, with its secret's number.
    spellings: HashMap<Box<[u8]>, usize>,
    /// The lengths of the spellings that start with these bytes, shortest first.
    lengths: HashMap<[u8; SHORTEST], Vec<usize>>,
    /// Finds the keys of `lengths`. Built on first use; `None` if they are too many for an automaton.
    starts: OnceLock<Option<AhoCorasick>>,
}

impl Known {
    pub(super) fn is_empty(&self) -> bool {
        self.spellings.is_empty()
    }

    pub(super) fn contains(&self, value: &str) -> bool {
        self.spellings.contains_key(value.as_bytes())
    }

    /// Every spelling of every value, with its secret's number.
    pub(super) fn spellings(&self) -> impl Iterator<Item = (&str, usize)> {
        self.spellings.iter().filter_map(|(spelling, secret)| Some((str::from_utf8(spelling).ok()?, *secret)))
    }

    /// The spellings that `text` starts with, each with its secret's number.
    pub(super) fn starting<'a>(&'a self, text: &'a [u8]) -> impl Iterator<Item = (&'a str, usize)> {
        let lengths = text.first_chunk().and_then(|start| self.lengths.get(start)).into_iter().flatten();
        let starts = lengths.filter_map(|length| text.get(..*length));
        starts.filter_map(|start| Some((str::from_utf8(start).ok()?, *self.spellings.get(start)?)))
    }

    /// Adds a value as it was found, and as it is spelled inside a JSON string or a URL.
    pub(super) fn add(&mut self, value: &str, secret: usize) {
        self.add_spelling(value, secret);
        for plain in
            [value.into(), View::json_string(value).text, percent_decode_str(value).decode_utf8_lossy()]
        {
            let quoted = serde_json::Value::from(&*plain).to_string();
            self.add_spelling(&plain, secret);
            self.add_spelling(&quoted[1..quoted.len() - 1], secret);
            self.add_spelling(&utf8_percent_encode(&plain, RESERVED).to_string(), secret);
        }
    }

    fn add_spelling(&mut self, spelling: &str, secret: usize) {
        let Some(start) = spelling.as_bytes().first_chunk() else { return };
        self.spellings.entry(spelling.as_bytes().into()).or_insert(secret);
        let lengths = self.lengths.entry(*start).or_default();
        if let Err(place) = lengths.binary_search(&spelling.len()) {
            lengths.insert(place, spelling.len());
        }
        self.starts.take();
    }

    /// Where the values stand in `text`, in order and disjoint.
    pub(super) fn in_text(&self, text: &str) -> Vec<Occurrence> {
        let view = View::visible(text);
        let (visible, mut found, mut from) = (view.text.as_bytes(), Vec::new(), 0);
        while let Some(start) = self.next_start(visible, from) {
            from = start + 1;
            if let Some(Occurrence { span, secret }) = self.longest_at(visible, start) {
                from = span.end;
                found.push(Occurrence { span: view.stored(span), secret });
            }
        }
        found
    }

    /// Where the values stand in the strings of valid JSON. No span splits an escape or leaves its string.
    pub(super) fn in_json(&self, json: &str) -> Vec<Occurrence> {
        let mut found = Vec::new();
        // A value's usual JSON spelling is known too, so only the optional escapes can hide it.
        let has_odd_escape = memchr::memchr_iter(b'\\', json.as_bytes())
            .any(|at| matches!(json.as_bytes().get(at + 1), Some(b'u' | b'/' | b'b')));
        if !has_odd_escape && self.in_text(json).is_empty() {
            return found;
        }
        for string in json_strings(json) {
            let view = View::json_string(&json[string.clone()]);
            found.extend(self.in_text(&view.text).into_iter().map(|Occurrence { span, secret }| {
                let span = view.stored(span);
                Occurrence { span: string.start + span.start..string.start + span.end, secret }
            }));
        }
        found
    }

    /// The start of a value at the end of a line that was cut short with `…`.
    pub(super) fn cut_short(&self, line: &str) -> Option<Occurrence> {
        let kept = line.strip_suffix('…')?.as_bytes();
        (0..kept.len()).find_map(|start| {
            let head = &kept[start..];
            self.lengths.get(head.first_chunk()?).filter(|_| starts_word(&kept[..start]))?;
            let secrets = self.spellings.iter().filter(|(spelling, _)| spelling.starts_with(head));
            Some(Occurrence { span: start..kept.len(), secret: secrets.map(|(_, &secret)| secret).min()? })
        })
    }

    /// The first place at or after `from` where a value may start.
    fn next_start(&self, text: &[u8], from: usize) -> Option<usize> {
        let build =
            || AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(self.lengths.keys()).ok();
        match self.starts.get_or_init(build) {
            Some(starts) => starts.find(text.get(from..)?).map(|found| from + found.start()),
            None => Some(from).filter(|&from| from < text.len()),
        }
    }

    fn longest_at(&self, text: &[u8], start: usize) -> Option<Occurrence> {
        let (before, rest) = text.split_at(start);
        self.lengths.get(rest.first_chunk()?)?.iter().rev().find_map(|&length| {
            let secret = *self.spellings.get(rest.get(..length)?)?;
            let stands_apart =
                starts_word(before) && !rest.get(length).is_some_and(u8::is_ascii_alphanumeric);
            ((length >= UNMISTAKABLE || stands_apart) && !ends_in_open_mask(before))
                .then_some(Occurrence { span: start..start + length, secret })
        })
    }
}

/// Whether a word can start after `before`: also after `\n`, `%20` or an option such as `-p`.
fn starts_word(before: &[u8]) -> bool {
    !before.last().is_some_and(u8::is_ascii_alphanumeric)
        || matches!(before, [.., b'\\', _] | [.., b'%', _, _] | [.., b' ' | b'"' | b'\'', b'-', _])
}

fn ends_in_open_mask(before: &[u8]) -> bool {
    let label = before.iter().rev().take(64).take_while(|b| b.is_ascii_alphanumeric() || **b == b'-').count();
    before[..before.len() - label].ends_with(MASK_OPEN.as_bytes())
}
