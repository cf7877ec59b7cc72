//! Credentials before a URL's host. Those in its query are assignments.

use crate::secrets::Secret;
use crate::secrets::shape::{self, WINDOW, run_end};

/// The password in `user:password@host`, or the token in `token@host`, in the authority at `start`.
pub(super) fn user_info(text: &[u8], start: usize) -> Option<Secret> {
    let end =
        run_end(text, start, 8 * WINDOW, |b| shape::is_bare(b) && !matches!(b, b'/' | b',' | b'<' | b'>'));
    // People leave an `@` in a password unescaped, so the last one counts.
    let info = &text[start..start + memchr::memrchr(b'@', &text[start..end])?];
    let Some(colon) = memchr::memchr(b':', info) else {
        let is_token = info.len() >= 20 && shape::looks_issued(info);
        return is_token.then(|| Secret::labelled(text, start..start + info.len(), "token"));
    };
    let (user, password) = (&info[..colon], &info[colon + 1..]);
    let is_secret = !user.iter().any(|b| matches!(b, b'[' | b'?' | b'#')) && is_password(password);
    is_secret.then(|| Secret::labelled(text, start + colon + 1..start + info.len(), "password"))
}

/// Whether the second half of `user:password` is a real one, and not documentation.
pub(super) fn is_password(value: &[u8]) -> bool {
    !shape::is_placeholder(value) && !shape::is_one_of(value, &["password", "passwd", "token"])
}
