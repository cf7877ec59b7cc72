use std::iter::Sum;
use std::ops::{Add, Sub};

use rayon::prelude::*;

use super::media::MOST_BASE64_BYTES;
use crate::{Entry, Media, Part};

/// What a history takes of each thing that a request has a limit on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    /// The estimated number of tokens.
    pub tokens: usize,
    /// The bytes that it adds to the request's body.
    pub bytes: usize,
    /// Images and documents.
    pub images: usize,
    /// Messages, calls and results.
    pub items: usize,
}

/// Sixteenths of a token for each byte.
///
/// English has about four letters to a token. Digits, capitals and punctuation split words up, and a CJK
/// character, which is three bytes, can take more than one token.
static WEIGHTS: [u8; 256] = {
    let (mut weights, mut index) = ([0; 256], 0);
    while index < weights.len() {
        weights[index] = match index as u8 {
            b'a'..=b'z' | b' ' => 4,
            b'\n' | b'\t' => 8,
            ..0x80 => 13,
            // An accented Latin letter is the sign of a language whose other letters take more tokens too.
            0xc3..=0xc5 => 40,
            // The first byte of an emoji.
            0xf0.. => 32,
            _ => 8,
        };
        index += 1;
    }
    weights
};

/// Estimates how many tokens a text takes. For code, logs and English the estimate is on the high side.
///
/// ```
/// use session_core::steps::estimate_tokens;
/// assert!(estimate_tokens("日本語のテキスト") >= 8);
/// ```
pub fn estimate_tokens(text: &str) -> usize {
    text.bytes().map(|byte| usize::from(WEIGHTS[usize::from(byte)])).sum::<usize>().div_ceil(16)
}

const IMAGE_TOKENS: usize = 2_000;
const ITEM: Cost = Cost { tokens: 12, bytes: 120, images: 0, items: 1 };

impl Cost {
    /// Well inside what every API takes (20 MB, 100 images, 16,384 items), as later turns add more.
    pub const MOST: Self = Self { tokens: usize::MAX, bytes: 16_000_000, images: 40, items: 8_000 };

    /// The cost of the entries that the model gets.
    pub fn of_view(entries: &[Entry]) -> Self {
        entries
            .par_iter()
            .with_min_len(64)
            .filter(|entry| entry.is_sent())
            .map(|entry| Split::of(entry).full())
            .sum()
    }

    pub(super) fn of_text(text: &str) -> Self {
        // Escapes add to the body.
        Self { tokens: estimate_tokens(text), bytes: text.len() + text.len() / 16, images: 0, items: 0 }
    }

    pub(super) fn of_media(media: &Media) -> Self {
        let bytes = media.data.len().min(MOST_BASE64_BYTES);
        // A page of a PDF is sent as text and as an image.
        let tokens = IMAGE_TOKENS + if media.is_image() { 0 } else { bytes / 30 };
        Self { tokens, bytes, images: 1, items: 0 }
    }

    /// Whether this cost exceeds none of the limits.
    pub fn is_within(&self, limits: &Self) -> bool {
        self.tokens <= limits.tokens
            && self.bytes <= limits.bytes
            && self.images <= limits.images
            && self.items <= limits.items
    }

    pub(super) fn percent(self, percent: usize) -> Self {
        self.zip(self, |amount, _| (amount as u128 * percent as u128 / 100) as usize)
    }

    pub(super) fn zip(self, other: Self, combine: impl Fn(usize, usize) -> usize) -> Self {
        Self {
            tokens: combine(self.tokens, other.tokens),
            bytes: combine(self.bytes, other.bytes),
            images: combine(self.images, other.images),
            items: combine(self.items, other.items),
        }
    }
}

impl Add for Cost {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.zip(other, usize::saturating_add)
    }
}

impl Sub for Cost {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.zip(other, usize::saturating_sub)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), Add::add)
    }
}

/// A tool output that is shortened keeps this many bytes.
pub(super) const SHORT_OUTPUT: usize = 800;
/// The cost of the line that marks a cut.
const GAP: Cost = Cost { tokens: 70, bytes: 200, images: 0, items: 0 };

/// Whether shortening would gain anything.
pub(super) fn is_long_output(text: &str) -> bool {
    text.len() > SHORT_OUTPUT + 2 * GAP.bytes
}

/// An entry's cost, by what fitting can take away.
#[derive(Debug, Clone, Copy)]
pub(super) struct Split {
    /// With its outputs shortened and notes in place of its media.
    pub lean: Cost,
    /// What its outputs add when whole.
    pub outputs: Cost,
    /// What its media add.
    pub media: Cost,
}

impl Split {
    pub fn of(entry: &Entry) -> Self {
        let mut split = Self { lean: ITEM, outputs: Cost::default(), media: Cost::default() };
        split.lean = split.lean + entry.reply().map(|reply| Cost::of_text(&reply.text)).unwrap_or_default();
        entry.parts().iter().for_each(|part| split.add(part, false));
        for call in entry.calls() {
            split.lean =
                split.lean + ITEM + ITEM + Cost::of_text(&call.name) + Cost::of_text(call.input.as_str());
            call.parts().iter().for_each(|part| split.add(part, true));
        }
        split
    }

    fn add(&mut self, part: &Part, is_output: bool) {
        match part {
            Part::Text(text) if is_output && is_long_output(text) => {
                let short =
                    Cost::of_text(&crate::text::keep_ends(text, SHORT_OUTPUT, |_| String::new())) + GAP;
                (self.lean, self.outputs) = (self.lean + short, self.outputs + (Cost::of_text(text) - short));
            }
            Part::Text(text) => self.lean = self.lean + Cost::of_text(text),
            Part::Media(media) => {
                (self.lean, self.media) = (self.lean + GAP, self.media + Cost::of_media(media))
            }
        }
    }

    pub fn full(&self) -> Cost {
        self.lean + self.outputs + self.media
    }
}
