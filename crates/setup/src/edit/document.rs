//! A file of settings that keeps its comments, order and unknown keys when it is edited.

use std::fmt;

use camino::Utf8Path;
use jsonc_parser::cst::CstRootNode;
use segue::core::read::repair::without_lone_surrogates;
use segue::core::{Error, Result};
use serde_json::Value;
use toml_edit::DocumentMut;

use super::{as_text, json, toml};

const BOM: &str = "\u{feff}";
/// A noncharacter. While a file is parsed, it stands for the backslash of an escape that is half of a character:
/// agents write those, and the parser refuses them.
const HIDDEN_BACKSLASH: char = '\u{fdd0}';

pub struct Document {
    tree: Tree,
    has_bom: bool,
    has_crlf: bool,
}

enum Tree {
    Json(CstRootNode),
    Toml(DocumentMut),
}

impl Document {
    /// TOML if the name says so, else JSON with comments. An empty file is an empty table.
    pub fn parse(path: &Utf8Path, bytes: &[u8]) -> Result<Self> {
        let whole = as_text(path, bytes)?;
        let text = whole.trim_start_matches(BOM);
        let tree = match path.extension() {
            Some("toml") => toml::parse(text).map(Tree::Toml),
            _ => json::parse(&hide_lone_surrogates(text)).map(Tree::Json),
        };
        let tree =
            tree.map_err(|cause| Error::unreadable(path, format!("{cause}; correct it and try again")))?;
        Ok(Self { tree, has_bom: whole.starts_with(BOM), has_crlf: text.contains("\r\n") })
    }

    /// Null if there is no such value.
    pub fn get(&self, key: &[String]) -> Value {
        match &self.tree {
            Tree::Json(root) => json::get(root, key),
            Tree::Toml(root) => toml::get(root, key),
        }
        .unwrap_or_default()
    }

    /// `None` if something on the way is not a table.
    pub fn set(&mut self, key: &[String], value: &Value) -> Option<()> {
        match &mut self.tree {
            Tree::Json(root) => json::set(root, key, value),
            Tree::Toml(root) => toml::set(root, key, value),
        }
    }

    /// `None` if the value is not a list.
    pub fn push(&mut self, key: &[String], value: &Value) -> Option<()> {
        match (self.get(key), &self.tree) {
            (Value::Null, _) => self.set(key, &Value::Array(vec![value.clone()])),
            (Value::Array(_), Tree::Json(root)) => json::push(root, key, value),
            (Value::Array(list), _) => self.set(key, &list.into_iter().chain([value.clone()]).collect()),
            _ => None,
        }
    }

    pub fn remove(&mut self, key: &[String]) {
        for end in (1..=key.len()).rev() {
            let key = &key[..end];
            match &mut self.tree {
                Tree::Json(root) => json::remove(root, key),
                Tree::Toml(root) => toml::remove(root, key),
            };
            if !self.is_empty(&key[..end - 1]) {
                break;
            }
        }
    }

    /// Whether the table or list at `key` holds nothing, not even a comment.
    pub fn is_empty(&self, key: &[String]) -> bool {
        match &self.tree {
            Tree::Json(root) => json::is_empty(root, key),
            Tree::Toml(root) => toml::is_empty(root, key),
        }
    }
}

fn hide_lone_surrogates(json: &str) -> String {
    // The repair keeps the length, so each escape that differs is one that it replaced.
    let repaired = without_lone_surrogates(json);
    let is_lone = |at: usize| {
        json.as_bytes().get(at..at + 6) != repaired.as_bytes().get(at..at + 6)
            && json[at..].starts_with("\\u")
    };
    json.char_indices().map(|(at, c)| if c == '\\' && is_lone(at) { HIDDEN_BACKSLASH } else { c }).collect()
}

impl fmt::Display for Document {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.has_bom { BOM } else { "" })?;
        match &self.tree {
            Tree::Json(root) => {
                f.write_str(&root.to_string().replace(&format!("{HIDDEN_BACKSLASH}u"), "\\u"))
            }
            Tree::Toml(root) if self.has_crlf => {
                f.write_str(&root.to_string().replace("\r\n", "\n").replace('\n', "\r\n"))
            }
            Tree::Toml(root) => root.fmt(f),
        }
    }
}
