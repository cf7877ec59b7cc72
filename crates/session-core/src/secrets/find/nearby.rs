//! A value a little way after its name: behind a type or a call, on the next line, or in a sentence.

use std::ops::Range;

use super::{Search, assignments, quotes};
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, has_digit, is_bare, is_name, is_quote, is_token, is_word, line_before,
    run_end, run_start, skip_blanks,
};
use crate::secrets::judge::names::{Keyword, Name};
use crate::secrets::judge::{Place, Strength};

/// Words that can stand between a name and its value.
const LINKS: Words = Words(
    "is was are to as now set be should value default string str changed updated reset here generated created",
);
/// Words that start an aside, as in "the key for staging is …".
const ASIDES: Words = Words("for of on from in");

/// Whether the name is a word in a sentence that leads to no value. Most anchors are, and this spares them the rest.
pub(super) fn is_mere_word(text: &[u8], keyword: Keyword, anchor: &Range<usize>, end: usize) -> bool {
    let is_alone = end <= anchor.end + 1 && !is_name(byte_before(text, anchor.start));
    if !is_alone
        || byte(text, end) != b' '
        || keyword == Keyword::Password
        || text[anchor.start].is_ascii_uppercase()
    {
        return false;
    }
    let next = &text[end + 1..run_end(text, end + 1, 12, is_name)];
    (1..12).contains(&next.len()) && !LINKS.has(next) && !ASIDES.has(next)
}

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let is_member = name.has_more_words && search.text[name.span.clone()].contains(&b'.');
    !name.is_plain_key()
        && !is_member
        && (in_statement(search, name) || in_sentence(search, name) || before_comment(search, name))
}

/// Tries the literal that a comment names: `client = Client("…")  # API key`.
fn before_comment(search: &mut Search<'_>, name: &Name) -> bool {
    let lead = line_before(search.text, name.span.start);
    let Some(close) = lead.iter().rposition(|&b| b == b'"' || b == b'\'') else { return false };
    let after = &lead[run_end(lead, close + 1, 64, |b| b" \t),;".contains(&b))..];
    let is_label = (after.starts_with(b"# ") || after.starts_with(b"// ")) && after.len() < 24;
    let open = memchr::memrchr(lead[close], &lead[..close])
        .filter(|_| is_label && name.sign.strength > Strength::Weak);
    let line = name.span.start - lead.len();
    open.is_some_and(|open| search.offer(line + open + 1..line + close, name.sign, Place::Code))
}

/// Tries the string literals of the statement: `token = Secret::new("…")`, `getenv("DB_PASSWORD", "…")`.
fn in_statement(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let is_quoted = is_quote(byte_before(text, name.span.start));
    if !is_quoted && quotes::enclosing(text, name.span.start).is_some_and(|mark| mark != b'`') {
        return false;
    }
    let after_name = if is_quoted { quotes::skip_closing(text, name.span.end) } else { name.span.end };
    let mut at = skip_blanks(text, after_name);
    let is_typed = || byte(text, skip_blanks(text, run_end(text, at, 16, is_word))) == b'=';
    let is_next_argument = is_quoted && byte(text, at) == b',';
    if is_next_argument {
        at = run_end(text, at + 1, 64, |b| b.is_ascii_whitespace());
    } else if !b"=:(|?)[!".contains(&byte(text, at)) && !is_typed() && !text[at..].starts_with(b"or ") {
        return false;
    }
    let is_first_argument =
        is_quoted && line_before(text, name.span.start - 1).trim_ascii_end().ends_with(b"(");
    let (first, limit) = (at, text.len().min(at + WINDOW / 2));
    // A user's name may come before the password.
    let (mut depth, mut literals_left) = (0i32, if name.keyword == Keyword::Credential { 3 } else { 2 });
    while at < limit && literals_left > 0 {
        if is_quote(text[at]) && (text[at] != b'\'' || !matches!(text[at - 1], b'&' | b'<')) {
            let Some((value, end)) = quotes::literal(text, at) else { return false };
            let before = text[first..at].trim_ascii_end();
            let is_fallback = before.ends_with(b"||") || before.ends_with(b"??") || before.ends_with(b"or");
            let is_default =
                name.is_upper_case && (is_fallback || is_next_argument && at == first && is_first_argument);
            let place = if is_default { Place::Setting } else { Place::Code };
            let mut sign = name.sign;
            if name.keyword == Keyword::Credential && depth > 0 && before.ends_with(b",") {
                sign.strength = Strength::Secret;
            }
            // A call's argument is often the id of what it fetches.
            let is_id = depth > 0 && is_uuid(&text[value.clone()]);
            if byte(text, end) == b':' {
                return false;
            } else if !is_id && search.offer(value, sign, place) {
                return true;
            }
            (at, literals_left) = (end, literals_left - 1);
            continue;
        }
        match text[at] {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth -= 1,
            b',' if depth <= 0 => return false,
            // Ruby gives a default as a block.
            b'{' if text[first..at] == *b") " => {}
            b';' | b'{' | b'}' | b'#' | b'/' | b'+' | b'&'
                if text[at] != b'&' || byte(text, at + 1) == b'&' =>
            {
                return false;
            }
            b'\n' if !matches!(text[first..at].trim_ascii_end(), [.., b'(' | b'=' | b',' | b'|' | b'?']) => {
                return false;
            }
            b'=' | b':' if (depth > 0 || literals_left < 2) && is_other_label(text, at) => return false,
            _ => {}
        }
        at += 1;
    }
    false
}

