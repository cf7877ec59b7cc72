//! Passwords in connection strings. Those in a URL's query are assignments.

use std::ops::Range;

use super::Search;
use crate::secrets::bytes::{
    WINDOW, byte, contains, ends_line, is_bare, is_name, is_quote, is_visible, run_end, run_start,
};
use crate::secrets::judge::{FileKind, Place, Sign, Strength};

/// The password in `scheme://user:password@host`, or the token in `scheme://token@host`.
pub(super) fn user_info(search: &mut Search<'_>, anchor: Range<usize>) {
    let (text, start) = (search.text, anchor.end);
    let user_end = run_end(text, start, WINDOW, |b| is_bare(b) && !b":/?#,<>[".contains(&b));
    if let Some(at) = memchr::memchr(b'@', &text[start..user_end])
        && search.offer(start..start + at, Sign { kind: "token", strength: Strength::Weak }, Place::Literal)
    {
        return;
    }
    let port_end = run_end(text, user_end + 1, 6, |b| b.is_ascii_digit());
    let is_port = port_end > user_end + 1 && matches!(byte(text, port_end), b'/' | b',');
    if byte(text, user_end) != b':' || is_port && !is_host_later(text, port_end) {
        return;
    }
    // People leave `@`, `/` and `#` in a password unescaped, so the last `@` before the query counts.
    let rest = &text[user_end + 1..run_end(text, user_end + 1, 8 * WINDOW, |b| is_bare(b) && b != b'<')];
    let mut ats = memchr::memchr_iter(b'@', rest).peekable();
    let ends_user_info = |at: usize, next: Option<&usize>| {
        next.is_none_or(|&next| {
            rest[at..next].iter().any(|b| b"?,".contains(b)) && rest[at..next].contains(&b'/')
        })
    };
    while let Some(at) = ats.next() {
        if ends_user_info(at, ats.peek()) {
            offer_password(search, user_end + 1..user_end + 1 + at);
            return;
        }
    }
}

/// Whether what looked like a port is the start of a password, as `@host:port` comes later.
fn is_host_later(text: &[u8], from: usize) -> bool {
    let at = run_end(text, from, 64, |b| is_bare(b) && !b"@?.".contains(&b));
    let host_end = run_end(text, at + 1, 128, is_name);
    byte(text, at) == b'@' && byte(text, host_end) == b':' && byte(text, host_end + 1).is_ascii_digit()
}

/// A URL is where real passwords live, even in a program, unless that is a test or the host is made up.
fn offer_password(search: &mut Search<'_>, password: Range<usize>) {
    let host = &search.text[password.end + 1..run_end(search.text, password.end + 1, 128, is_name)];
    let is_made_up =
        !host.contains(&b'.') || ["example", "127.0.0.1", "test"].iter().any(|part| contains(host, part));
    let place = match search.file_at(password.start) {
        FileKind::Test => Place::Code,
        FileKind::Source if is_made_up => Place::Code,
        _ => Place::Literal,
    };
    search.offer_in_any_file(password, Sign::PASSWORD, place);
}

/// Go's address of a MySQL server: `user:password@tcp(host)/database`.
pub(super) fn before_network(search: &mut Search<'_>, anchor: Range<usize>) {
    let text = search.text;
    let start = run_start(text, anchor.start, WINDOW, |b| is_visible(b) && !is_quote(b));
    let word = &text[start..anchor.start];
    let user = memchr::memmem::find(word, b"://").map_or(0, |scheme| scheme + 3);
    if let Some(colon) = memchr::memchr(b':', &word[user..]) {
        search.offer(start + user + colon + 1..anchor.start, Sign::PASSWORD, Place::Literal);
    }
}

/// Oracle's `user/password@host`, after `jdbc:oracle:thin:` or `sqlplus`.
pub(super) fn oracle(search: &mut Search<'_>, anchor: Range<usize>) {
    let text = search.text;
    let slash = run_end(text, anchor.end, 64, is_name);
    let end = run_end(text, slash, WINDOW, is_bare);
    if byte(text, slash) == b'/' {
        let end = memchr::memrchr(b'@', &text[slash..end]).map_or(end, |at| slash + at);
        search.offer(slash + 1..end, Sign::PASSWORD, Place::Literal);
    }
}

/// A line of `.pgpass`, `host:port:database:user:password`, given its port.
pub(super) fn pgpass(search: &mut Search<'_>, port: Range<usize>) {
    let text = search.text;
    let skip_field = |start| {
        let end = run_end(text, start, 64, |b| is_name(b) || b == b'*');
        (end > start && byte(text, end) == b':').then_some(end + 1)
    };
    let host = run_start(text, port.start, 128, |b| is_name(b) || b == b'*');
    let is_first_field = host < port.start && !text[..host].ends_with(b":");
    let Some(start) = skip_field(port.end).and_then(skip_field).filter(|_| is_first_field) else { return };
    let end = run_end(text, start, WINDOW, is_visible);
    let is_quoted = host > 0 && is_quote(text[host - 1]) && end > start && text[end - 1] == text[host - 1];
    if is_quoted || ends_line(text, end) {
        search.offer(start..end - usize::from(is_quoted), Sign::PASSWORD, Place::Literal);
    }
}
