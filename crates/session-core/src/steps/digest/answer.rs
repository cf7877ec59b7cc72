//! Cutting an answer down to its conclusion.

use super::condense::{GAP, Line, classify, shorten};

/// A first sentence of fewer bytes, such as "Found it.", says nothing without the next.
const SHORTEST_STATEMENT: usize = 32;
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

/// An answer on one line of about `bytes`: its first statement, and as much of its end as fits.
///
/// Some models put the result first and others last. Courtesies always go, and code and tables go first.
/// An offer such as "If you want, I can…" goes too, unless `keeps_offer` says that the next prompt may answer it.
pub(super) fn conclusion(text: &str, bytes: usize, keeps_offer: bool) -> String {
    let lines = classify(text);
    let is_detail = |line: &Line<'_>| line.is_fenced || line.text.trim_start().starts_with('|');
    let is_cut = text.len() > bytes && !lines.iter().all(is_detail);
    let mut sentences = Vec::new();
    for (index, line) in lines.iter().enumerate() {
        if !(is_cut && is_detail(line)) {
            sentences.extend(sentences_of(line.text));
        } else if index > 0 && !is_detail(&lines[index - 1]) {
            // "Verified with:" means nothing without the code that followed it.
            if sentences.len() > 1
                && sentences.last().is_some_and(|sentence: &String| sentence.ends_with(':'))
            {
                sentences.pop();
            }
        }
    }
    if is_cut && !keeps_offer && sentences.len() > 1 {
        sentences
            .pop_if(|sentence| sentence.starts_with("If you want") || sentence.starts_with("If you'd like"));
    }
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
    let opening = if sentences[0].len() < SHORTEST_STATEMENT { sentences.len().min(2) } else { 1 };
    let sentences = &[&[sentences[..opening].join(" ")], &sentences[opening..]].concat()[..];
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
fn sentences_of(line: &str) -> Vec<String> {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_keeps_its_result_and_its_question() {
        let answer = format!(
            "Perfect! Here is what I found:\n\n## Cause\n\n**Prices in [cart.js](/shop/cart.js:7) are always floats.** {}\n```js\nround(x)\n```\n\
             All 14 tests pass. Shall I push?\n\nLet me know if that helps.\n::git-push{{}}",
            "I looked at one more place where they are added up, and it is the same there. ".repeat(20)
        );
        assert_eq!(
            conclusion(&answer, 80, false),
            "Prices in cart.js are always floats. […] All 14 tests pass. Shall I push?"
        );
        assert_eq!(conclusion("Done!", 80, false), "Done!");
    }

    #[test]
    fn an_offer_stays_only_if_it_may_be_taken_up() {
        let answer = format!(
            "Fixed. The sum is rounded once now.\n\nChecked with:\n```\n{}```\nIf you want, I can push.",
            "make\n".repeat(50)
        );
        assert_eq!(conclusion(&answer, 100, false), "Fixed. The sum is rounded once now.");
        assert!(conclusion(&answer, 100, true).ends_with("now. If you want, I can push."));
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
            for cut in [conclusion(text, bytes, false), shorten(text, bytes)] {
                assert!(cut.len() <= bytes + 3 * GAP.len(), "{bytes}: {cut}");
            }
        }
    }
}
