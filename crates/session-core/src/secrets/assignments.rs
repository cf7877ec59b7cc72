//! A secret's name followed by its value: in env files, shell, YAML, TOML, JSON, code, queries and flags.

use std::ops::Range;

use crate::secrets::names::{self, Expect, Name};
use crate::secrets::shape::{self, WINDOW, byte, is_one_of, is_quote, run_end, skip_blanks};
use crate::secrets::{Secret, headers};

/// Words that follow a name in a declaration or in prose.
const NOT_VALUES: &[&str] = &[
    "int",
    "bool",
    "boolean",
    "number",
    "any",
    "unknown",
    "object",
    "text",
    "char",
    "float",
    "self",
    "this",
    "a",
    "an",
    "the",
    "to",
    "is",
    "in",
    "if",
    "as",
    "and",
    "or",
    "for",
    "with",
    "when",
    "was",
    "will",
    "must",
    "can",
    "not",
    "of",
    "flag",
    "option",
    "argument",
    "parameter",
    "instead",
    "pass",
    "pw",
    "pwd",
    "read",
    "write",
];

#[derive(Clone, Copy, PartialEq)]
enum Separator {
    /// `name=value`
    Tight,
    /// `name = value`, `name := value`, `name => value`
    Spaced,
    Colon,
    /// `--name value`
    Blank,
}

/// Adds the secrets assigned to the name that holds the anchor `keyword`.
pub(super) fn find(text: &[u8], keyword: Range<usize>, found: &mut Vec<Secret>) {
    let Some(name_end) = names::end(text, keyword.end) else { return };
    if let Some(value) = enclosed_value(text, &keyword, name_end) {
        let name = Name::read(text, keyword.end, name_end);
        return name.into_iter().for_each(|name| find_in_literal(text, &name, value.clone(), found));
    }
    let after_name = skip_closing_quote(text, name_end);
    let Some((separator, start)) = read_separator(text, after_name) else { return };
    // Most anchors are words in prose, and stop here.
    if separator == Separator::Blank && !follows_dashes(text, keyword.start) {
        return;
    }
    let Some(name) = Name::read(text, keyword.end, name_end) else { return };
    if separator == Separator::Blank && !name.is_flag() {
        return;
    }
    let start = if separator == Separator::Colon { skip_type(text, start) } else { start };
    if let Some(quote) = Quote::read(text, start) {
        if let Some(value) = quote.contents(text) {
            find_in_literal(text, &name, value, found);
        }
    } else if after_name > name_end {
        // After a quoted name comes code or a JSON number, never bare text.
    } else if name.expect == Expect::Authorization {
        found.extend(headers::authorization(text, start, false));
    } else if name.expect == Expect::Cookie {
        headers::cookies(text, start, found);
    } else {
        found.extend(bare_value(text, &name, separator, start));
    }
}

/// Adds the secrets in `value`, the contents of a string that is assigned to `name`.
pub(super) fn find_in_literal(text: &[u8], name: &Name, value: Range<usize>, found: &mut Vec<Secret>) {
    let text = &text[..value.end];
    match name.expect {
        Expect::Authorization => found.extend(headers::authorization(text, value.start, true)),
        Expect::Cookie => headers::cookies(text, value.start, found),
        _ if text[value.clone()].contains(&b'\n') => {}
        _ if name.accepts(&text[value.clone()]) => found.push(Secret::labelled(text, value, name.kind)),
        _ => {}
    }
}

/// The value in `<name>value</name>`, in a template literal, or in a `.netrc` line.
fn enclosed_value(text: &[u8], keyword: &Range<usize>, name_end: usize) -> Option<Range<usize>> {
    let word =
        |start| start..run_end(text, start, WINDOW, |b| b.is_ascii_graphic() && !b"<`\"\\".contains(&b));
    let is_netrc = || {
        let mut earlier =
            text[keyword.start.saturating_sub(WINDOW)..keyword.start].rsplit(u8::is_ascii_whitespace);
        let has_login = earlier.clone().filter(|word| !word.is_empty()).nth(1) == Some(b"login");
        has_login && earlier.any(|word| word == b"machine")
    };
    let value = match &text[name_end..] {
        [b'>', ..] => Some(word(name_end + 1)).filter(|value| text[value.end..].starts_with(b"</")),
        [b' ', b'=', b' ', b'`', ..] => {
            Some(word(name_end + 4)).filter(|value| byte(text, value.end) == b'`')
        }
        [b' ', ..] if text[..name_end].ends_with(b"password") && is_netrc() => Some(word(name_end + 1)),
        _ => None,
    };
    value.filter(|value| !value.is_empty() && !shape::contains(&text[value.clone()], "${"))
}

