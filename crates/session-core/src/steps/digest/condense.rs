//! Making a prompt or an answer shorter without a model.

use crate::text::{counted, keep_ends};

const GAP: &str = " […] ";
/// This many lines of code or output in a row count as pasted.
const SHORTEST_PASTE: usize = 4;
/// The most bytes of the line that stands for a paste.
const LONGEST_SAMPLE: usize = 160;
/// Words that mark the most telling line of a log.
const TROUBLE: [&str; 5] = ["error", "panic", "fail", "exception", "fatal"];
/// Sentences that start so say nothing about the work.
const COURTESIES: [&str; 10] = [
    "you're right",
    "you're absolutely right",
    "you’re right",
    "good question",
    "great question",
    "good catch",
    "good point",
    "let me know",
    "let me think",
    "feel free to",
];

/// Keeps about `bytes` of the text's two ends, cut between words.
pub(super) fn shorten(text: &str, bytes: usize) -> String {
    const MARK: char = '\0';
    const LONGEST_WORD: usize = 24;
    if text.len() <= bytes.saturating_add(GAP.len()) {
        return text.into();
    }
    let text = text.replace(MARK, "");
    let ends = keep_ends(&text, bytes, |_| MARK.into());
    let Some((head, tail)) = ends.split_once(MARK) else { return ends.into_owned() };
    let is_stump = |word: &str| word.len() < LONGEST_WORD.min(bytes / 4);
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

/// The text without its blank lines and its blocks of code.
pub(super) fn without_code(text: &str) -> String {
    classify(text).iter().filter(|line| !line.is_fenced).map(|line| line.text).collect::<Vec<_>>().join("\n")
}

/// An answer on one line of about `bytes`: its first statement, and as much of its end as fits.
///
/// Some models put the result first and others last. Courtesies always go, and code and tables go first.
pub(super) fn conclusion(text: &str, bytes: usize) -> String {
    let lines = classify(text);
    let is_detail = |line: &Line<'_>| line.is_fenced || line.text.trim_start().starts_with('|');
    let drops_details = text.len() > bytes && !lines.iter().all(is_detail);
    let kept = lines.iter().filter(|line| !(drops_details && is_detail(line)));
    let mut sentences: Vec<_> = kept.flat_map(|line| sentences(line.text)).collect();
    if !sentences.iter().all(|sentence| is_courtesy(sentence)) {
        sentences.retain(|sentence| !is_courtesy(sentence));
    }
    if length_of(&sentences) <= bytes {
        return sentences.join(" ");
    }
    // A line such as "Here is the summary:" only announces what follows.
    let announcements = sentences.iter().take_while(|sentence| sentence.ends_with(':')).count();
    let starts_list = sentences.get(announcements).is_some_and(|next| next.starts_with(['-', '*', '1']));
    let sentences = &sentences[announcements.saturating_sub(starts_list.into()).min(sentences.len() - 1)..];
    let [first, .., last] = sentences else { return shorten(&sentences.concat(), bytes) };
    if first.len() + last.len() > bytes {
        let first = shorten(first, (bytes / 2).max(bytes.saturating_sub(last.len())));
        let gap = if sentences.len() > 2 { GAP } else { " " };
        return format!("{first}{gap}{}", shorten(last, bytes.saturating_sub(first.len())));
    }
    // The two ends grow towards each other, and the end gets up to twice the room of the start.
    let (mut start, mut end) = (1, sentences.len() - 1);
    let (mut head, mut tail) = (first.len(), last.len());
    while start < end {
        let fits = |sentence: &String| head + tail + sentence.len() < bytes;
        match (fits(&sentences[start]), fits(&sentences[end - 1])) {
            (head_fits, true) if !head_fits || tail <= head * 2 => {
                end -= 1;
                tail += sentences[end].len() + 1;
            }
            (true, _) => {
                head += sentences[start].len() + 1;
                start += 1;
            }
            _ => break,
        }
    }
    [sentences[..start].join(" "), sentences[end..].join(" ")].join(if start < end { GAP } else { " " })
}

fn length_of(sentences: &[String]) -> usize {
    sentences.iter().map(|sentence| sentence.len() + 1).sum()
}

/// The sentences of one line of Markdown, without its marks for bold text and headings.
fn sentences(line: &str) -> Vec<String> {
    let line = line.trim();
    let is_rule = line.chars().all(|c| matches!(c, '-' | '*' | '_' | '=' | '|' | ':' | ' '));
    // A directive such as `::git-push{…}` is for the agent's window.
    if is_rule || line.starts_with("::") && line.ends_with('}') {
        return Vec::new();
    }
    let line = &*without_file_links(line);
    let heading = line.starts_with('#').then(|| line.trim_start_matches('#').strip_prefix(' ')).flatten();
    let line = heading.map_or_else(|| line.into(), |heading| format!("{}:", heading.trim_end_matches(':')));
    let mut sentences = vec![String::new()];
    for word in line.split_whitespace() {
        // Stars inside a word, as in a glob, are not bold marks.
        let is_code = word.contains("**/") || word.contains("/**");
        let word = if is_code { word.into() } else { word.replace("**", "") };
        let is_number = word.trim_end_matches('.').bytes().all(|byte| byte.is_ascii_digit());
        let is_last =
            word.ends_with(['.', '!', '?', '。']) && !is_number && !["e.g.", "i.e.", "vs."].contains(&&*word);
        if let Some(sentence) = sentences.last_mut() {
            sentence.extend([if sentence.is_empty() { "" } else { " " }, &word]);
        }
        sentences.extend(is_last.then(String::new));
    }
    sentences.retain(|sentence| !sentence.is_empty());
    sentences
}

/// The line with `name` in place of each `[name](/long/path)`.
fn without_file_links(mut line: &str) -> String {
    let mut plain = String::new();
    while let Some((before, rest)) = line.split_once("](/")
        && let (Some((before, name)), Some((_, after))) = (before.rsplit_once('['), rest.split_once(')'))
    {
        plain.extend([before, name]);
        line = after;
    }
    plain + line
}

fn is_courtesy(sentence: &str) -> bool {
    let words = sentence.split(' ').count();
    let is_cheer = words == 1 && sentence.ends_with('!') && sentence.is_ascii();
    let has_start =
        |start: &&str| sentence.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start));
    is_cheer || words <= 8 && COURTESIES.iter().any(has_start)
}

