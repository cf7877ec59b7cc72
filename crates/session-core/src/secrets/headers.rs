//! Credentials in the values of HTTP headers.

use std::ops::Range;

use crate::secrets::Secret;
use crate::secrets::shape::{self, WINDOW, byte, is_one_of, run_end, skip_blanks};

const SCHEMES: &[&str] =
    &["bearer", "basic", "token", "bot", "apikey", "api-key", "key", "negotiate", "ntlm", "oauth"];

/// Words that follow a scheme in prose.
const PROSE: &[&str] = &[
    "token",
    "tokens",
    "auth",
    "authentication",
    "header",
    "headers",
    "scheme",
    "credentials",
    "key",
    "api_key",
    "access_token",
    "jwt",
    "and",
    "or",
    "is",
    "in",
    "for",
    "with",
    "the",
    "to",
];

/// Parts of the names of cookies that hold a login.
const SESSION_COOKIES: &[&str] =
    &["sess", "sid", "token", "auth", "jwt", "csrf", "xsrf", "remember", "login"];

/// The credentials in the value of `Authorization` that starts at `start`. The scheme stays.
pub(super) fn authorization(text: &[u8], start: usize, quoted: bool) -> Option<Secret> {
    let scheme = start..run_end(text, start, 16, shape::is_base64_url);
    if byte(text, scheme.end) == b' ' && is_one_of(&text[scheme.clone()], SCHEMES) {
        let kind = if is_one_of(&text[scheme.clone()], &["basic"]) { "basic-auth" } else { "token" };
        let is_word = |value: &[u8]| {
            is_one_of(value, PROSE) || value.iter().all(|&b| b.is_ascii_uppercase() || b == b'_')
        };
        return token(text, skip_blanks(text, scheme.end), kind, |value| !is_word(value));
    }
    token(text, start, "token", |value| shape::looks_issued(value) && (quoted || shape::looks_random(value)))
}

/// The token after a `Bearer` that has no header name before it.
pub(super) fn bare_bearer(text: &[u8], anchor: Range<usize>) -> Option<Secret> {
    token(text, anchor.end, "token", |value| value.len() >= 16 && shape::looks_issued(value))
}

fn token(text: &[u8], start: usize, kind: &'static str, accept: impl Fn(&[u8]) -> bool) -> Option<Secret> {
    let end = |limit| {
        let end = run_end(text, start, limit, |b| shape::is_token(b) || matches!(b, b':' | b'|'));
        end - text[start..end].iter().rev().take_while(|b| matches!(b, b'.' | b':')).count()
    };
    let head = &text[start..end(WINDOW)];
    let goes_on = matches!(byte(text, start + head.len()), b'(' | b'[' | b'{' | b'$');
    (!goes_on && accept(head) && !shape::is_placeholder(head))
        .then(|| Secret::labelled(text, start..end(usize::MAX), kind))
}

/// Adds the session values among the `name=value` pairs that start at `at`.
pub(super) fn cookies(text: &[u8], mut at: usize, found: &mut Vec<Secret>) {
    let is_value = |b| shape::is_bare(b) && b != b';' && b != b',';
    loop {
        let equals = run_end(text, at, 64, |b| shape::is_base64_url(b) || b == b'.');
        let name = &text[at..equals];
        if name.is_empty() || byte(text, equals) != b'=' {
            return;
        }
        let mut value = equals + 1..run_end(text, equals + 1, WINDOW, is_value);
        let head = &text[value.clone()];
        let is_session = SESSION_COOKIES.iter().any(|part| shape::contains(name, part));
        let is_secret = (is_session && !head.contains(&b'(')
            || head.len() >= 16 && shape::looks_random(head))
            && !is_one_of(name, &["path", "domain", "expires"])
            && !shape::is_placeholder(head);
        if is_secret {
            value.end = run_end(text, value.end, usize::MAX, is_value);
            found.push(Secret::labelled(text, value.clone(), "cookie"));
        }
        // A pair that holds another anchor is left to it, so that no list is read twice.
        let holds_anchor = shape::contains(&text[at..value.end], "cookie=")
            || shape::contains(&text[at..value.end], "cookie:");
        if byte(text, value.end) != b';' || holds_anchor {
            return;
        }
        at = skip_blanks(text, value.end + 1);
    }
}