/// Whether the separator at `at` gives an argument a name of its own, as `timeout=` does.
fn is_other_label(text: &[u8], at: usize) -> bool {
    let label = &text[run_start(text, at, 32, is_word)..at];
    byte(text, at + 1) != b':' && text[at - 1] != b':' && !Words("default value fallback").has(label)
}

fn is_uuid(value: &[u8]) -> bool {
    value.len() == 36 && uuid::Uuid::try_parse_ascii(value).is_ok()
}

/// Tries the first word after the name that is no link: "the password is …", `| Token | … |`, a YAML block.
fn in_sentence(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let is_password = name.sign.strength == Strength::Password;
    // Tests pass, and `pwd` prints a folder.
    if name.keyword == Keyword::ShortPassword && !is_password {
        return false;
    }
    let (mut at, mut aside_words, mut is_announced) = (name.span.end, 0, false);
    for _ in 0..8 {
        let gap = at..run_end(text, at, 64, |b| b" \t:=|>*`'\"()-".contains(&b));
        let has_colon = text[gap.clone()].iter().any(|b| b":=".contains(b));
        (at, is_announced) = (gap.end, is_announced || has_colon);
        if matches!(byte(text, at), b'\r' | b'\n') && is_announced && at < text.len() {
            (at, aside_words) = (run_end(text, at, 64, |b| b.is_ascii_whitespace()), 0);
            continue;
        }
        // A closing mark belongs to the sentence, and an opening one may be the password's first character.
        let start = if is_password { run_start(text, at, gap.len(), |b| b"=>*-".contains(&b)) } else { at };
        let start = if byte_before(text, start) <= b' ' { start } else { at };
        let end = run_end(text, at, 16 * WINDOW, if is_password { is_bare } else { is_token });
        let word = &text[at..end];
        let word = &word[..word.len() - word.iter().rev().take_while(|b| b".,:;)|".contains(b)).count()];
        let word = word.strip_suffix(b"**").unwrap_or(word);
        if LINKS.has(word) {
            is_announced |= Words("is was to").has(word);
            aside_words = 0;
        } else if ASIDES.has(word) && !has_colon {
            aside_words = 4;
        } else if aside_words > 0 && !has_colon && !word.is_empty() {
            aside_words -= 1;
        } else {
            let is_label =
                byte(text, at + word.len()) == b':' || word.contains(&b'(') || byte(text, end) == b'(';
            let is_sure = name.sign.strength > Strength::Weak
                || !name.has_more_words
                    && (name.keyword == Keyword::Token || &text[name.span.clone()] == b"AUTH");
            let is_told = is_password
                && is_announced
                && !has_colon
                && byte(text, name.span.end) == b' '
                && has_digit(word);
            let place = if is_told && !text[name.span.end..at].contains(&b'=') {
                Place::Setting
            } else {
                Place::Code
            };
            let has_field =
                word.split(|&b| b == b'=').next().is_some_and(|field| field.len() + 2 < word.len());
            let is_label = is_label
                || text[end..].starts_with(b" = ")
                || byte_before(text, name.span.start) == b':' && byte(text, name.span.end) == b':';
            let is_value = text[name.span.end..at].iter().any(|&b| b <= b' ' || is_quote(b))
                && is_sure
                && !is_label
                && (is_password || !has_field);
            return is_value && assignments::offer(search, name, start..at + word.len(), place);
        }
        at += word.len();
    }
    false
}
