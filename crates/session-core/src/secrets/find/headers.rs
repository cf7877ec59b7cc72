//! Credentials in the values of HTTP headers.

use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::Search;
use crate::secrets::bytes::{
    WINDOW, Words, byte, contains, is_bare, is_base64_url, is_name, is_token, run_end, skip_blanks,
};
use crate::secrets::judge::names::{Keyword, Name};
use crate::secrets::judge::{Place, Sign, Strength, judge};

const SCHEMES: Words =
    Words("bearer basic token bot apikey api-key key negotiate ntlm oauth ssws splunk client-id");
/// Parts of the names of cookies that hold a login.
const SESSION_COOKIES: Words = Words("sess sid token auth jwt csrf xsrf remember login");

/// Reads the value of `Authorization` or `Cookie`. The scheme and the cookies' names stay.
pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    let start = run_end(text, name.span.end, 12, |b| b" \t\"'`\\:=,]>".contains(&b));
    match name.keyword {
        Keyword::Authorization => {
            let scheme = start..run_end(text, start, 16, is_base64_url);
            let value = token(text, skip_blanks(text, scheme.end));
            if byte(text, scheme.end) != b' ' || !SCHEMES.has(&text[scheme.clone()]) {
                false
            } else if text[scheme].eq_ignore_ascii_case(b"basic") {
                basic(search, value)
            } else {
                // Parameters such as `realm=…` are assignments of their own.
                let has_parameters =
                    text[value.clone()].windows(2).any(|pair| pair[0] == b'=' && pair[1] != b'=');
                !has_parameters && search.offer(value, Sign::TOKEN, Place::Setting)
            }
        }
        Keyword::Cookie => cookies(search, start),
        _ => false,
    }
}

/// The token after a `Bearer` that has no header's name before it.
pub(super) fn bearer(search: &mut Search<'_>, anchor: Range<usize>) {
    search.offer(
        token(search.text, anchor.end),
        Sign { kind: "token", strength: Strength::Weak },
        Place::Code,
    );
}

/// The run of token characters at `start`. It is empty if it goes on as code does.
fn token(text: &[u8], start: usize) -> Range<usize> {
    let end = run_end(text, start, 256 * WINDOW, is_token);
    let is_code = matches!(byte(text, end), b'(' | b'[' | b'{' | b'$');
    start..if is_code {
        start
    } else {
        end - text[start..end].iter().rev().take_while(|b| b".:".contains(b)).count()
    }
}

/// Base64 always looks random, so the password in it is judged.
fn basic(search: &mut Search<'_>, span: Range<usize>) -> bool {
    let sign = Sign { kind: "basic-auth", strength: Strength::Weak };
    let decoded = STANDARD.decode(&search.text[span.clone()]).ok().filter(|decoded| decoded.contains(&b':'));
    let Some(decoded) = decoded else { return search.offer(span, sign, Place::Code) };
    let (place, mut halves) =
        (search.file_at(span.start).correct(Place::Literal), decoded.splitn(2, |&b| b == b':'));
    let is_secret = halves.next().is_some_and(|user| judge(user, Strength::Weak, place).is_some())
        || halves.any(|password| judge(password, Strength::Password, place).is_some());
    if is_secret {
        search.record(sign.kind, &[span], false);
    }
    // Judged either way: no other reader should take the base64 for a generated value.
    true
}

/// Reads the `name=value` pairs that start at `at`.
fn cookies(search: &mut Search<'_>, mut at: usize) -> bool {
    let (text, mut has_secret) = (search.text, false);
    for _ in 0..64 {
        let equals = run_end(text, at, 64, is_name);
        let name = &text[at..equals];
        if name.is_empty() || byte(text, equals) != b'=' {
            break;
        }
        let value =
            equals + 1..run_end(text, equals + 1, 16 * WINDOW, |b| is_bare(b) && b != b';' && b != b',');
        let is_session = SESSION_COOKIES.iter().any(|part| contains(name, part));
        let strength = if is_session { Strength::Secret } else { Strength::Weak };
        has_secret |= search.offer(value.clone(), Sign { kind: "cookie", strength }, Place::Setting);
        if byte(text, value.end) != b';' {
            break;
        }
        at = skip_blanks(text, value.end + 1);
    }
    has_secret
}
