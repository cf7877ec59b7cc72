//! Whether a value is made of words, or of random characters.
//!
//! The value is spelled out twice, and the cost of each way is counted in bits: once as words, numbers and
//! punctuation, and once as characters drawn at random from its alphabet. The cheaper way tells what it is.

use std::sync::LazyLock;

use foldhash::HashSet;

use crate::secrets::bytes::{is_upper_case, run_end};

/// The 26 letters, and the edge of a word.
const SYMBOLS: usize = 27;

/// The punctuation that stands side by side in code and templates, two bytes to a pair.
const USUAL_PAIRS: &[u8] = br#"::->()[]{}${$({{}}))>>..__--["['"]']("('")')(&&[).].?.:///%(~/./#{{.<<!(**"#;

struct Language {
    words: HashSet<&'static [u8]>,
    /// How often each symbol follows each pair of symbols. The last count is their sum.
    trigrams: Vec<[u16; SYMBOLS + 1]>,
}

static LANGUAGE: LazyLock<Language> = LazyLock::new(|| {
    let lines =
        [include_str!("english.txt"), include_str!("programming.txt")].into_iter().flat_map(str::lines);
    let words = lines.filter(|line| !line.starts_with('#')).flat_map(str::split_ascii_whitespace);
    // Counted first, so that the set never has to grow.
    let words = HashSet::from_iter(words.map(str::as_bytes).collect::<Vec<_>>());
    let mut trigrams = vec![[0; SYMBOLS + 1]; SYMBOLS * SYMBOLS];
    for (pair, next) in words.iter().flat_map(|word| trigrams_of(word)) {
        trigrams[pair][next] += 1;
        trigrams[pair][SYMBOLS] += 1;
    }
    Language { words, trigrams }
});

/// Each letter of `word`, and then its end, with the number of the pair of symbols before it.
fn trigrams_of(word: &[u8]) -> impl Iterator<Item = (usize, usize)> {
    let symbols = word.iter().map(|letter| usize::from(letter.to_ascii_lowercase() - b'a') + 1).chain([0]);
    symbols.scan(0, |pair, next| Some((std::mem::replace(pair, *pair % SYMBOLS * SYMBOLS + next), next)))
}

/// Whether `word` is in the dictionary, in small letters, in capitals or with a capital first.
pub(in crate::secrets) fn is_common_word(word: &[u8]) -> bool {
    let mut buffer = [0; 20];
    let Some(small) = buffer.get_mut(..word.len()).filter(|small| !small.is_empty()) else { return false };
    small.copy_from_slice(word);
    small.make_ascii_lowercase();
    (word[1..] == small[1..] || is_upper_case(word)) && LANGUAGE.words.contains(&*small)
}

/// Splits a value into runs of digits, words in any naming style, and single other bytes.
pub(in crate::secrets) fn pieces(mut rest: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = match rest.first()? {
            b'0'..=b'9' => run_end(rest, 0, usize::MAX, |b| b.is_ascii_digit()),
            b'a'..=b'z' | b'A'..=b'Z' => {
                let capitals = run_end(rest, 0, usize::MAX, |b| b.is_ascii_uppercase());
                let end = run_end(rest, capitals, usize::MAX, |b| b.is_ascii_lowercase());
                // In `HTTPServer`, the last capital starts the next word.
                if capitals > 1 && end > capitals { capitals - 1 } else { end }
            }
            _ => 1,
        };
        rest.split_off(..end)
    })
}

/// The pieces that are made of letters.
pub(in crate::secrets) fn words(value: &[u8]) -> impl Iterator<Item = &[u8]> {
    pieces(value).filter(|piece| piece[0].is_ascii_alphabetic())
}

/// By how many bits `value` is cheaper to spell as random characters than as words. Words score below zero.
pub(in crate::secrets) fn randomness(value: &[u8]) -> f32 {
    let value = &value[..value.len().min(96)];
    let joints = pieces(value).zip(pieces(value).skip(1)).map(|(left, right)| bits_of_joint(left, right));
    pieces(value).map(bits_as_text).chain(joints).sum::<f32>()
        - value.len() as f32 * alphabet_size(value).log2()
}

