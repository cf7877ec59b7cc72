//! Telling a literal secret from a reference to one, with the cleaner that masks sessions.

use segue::core::secrets::Masked;
use serde_json::Value;

use super::Job;
use crate::mcp::Template;

impl Job<'_> {
    /// Each text gets a cleaner of its own, so that the verdict on one does not depend on the others.
    pub(super) fn mask(&self, text: &str) -> Masked<String> {
        self.cleaner.clone().mask_text(text)
    }

    pub(super) fn is_secret_in_text(&self, text: &str) -> bool {
        !self.mask(text).secrets().is_empty()
    }

    /// Whether a command line or a URL holds a secret, in one word or in the word after a flag.
    pub(super) fn is_secret_in_words<'a>(&self, words: impl Iterator<Item = &'a Template>) -> bool {
        let words: Vec<_> = words.map(Template::written_out).collect();
        words.iter().any(|word| self.is_secret_in_text(word))
            || self.is_secret_in_text(&Value::from(words).to_string())
    }

    /// Whether a variable or a header holds a secret, by its value alone or under its name.
    pub(super) fn is_secret_in_pair(&self, name: &str, value: &Template) -> bool {
        let value = value.written_out();
        self.is_secret_in_text(&value) || self.is_secret_in_text(&format!("{name}={}", Value::from(value)))
    }
}