fn follows_dashes(text: &[u8], keyword: usize) -> bool {
    shape::byte_before(text, keyword) == b'-' || text[..keyword].ends_with(b"-api")
}

/// Skips the end of a quoted name: `"`, `\"` or `"]`.
fn skip_closing_quote(text: &[u8], at: usize) -> usize {
    let quote = run_end(text, at, 15, |b| b == b'\\');
    match (byte(text, quote), byte(text, quote + 1)) {
        (b'"' | b'\'', b']') => quote + 2,
        (b'"' | b'\'', _) => quote + 1,
        _ => at,
    }
}

/// The separator at `from`, and where the value starts.
fn read_separator(text: &[u8], from: usize) -> Option<(Separator, usize)> {
    let at = skip_blanks(text, from);
    match (byte(text, at), byte(text, at + 1)) {
        (b'=', b'=' | b'~') | (b':', b':' | b'-' | b'?' | b'+') => None,
        (b'=', b'>') | (b':' | b'?', b'=') => Some((Separator::Spaced, skip_blanks(text, at + 2))),
        // In a shell, `NAME= command` assigns nothing.
        (b'=', _) if at == from => Some((Separator::Tight, at + 1)),
        (b'=', _) => Some((Separator::Spaced, skip_blanks(text, at + 1))),
        (b':', _) if at == from || is_quote(text[from - 1]) => {
            Some((Separator::Colon, skip_blanks(text, at + 1)))
        }
        _ => (at == from + 1).then_some((Separator::Blank, at)),
    }
}

/// Skips the type in `name: &str = "value"`.
fn skip_type(text: &[u8], from: usize) -> usize {
    let rest = text[from..].strip_prefix(b"&'static ").map_or(from, |rest| text.len() - rest.len());
    let end = run_end(text, rest, 32, |b| shape::is_word(b) || matches!(b, b'&' | b'[' | b']'));
    if text[end..].starts_with(b" = ") && Quote::read(text, end + 3).is_some() { end + 3 } else { from }
}

/// An opening quote. Inside another string, such as JSON in JSON, it has backslashes before it.
pub(super) struct Quote {
    mark: u8,
    backslashes: usize,
    start: usize,
}

impl Quote {
    pub(super) fn read(text: &[u8], at: usize) -> Option<Self> {
        let at = at + usize::from(matches!(byte(text, at), b'b' | b'r' | b'u'));
        let mark = run_end(text, at, 15, |b| b == b'\\');
        matches!(byte(text, mark), b'"' | b'\'').then(|| Self {
            mark: text[mark],
            backslashes: mark - at,
            start: mark + 1,
        })
    }

    /// What lies before the closing quote, if that is on the same line.
    pub(super) fn contents(&self, text: &[u8]) -> Option<Range<usize>> {
        // In `"password: " + name + "!"` the quote closes a string, and code follows it.
        if b" \t,;)]}\"'".contains(&byte(text, self.start)) {
            return None;
        }
        let rest = &text[self.start..text.len().min(self.start + 16 * WINDOW)];
        for at in memchr::memchr2_iter(self.mark, b'\n', rest) {
            let backslashes = rest[..at].iter().rev().take_while(|&&b| b == b'\\').count();
            if rest[at] == b'\n' || backslashes < self.backslashes {
                return None;
            }
            if (backslashes - self.backslashes).is_multiple_of(2 * self.backslashes + 2) {
                let contents = &rest[..at - self.backslashes];
                let is_code =
                    matches!(contents, [b'+', .., b'+'] | [b'.', .., b'.' | b'('] | [b'%', b'(', ..]);
                return (!is_code).then_some(self.start..self.start + contents.len());
            }
            // Another assignment starts here, and will be read in its turn.
            if matches!(rest[..at - backslashes].trim_ascii_end(), [.., b'=' | b':']) {
                return None;
            }
        }
        None
    }
}

