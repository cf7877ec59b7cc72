//! What a person adds to the built-in judgement, or takes from it.

use regex_automata::meta::Regex;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::MASK_OPEN;
use super::find::Finding;
use super::texts::Text;
use super::view::{View, json_strings};

/// Patterns of values to mask besides the built-in ones, and of values never to mask.
///
/// ```
/// use session_core::secrets::{Cleaner, Rules};
///
/// let rules = Rules::new(&[r"acme-\d{6}"], &["hunter2"])?;
/// let text = Cleaner::new(rules).mask_text("DB_PASSWORD=hunter2 acme-123456");
/// assert!(text.starts_with("DB_PASSWORD=hunter2 [REDACTED:custom-"));
/// # Ok::<(), session_core::secrets::PatternError>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct Rules {
    mask: Vec<Regex>,
    allow: Vec<Regex>,
    fingerprint: u64,
}

/// A pattern of [`Rules`] that cannot be used. It does not quote the pattern, which may hold a secret.
#[derive(Debug, thiserror::Error)]
#[error("pattern {number} of `{list}` {cause}")]
pub struct PatternError {
    list: &'static str,
    number: usize,
    cause: String,
}

impl Rules {
    /// Compiles regular expressions. Of a match of `mask`, the first group is the secret, or all of it if it has none.
    /// A pattern of `allow` must match the whole value.
    pub fn new(mask: &[impl AsRef<str>], allow: &[impl AsRef<str>]) -> Result<Self, PatternError> {
        let patterns = mask.iter().map(AsRef::as_ref).chain(allow.iter().map(AsRef::as_ref));
        let fingerprint =
            patterns.fold(allow.len() as u64, |seed, pattern| xxh3_64_with_seed(pattern.as_bytes(), seed));
        let mask = mask.iter().map(|pattern| compile(pattern.as_ref()));
        let allow = allow
            .iter()
            .map(AsRef::as_ref)
            .map(|pattern| compile(pattern).and(compile(&format!("^(?:{pattern})$"))));
        Ok(Self { mask: collect("mask", mask)?, allow: collect("allow", allow)?, fingerprint })
    }

    /// Differs whenever the patterns do, and is 0 if there are none. A cache of masked text is stale when it changes.
    pub fn fingerprint(&self) -> u64 {
        self.fingerprint
    }

    pub(super) fn find(&self, text: Text<'_>, found: &mut Vec<Finding>) {
        match text {
            _ if self.mask.is_empty() => {}
            Text::Json(json) => {
                json_strings(json)
                    .for_each(|string| self.find(Text::Plain(&View::json_string(&json[string]).text), found));
            }
            Text::Plain(text) => {
                let view = View::visible(text);
                let matches = self.mask.iter().flat_map(|pattern| pattern.captures_iter(&*view.text));
                let values = matches
                    .filter_map(|groups| groups.get_group(1).or(groups.get_group(0)))
                    .map(|span| &view.text[span]);
                let values = values
                    .filter(|value| value.len() >= super::known::SHORTEST && !value.contains(MASK_OPEN));
                found.extend(values.map(|value| Finding {
                    kind: "custom",
                    pieces: vec![value.into()],
                    is_word: false,
                }));
            }
        }
    }

    pub(super) fn allows(&self, finding: &Finding) -> bool {
        self.allow.iter().any(|pattern| finding.pieces.iter().any(|piece| pattern.is_match(piece)))
    }
}

fn compile(pattern: &str) -> Result<Regex, String> {
    if pattern.is_empty() {
        return Err("is empty".into());
    }
    Regex::new(pattern).map_err(|error| {
        // The message's other lines quote the pattern.
        let message = error.syntax_error().map_or_else(|| "it is too large".into(), ToString::to_string);
        let cause = message.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("is no regular expression ({cause})")
    })
}

fn collect(
    list: &'static str,
    patterns: impl Iterator<Item = Result<Regex, String>>,
) -> Result<Vec<Regex>, PatternError> {
    patterns
        .zip(1..)
        .map(|(pattern, number)| pattern.map_err(|cause| PatternError { list, number, cause }))
        .collect()
}