fn bits_as_text(piece: &[u8]) -> f32 {
    let length = piece.len() as f32;
    match piece[0] {
        b'0'..=b'9' => 4.0 + 3.3 * length,
        b'a'..=b'z' | b'A'..=b'Z' if is_common_word(piece) => (6.0 + 2.0 * length).min(16.0),
        // An abbreviation has any letters.
        b'a'..=b'z' | b'A'..=b'Z' if piece.len() <= 3 => 4.5 + 4.7 * length,
        b'a'..=b'z' | b'A'..=b'Z' => 3.0 + bits_as_new_word(piece),
        b'_' | b'-' | b'.' | b' ' => 2.0,
        b'/' | b':' | b'(' | b')' | 0x80.. => 4.0,
        b'$' | b'{' | b'}' | b'[' | b']' | b'<' | b'>' | b'"' | b'\'' | b',' | b'&' | b'\\' => 7.0,
        _ => 10.0,
    }
}

/// Names join whole words, as `newPassword` does, and end in numbers. Random text changes class anywhere.
fn bits_of_joint(left: &[u8], right: &[u8]) -> f32 {
    let is_word = |piece: &[u8]| piece.len() >= 3 && piece[1].is_ascii_lowercase();
    match (left[0], right[0]) {
        (a, b) if a.is_ascii_punctuation() && b.is_ascii_punctuation() => {
            if USUAL_PAIRS.as_chunks().0.contains(&[a, b]) { 0.0 } else { 8.0 }
        }
        (a, b) if !a.is_ascii_alphanumeric() || !b.is_ascii_alphanumeric() => {
            // Beside punctuation, code has words and numbers more often than two or three letters in mixed case.
            let piece = if a.is_ascii_alphanumeric() { left } else { right };
            if piece[0].is_ascii_uppercase() && !is_common_word(piece) { 2.0 } else { 0.0 }
        }
        (_, b'0'..=b'9') => 1.0,
        (b'0'..=b'9', _) if is_word(right) => 1.0,
        _ if is_word(left) && is_word(right) => 0.0,
        _ if is_word(left) || is_word(right) => 3.0,
        _ => 4.0,
    }
}

fn bits_as_new_word(word: &[u8]) -> f32 {
    let bits = |(pair, next): (usize, usize)| {
        let counts = &LANGUAGE.trigrams[pair];
        ((f32::from(counts[SYMBOLS]) + 0.1 * SYMBOLS as f32) / (f32::from(counts[next]) + 0.1)).log2()
    };
    trigrams_of(word).map(bits).sum()
}

fn alphabet_size(value: &[u8]) -> f32 {
    let size = |count: f32, is_member: fn(&u8) -> bool| if value.iter().any(is_member) { count } else { 0.0 };
    let letters = if value.iter().all(|b| b.is_ascii_hexdigit() || *b == b'-') { 6.0 } else { 26.0 };
    size(letters, u8::is_ascii_lowercase)
        + size(letters, u8::is_ascii_uppercase)
        + size(10.0, u8::is_ascii_digit)
        + size(2.0, |b| !b.is_ascii_alphanumeric())
        + size(16.0, |b| !b.is_ascii_alphanumeric() && !b"-_+/=.".contains(b))
}

/// Whether most of the letters and digits of `value` belong to words, as those of a name or a sentence do.
pub(in crate::secrets) fn reads_as_words(value: &[u8]) -> bool {
    let value = &value[..value.len().min(96)];
    let is_word = |word: &&[u8]| match word.len() {
        ..5 => is_common_word(word),
        length => is_common_word(word) || bits_as_new_word(word) < 4.4 * (length + 1) as f32,
    };
    let (in_words, longest) = words(value)
        .filter(is_word)
        .fold((0, 0), |(sum, longest), word| (sum + word.len(), word.len().max(longest)));
    let all = value.iter().filter(|b| b.is_ascii_alphanumeric()).count();
    longest >= 3 && in_words * 5 >= all * 3 && randomness(value) < 6.0
}

/// Whether `value` mostly counts or repeats, as in `abc123def456`, `a1b2c3d4` or `00000000`.
pub(in crate::secrets) fn is_patterned(value: &[u8]) -> bool {
    let value: Vec<_> =
        value.iter().filter(|b| b.is_ascii_alphanumeric()).take(96).map(u8::to_ascii_lowercase).collect();
    let mut in_run = vec![false; value.len()];
    for stride in [1, 2] {
        for start in 0..value.len().saturating_sub(2 * stride) {
            let places = [start, start + stride, start + 2 * stride];
            let [a, b, c] = places.map(|at| i16::from(value[at]));
            if b - a == c - b && (b - a).abs() <= 1 {
                places.into_iter().for_each(|at| in_run[at] = true);
            }
        }
    }
    in_run.iter().filter(|&&is| is).count() * 5 >= value.len() * 4
}