/// A line that is neither blank nor a code fence.
struct Line<'a> {
    text: &'a str,
    is_fenced: bool,
    is_pasted: bool,
    /// Whether a blank line or a fence comes before it.
    stands_apart: bool,
}

fn classify(text: &str) -> Vec<Line<'_>> {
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

    #[test]
    fn an_answer_keeps_its_result_and_its_question() {
        let answer = format!(
            "Perfect! Here is what I found:\n\n## Cause\n\n**Prices in [cart.js](/shop/cart.js:7) are floats.** {}\n```js\nround(x)\n```\n\
             All 14 tests pass. Shall I push?\n\nLet me know if that helps.\n::git-push{{}}",
            "I looked at one more place where they are added up, and it is the same there. ".repeat(20)
        );
        assert_eq!(
            conclusion(&answer, 80),
            "Prices in cart.js are floats. […] All 14 tests pass. Shall I push?"
        );
        assert_eq!(conclusion("Done!", 80), "Done!");
    }

    #[test]
    fn any_text_is_cut_to_about_its_room() {
        let texts = [
            "日本語".repeat(500),
            "a: ".repeat(500),
            "x:\n".repeat(500),
            "```\n".repeat(501),
            "\0 ".repeat(500),
        ];
        for (text, bytes) in texts.iter().flat_map(|text| [0, 1, 50, 400].map(|bytes| (text, bytes))) {
            for cut in [conclusion(text, bytes), shorten(text, bytes)] {
                assert!(cut.len() <= bytes + 3 * GAP.len(), "{bytes}: {cut}");
            }
        }
    }
}
