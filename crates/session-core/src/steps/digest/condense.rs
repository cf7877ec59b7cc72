//! Making a prompt or a summary shorter without a model.

use crate::text::{counted, keep_ends};

pub(super) const GAP: &str = " […] ";
/// This many lines of code or output in a row count as pasted.
const SHORTEST_PASTE: usize = 4;
/// The most bytes of the line that stands for a paste.
const LONGEST_SAMPLE: usize = 160;
/// Words that mark the most telling line of a log.
const TROUBLE: [&str; 5] = ["error", "panic", "fail", "exception", "fatal"];

/// Keeps about `bytes` of the text's two ends, cut between words.
pub(super) fn shorten(text: &str, bytes: usize) -> String {
    const MARK: char = '\0';
    const LONGEST_WORD: usize = 24;
    const SHORTEST_WITH_END: usize = 120;
    if text.len() <= bytes.saturating_add(GAP.len()) {
        return text.into();
    }
    // Two stumps of a few words each say less than a start of twice the length.
    if bytes < SHORTEST_WITH_END {
        let start = &text[..text.floor_char_boundary(bytes)];
        let whole_words =
            start.rsplit_once(char::is_whitespace).filter(|(_, word)| word.len() < LONGEST_WORD);
        return format!("{}…", whole_words.map_or(start, |(words, _)| words).trim_end());
    }
    let text = text.replace(MARK, "");
    let ends = keep_ends(&text, bytes, |_| MARK.into());
    let Some((head, tail)) = ends.split_once(MARK) else { return ends.into_owned() };
    let is_stump = |word: &str| word.len() < LONGEST_WORD;
    let head =
        head.rsplit_once(char::is_whitespace).filter(|(_, word)| is_stump(word)).map_or(head, |cut| cut.0);
    let tail =
        tail.split_once(char::is_whitespace).filter(|(word, _)| is_stump(word)).map_or(tail, |cut| cut.1);
    [head.trim_end(), GAP, tail.trim_start()].concat()
}

/// The text with one telling line in place of each stretch of pasted code or output.
pub(super) fn without_pastes(text: &str) -> String {
    let mut lines = classify(text);
    // A log has lines that read like a sentence. One of those between two pasted lines was pasted too.
    for index in 1..lines.len().saturating_sub(1) {
        lines[index].is_pasted |=
            lines[index - 1].is_pasted && lines[index + 1].is_pasted && !lines[index].stands_apart;
    }
    let mut kept = Vec::new();
    for run in lines.chunk_by(|a, b| a.is_pasted == b.is_pasted) {
        if run[0].is_pasted && run.len() >= SHORTEST_PASTE {
            let has_trouble = |line: &&Line<'_>| {
                let line = line.text.to_lowercase();
                TROUBLE.iter().any(|word| line.contains(word))
            };
            let sample = shorten(run.iter().find(has_trouble).unwrap_or(&run[0]).text.trim(), LONGEST_SAMPLE);
            kept.push(format!("[{}, such as: {sample}]", counted(run.len(), "pasted line")));
        } else {
            kept.extend(run.iter().map(|line| line.text.to_owned()));
        }
    }
    kept.join("\n")
}

/// An agent's summary without its blank lines, its blocks of code, and what it tells its own model to do.
pub(super) fn summary_without_padding(text: &str) -> String {
    const INSTRUCTIONS: [&str; 4] = [
        "This session is being continued",
        "If you need specific details",
        "Please continue the conversation",
        "Continue the conversation from",
    ];
    let is_padding =
        |line: &Line<'_>| line.is_fenced || INSTRUCTIONS.iter().any(|start| line.text.starts_with(start));
    classify(text)
        .iter()
        .filter(|line| !is_padding(line))
        .map(|line| line.text)
        .collect::<Vec<_>>()
        .join("\n")
}

/// A line that is neither blank nor a code fence.
pub(super) struct Line<'a> {
    pub text: &'a str,
    pub is_fenced: bool,
    is_pasted: bool,
    /// Whether a blank line or a fence comes before it.
    stands_apart: bool,
}

pub(super) fn classify(text: &str) -> Vec<Line<'_>> {
    let (mut lines, mut is_fenced, mut stands_apart) = (Vec::new(), false, true);
    for text in text.lines() {
        let is_fence = text.trim_start().starts_with("```") && text.matches("```").count() == 1;
        is_fenced ^= is_fence;
        if is_fence || text.trim().is_empty() {
            stands_apart = true;
        } else {
            let stands_apart = std::mem::take(&mut stands_apart);
            lines.push(Line { text, is_fenced, is_pasted: is_fenced || !is_prose(text), stands_apart });
        }
    }
    lines
}

/// Whether a line reads as a person's words: it is an item of a list, or most of it is plain words.
fn is_prose(line: &str) -> bool {
    let start = line.trim_start();
    let after_number = start.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_item = start.starts_with("- ")
        || start.starts_with("* ")
        || (1..=2).contains(&(start.len() - after_number.len()))
            && (after_number.starts_with(". ") || after_number.starts_with(") "));
    let is_plain = |word: &&str| {
        let word = word
            .trim_matches(|c| matches!(c, '.' | ',' | ':' | ';' | '?' | '!' | '(' | ')' | '"' | '*' | '#'));
        let is_letter =
            |c: char| c.is_alphabetic() || matches!(c, '\'' | '’' | '-' | '、' | '。' | '，' | '？');
        word.starts_with('`') || word.chars().all(is_letter)
    };
    let (words, plain) =
        (start.split_whitespace().count(), start.split_whitespace().filter(is_plain).count());
    let is_indented = line.starts_with('\t') || line.starts_with("    ");
    let has_log_prefix = start.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '[' | '$' | '❯'));
    is_item || !is_indented && !has_log_prefix && plain * 4 >= words * 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_paste_gives_way_to_the_words_around_it() {
        let trace = "    at total (/shop/cart.js:12:7)\n".repeat(30);
        let log = format!("[build] starting\nTypeError: price is undefined\n{trace}");
        let expected = "It still breaks:\n[32 pasted lines, such as: TypeError: price is undefined]\nDo not touch tax.js, please.";
        for paste in [log.clone(), format!("```\n{log}```\n")] {
            assert_eq!(
                without_pastes(&format!("It still breaks:\n{paste}\nDo not touch tax.js, please.")),
                expected
            );
        }
        let list = "Please:\n1. src/a.rs\n2. src/b.rs\n- v1.2 -> v1.3\n- `x()`\n合計を直して、テストも。";
        assert_eq!(without_pastes(list), list);
    }
}
