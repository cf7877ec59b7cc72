//! Telling a literal secret from a reference to one.

use segue::core::secrets::{mask_json, masked};

use crate::mcp::Template;

pub fn is_in_text(text: &str) -> bool {
    masked(text) != text
}

/// In a command line or a URL.
pub fn is_in_words<'a>(words: impl Iterator<Item = &'a Template>) -> bool {
    let words: Vec<_> = words.map(Template::written_out).collect();
    is_in_text(&words.join(" "))
        || words.windows(2).any(|pair| pair[0].starts_with("--") && is_named(&pair[0][2..], &pair[1]))
}

/// In a variable or a header.
pub fn is_in_pair(name: &str, value: &Template) -> bool {
    is_named(name, &value.written_out())
}

fn is_named(name: &str, value: &str) -> bool {
    let json = serde_json::value::to_raw_value(&serde_json::json!({ name: value }));
    is_in_text(&format!("{name}: {value}")) || json.is_ok_and(|mut json| mask_json(&mut json) > 0)
}
