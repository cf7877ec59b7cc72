//! A prompt with settings, as Markdown with front matter or as TOML.

use camino::Utf8Path;
use segue::core::config::Format;
use segue::core::text::one_line;
use segue::core::{Error, Result};
use serde_json::{Map, Value};

use crate::edit::{self, Document};

#[derive(Debug, Default)]
pub struct Prompt {
    pub settings: Map<String, Value>,
    pub body: String,
    /// False if its front matter had to be mended to be read.
    pub is_well_formed: bool,
}

pub fn extension(format: Format) -> &'static str {
    match format {
        Format::Markdown => "md",
        Format::Toml(_) => "toml",
    }
}

/// A file's text, with no byte-order mark and with plain line ends.
pub fn read_text(path: &Utf8Path) -> Result<String> {
    let bytes =
        edit::read(path)?.ok_or_else(|| Error::unreadable(path, "it is a link to nothing; remove it"))?;
    Ok(edit::as_text(path, &bytes)?.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n"))
}

impl Prompt {
    pub fn read(path: &Utf8Path, format: Format) -> Result<Self> {
        let text = read_text(path)?;
        let mut is_well_formed = true;
        let (settings, body) = match format {
            Format::Markdown => {
                let (yaml, body) = split(&text).unwrap_or(("", &text));
                let strict = parse(yaml);
                is_well_formed = strict.is_some();
                let settings = strict.or_else(|| parse(&mended(yaml))).ok_or_else(|| {
                    Error::unreadable(path, "its front matter is not a YAML table; correct it")
                })?;
                (settings, body.to_owned())
            }
            Format::Toml(key) => {
                let mut settings =
                    Document::parse(path, text.as_bytes())?.get(&[]).as_object().cloned().unwrap_or_default();
                let Some(Value::String(body)) = settings.shift_remove(key) else {
                    return Err(Error::unreadable(path, format!("it has no `{key}`; add one")));
                };
                (settings, body)
            }
        };
        Ok(Self { settings, is_well_formed, body: format!("{}\n", body.trim_start_matches('\n').trim_end()) })
    }

    /// Takes the description out of the settings. Without one, it is the body's first line.
    pub fn take_description(&mut self) -> String {
        let given = self.settings.shift_remove("description");
        let given = given.as_ref().and_then(Value::as_str).map(str::trim).filter(|text| !text.is_empty());
        let first_line =
            || one_line(self.body.lines().next().unwrap_or_default().trim_start_matches('#'), 200);
        given.map_or_else(first_line, Into::into)
    }

    /// A note that names the settings that are left, if any are.
    pub fn lost_settings(&self) -> Option<String> {
        let names: Vec<_> = self.settings.keys().map(String::as_str).collect();
        (!names.is_empty()).then(|| format!("not carried: {}", names.join(", ")))
    }

    pub fn render(&self, format: Format) -> Result<String> {
        match format {
            Format::Markdown if self.settings.is_empty() && split(&self.body).is_none() => {
                Ok(self.body.clone())
            }
            Format::Markdown => {
                // JSON is YAML.
                let lines: String =
                    self.settings.iter().map(|(key, value)| format!("{key}: {value}\n")).collect();
                Ok(format!("---\n{lines}---\n\n{}", self.body))
            }
            Format::Toml(key) => {
                let (mut document, body) =
                    (Document::parse("new.toml".as_ref(), b"")?, self.body.as_str().into());
                for (key, value) in self.settings.iter().chain([(&key.to_owned(), &body)]) {
                    document.set(std::slice::from_ref(key), value);
                }
                Ok(document.to_string())
            }
        }
    }
}

/// The front matter and the rest.
fn split(text: &str) -> Option<(&str, &str)> {
    let (first, rest) = text.trim_start().split_once('\n')?;
    let mut lines = rest
        .split_inclusive('\n')
        .scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
    let (at, fence) =
        lines.find(|(_, line)| line.trim_end() == "---").filter(|_| first.trim_end() == "---")?;
    Some((&rest[..at], &rest[at + fence.len()..]))
}

fn parse(yaml: &str) -> Option<Map<String, Value>> {
    serde_saphyr::from_str::<Option<_>>(yaml).ok().map(Option::unwrap_or_default)
}

/// Some agents accept `description: Use it: often` and `argument-hint: [a] [b]`, which are not YAML.
fn mended(yaml: &str) -> String {
    let is_plain = |(key, value): &(&str, &str)| {
        !key.starts_with([' ', '\t', '#', '-']) && !value.starts_with(['"', '\'', '|', '>'])
    };
    let quote = |line: &str| match line.split_once(": ").filter(is_plain) {
        Some((key, value)) if parse(line).is_none() => format!("{key}: {}\n", Value::from(value.trim())),
        _ => format!("{line}\n"),
    };
    yaml.lines().map(quote).collect()
}
