//! Masks credentials in text and in JSON.
//!
//! One pass looks for *anchors*: short literals such as `ghp_`, `password` or `://`. A small verifier then
//! judges each one. A verifier reads a bounded window, or else text that the pass will not visit again, so
//! the time is linear. A false positive corrupts code that a model will read and a miss leaks, so a value is
//! judged by its name, its syntax and its shape together.

mod anchors;
mod assignments;
mod cleaner;
mod commands;
mod headers;
mod json;
mod known;
mod masked;
mod names;
mod places;
mod private_keys;
mod shape;
#[cfg(test)]
mod tests;
mod texts;
mod urls;
mod vendors;
mod view;

use std::borrow::Cow;
use std::ops::Range;

use serde_json::value::RawValue;

pub use self::cleaner::Cleaner;
pub use self::masked::{Masked, MaskedSecret};
pub use self::places::SecretPlaces;
use crate::secrets::anchors::Rule;
use crate::secrets::texts::Text;
use crate::secrets::view::View;

/// What a masked value looks like, for telling a model.
///
/// ```
/// assert!(session_core::secrets::MASK_EXAMPLE.starts_with("[REDACTED:"));
/// ```
pub const MASK_EXAMPLE: &str = "[REDACTED:api-key]";

const MASK_OPEN: &str = "[REDACTED:";

/// A mask changes its neighbours' context and can expose another secret, so masked text is searched again.
/// Real text settles at once; the cap keeps the time linear whatever the input.
const MAX_PASSES: usize = 8;

/// Replaces each secret in `text` with `[REDACTED:kind]`, and returns how many there were.
///
/// Names, quotes and line breaks stay. Masking again changes nothing, and clean text costs no allocation.
///
/// ```
/// let mut text = String::from("DB_PASSWORD=hunter2");
/// assert_eq!(session_core::secrets::mask(&mut text), 1);
/// assert_eq!(text, "DB_PASSWORD=[REDACTED:password]");
/// ```
pub fn mask(text: &mut String) -> usize {
    let Some((clean, count)) = redact(text, find) else { return 0 };
    *text = clean;
    count
}

/// Like [`mask`], for borrowed text. Copies only if there is a secret.
///
/// ```
/// use session_core::secrets::masked;
///
/// assert_eq!(masked("postgres://app:hunter2@db/shop"), "postgres://app:[REDACTED:password]@db/shop");
/// assert_eq!(masked("password = get_password()"), "password = get_password()");
/// ```
pub fn masked(text: &str) -> Cow<'_, str> {
    redact(text, find).map_or(Cow::Borrowed(text), |(clean, _)| Cow::Owned(clean))
}

/// Masks secrets inside the strings of `json`, and string values whose key names a secret. Returns how many.
///
/// Every other byte is kept: key order, spacing, numbers and escapes.
///
/// ```
/// use serde_json::value::RawValue;
///
/// let mut json = RawValue::from_string(r#"{"user": "ada", "password": "x"}"#.into())?;
/// assert_eq!(session_core::secrets::mask_json(&mut json), 1);
/// assert_eq!(json.get(), r#"{"user": "ada", "password": "[REDACTED:password]"}"#);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn mask_json(json: &mut Box<RawValue>) -> usize {
    let Some((clean, count)) = redact(json.get(), json::find) else { return 0 };
    // Only whole characters inside strings were replaced, so this parses. If not, losing it beats leaking.
    *json = RawValue::from_string(clean).unwrap_or_default();
    count
}

/// A secret's value. That of a private key has a piece for each line.
struct Finding {
    kind: &'static str,
    pieces: Vec<String>,
}

fn find_in(text: Text<'_>, _call: Option<&crate::Call>) -> Vec<Finding> {
    let view = View::visible(text.as_str());
    let secrets = match text {
        Text::Plain(_) => find(view.text.as_bytes()),
        Text::Json(_) => json::find(view.text.as_bytes()),
    };
    let mut findings: Vec<Finding> = Vec::new();
    for secret in secrets.into_iter().filter(|secret| secret.span.len() >= known::SHORTEST) {
        let piece = view.text[secret.span].to_owned();
        match findings.last_mut() {
            Some(last) if secret.continues => last.pieces.push(piece),
            _ => findings.push(Finding { kind: secret.kind, pieces: vec![piece] }),
        }
    }
    findings
}

/// A stretch of text to replace. Both ends lie on character boundaries.
struct Secret {
    span: Range<usize>,
    kind: &'static str,
    /// A later line of the secret before it, which is not counted again.
    continues: bool,
}

impl Secret {
    fn new(span: Range<usize>, kind: &'static str) -> Self {
        Self { span, kind, continues: false }
    }

    /// A secret found by its context. If it also has a vendor's format, that is the more telling kind.
    fn labelled(text: &[u8], span: Range<usize>, kind: &'static str) -> Self {
        let kind = vendors::kind_of(&text[span.clone()]).unwrap_or(kind);
        Self::new(span, kind)
    }
}

/// The masked text and the number of secrets, or `None` if there are none.
fn redact(text: &str, find: fn(&[u8]) -> Vec<Secret>) -> Option<(String, usize)> {
    let mut redacted: Option<(String, usize)> = None;
    for _ in 0..MAX_PASSES {
        let (text, count) = redacted.as_ref().map_or((text, 0), |(clean, count)| (clean, *count));
        let secrets = find(text.as_bytes());
        if secrets.is_empty() {
            break;
        }
        let count = count + secrets.iter().filter(|secret| !secret.continues).count();
        redacted = Some((replace(text, &secrets), count));
    }
    redacted
}

fn replace(text: &str, secrets: &[Secret]) -> String {
    let mut clean = String::with_capacity(text.len() + MASK_EXAMPLE.len());
    let mut copied = 0;
    for secret in secrets {
        clean.extend([&text[copied..secret.span.start], MASK_OPEN, secret.kind, "]"]);
        copied = secret.span.end;
    }
    clean.push_str(&text[copied..]);
    clean
}

/// The secrets in `text`, in order and disjoint.
fn find(text: &[u8]) -> Vec<Secret> {
    let mut found: Vec<Secret> = Vec::new();
    anchors::scan(text, |rule, anchor| {
        if found.last().is_some_and(|last| last.span.contains(&anchor.start)) {
            return;
        }
        match rule {
            Rule::Vendor(vendor) => found.extend(vendor.verify(text, anchor.start)),
            Rule::Name => assignments::find(text, anchor, &mut found),
            Rule::Bearer => found.extend(headers::bare_bearer(text, anchor)),
            Rule::Url => found.extend(urls::user_info(text, anchor.end)),
            Rule::Flag(flag) => found.extend(flag.verify(text, anchor)),
            Rule::PrivateKey => private_keys::find(text, anchor, &mut found),
        }
    });
    merge_overlaps(&mut found);
    found
}

fn merge_overlaps(secrets: &mut Vec<Secret>) {
    secrets.sort_by_key(|secret| secret.span.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
}