/// An unquoted value is a literal in a shell or a configuration file, but an expression in code.
fn bare_value(text: &[u8], name: &Name, separator: Separator, start: usize) -> Option<Secret> {
    let tight = separator == Separator::Tight;
    let in_query = tight && matches!(name.before, b'?' | b'&' | b';');
    let is_variable = tight && names::is_shouted(name.spelling);
    let goes_on = |b| shape::is_bare(b) && !(tight && b == b';') && !(tight && !is_variable && b == b'&');
    let mut end = run_end(text, start, WINDOW, goes_on);
    if end - start == WINDOW {
        let head = &text[start..end];
        let whole = || Secret::labelled(text, start..run_end(text, end, usize::MAX, goes_on), name.kind);
        return (shape::looks_issued(head) && name.accepts(head)).then(whole);
    }
    let word = &text[start..end];
    end -= word.iter().rev().take_while(|b| b",;)}>.:&".contains(b)).count();
    let value = &text[start..end];
    let punctuated = value.len() < word.len();
    if value.is_empty() || matches!(value[0], b'$' | b'-' | b'#' | b'%') && !shape::looks_random(value) {
        return None;
    }
    let is_type = separator == Separator::Colon && text[end..].starts_with(b" = ");
    let is_literal = if is_type || is_expression(value) {
        false
    } else if shape::looks_random(value) && shape::has_digit(value) {
        true
    } else if is_one_of(value, NOT_VALUES) {
        false
    } else if name.is_flag() {
        !names::is_shouted(value) || shape::has_digit(value)
    } else if in_query || (is_variable && !punctuated) {
        !is_path_to(value, name)
    } else {
        !punctuated && is_setting(text, name, separator, start..end)
    };
    (is_literal && name.accepts(value)).then(|| Secret::labelled(text, start..end, name.kind))
}

/// Whether `value` starts like a call, an index, a generic type, a reference or a collection.
fn is_expression(value: &[u8]) -> bool {
    let path = run_end(value, 0, WINDOW, |b| shape::is_word(b) || matches!(b, b'.' | b':' | b'?' | b'!'));
    matches!(value[0], b'&' | b'*' | b'|' | b'!' | b'@' | b'>' | b'=')
        || matches!(value[path..], [b'(' | b'[' | b'<' | b'{' | b',', ..] | [b'-', b'>', ..])
        || shape::contains(value, "::")
}

/// Whether `value` reads a field named like the secret, as in `TOKEN=settings.TOKEN`.
fn is_path_to(value: &[u8], name: &Name) -> bool {
    value.contains(&b'.') && shape::contains(value, name.keyword)
}

/// Whether a value that could be a variable in code is more likely a setting, as in `password: hunter2`.
fn is_setting(text: &[u8], name: &Name, separator: Separator, span: Range<usize>) -> bool {
    let value = &text[span.clone()];
    let next = skip_blanks(text, span.end);
    let ends_line = matches!(byte(text, next), b'\n' | b'\r' | b'#' | b'"' | b'\'' | b'`')
        || text[next..].starts_with(b"\\n");
    let is_name =
        value.iter().all(|&b| shape::is_word(b) || matches!(b, b'.' | b'?')) && !value[0].is_ascii_digit();
    if !value.is_ascii() || value.len() < 4 {
        return false;
    }
    if is_name
        && (value.contains(&b'.') || (!shape::looks_issued(value) && shape::contains(value, name.keyword)))
    {
        return false;
    }
    let has_symbol =
        value[..value.len() - 1].iter().any(|b| b"!@#$%^&*".contains(b)) || value.ends_with(b"!");
    if value.len() >= 6 && (shape::has_digit(value) || has_symbol) && !value.starts_with(b"0x") {
        let snake_case = is_name && value.contains(&b'_') && !shape::looks_issued(value);
        return !snake_case && (ends_line || separator != Separator::Spaced);
    }
    // Plain words count only on a line of their own that does not close an object or a call.
    let closes = matches!(byte(text, run_end(text, next, 64, |b| b.is_ascii_whitespace())), b'}' | b')');
    let plain = value.iter().all(|&b| b.is_ascii_lowercase() || b.is_ascii_digit() || b == b'-');
    let is_variable = names::is_shouted(name.spelling) && !names::is_shouted(value);
    ends_line
        && !closes
        && separator != Separator::Spaced
        && (plain || is_variable)
        && starts_line(text, name, span.start)
}

/// Whether only indentation, a line number or a diff's sign comes before the name whose value is at `value`.
fn starts_line(text: &[u8], name: &Name, value: usize) -> bool {
    let lead = &text[value.saturating_sub(WINDOW)..value];
    let Some(name_start) = lead.windows(name.spelling.len()).rposition(|w| w == name.spelling) else {
        return false;
    };
    let indent = lead[..name_start]
        .iter()
        .rev()
        .take_while(|&&b| b != b'\n' && !b.is_ascii_alphabetic() && !b"(,{/#*".contains(&b));
    shape::byte_before(lead, name_start - indent.count()) == b'\n'
}
