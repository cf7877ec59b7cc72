//! What the audit's readers have in common.

use anyhow::Result;
use camino::Utf8Path;
use serde_json::Value;

/// One record, or one block of a record that has several.
pub struct Fact {
    pub kind: String,
    pub claim: Claim,
    /// The record's number in its session, from 1.
    pub record: usize,
    /// Whether the session shows that the person took it back.
    pub is_rewound: bool,
}

/// What a record says that it is.
pub enum Claim {
    /// The person typed this text. It must be in a prompt of its own.
    Typed(String),
    /// The person typed this text, and another record may hold it too. It must be in some prompt.
    Echo(String),
    /// The model said this text.
    Said(String),
    /// The model thought this text.
    Thought(String),
    /// The model was told this text, and nobody typed it. Its longest line must be in a note.
    Context(String),
    /// A call with this id.
    Call(String),
    /// The result of the call with this id.
    Result(String),
    /// An image or a document, as base64 or in a `data:` URL.
    Media(String),
    Bookkeeping,
    /// A line that is not JSON. segue must report it.
    Torn,
    Unknown,
}

impl Claim {
    pub fn is_typed(&self) -> bool {
        matches!(self, Self::Typed(_))
    }
}

impl Fact {
    /// Only a plain name is kept of `kind`, as it comes from the session and is printed.
    pub fn new(kind: &[&str], claim: Claim) -> Self {
        let names: Vec<_> =
            kind.iter().filter(|name| !name.is_empty()).map(|name| plain_name(name)).collect();
        Self { kind: names.join(" "), claim, record: 0, is_rewound: false }
    }

    pub fn unknown(kind: &str) -> Self {
        Self { kind: kind.into(), ..Self::new(&[], Claim::Unknown) }
    }

    /// The same fact, in the record at `index`.
    pub fn at(self, index: usize, is_rewound: bool) -> Self {
        Self { record: index + 1, is_rewound: is_rewound || self.is_rewound, ..self }
    }
}

/// `name` if it looks like the name of a type, a tag or a tool, and so cannot be someone's words.
pub fn plain_name(name: &str) -> &str {
    let is_plain = name.len() <= 40 && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-$".contains(c));
    if is_plain { name } else { "(other)" }
}

/// Bookkeeping if `kind` is one of the words of `known`.
pub fn known_or_not(kind: &str, known: &str) -> Claim {
    if known.split_whitespace().any(|word| word == kind) { Claim::Bookkeeping } else { Claim::Unknown }
}

/// The string, or nothing for any other value.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The items of a list. Any other value but null is a list of itself.
pub fn items(value: &Value) -> &[Value] {
    match value {
        Value::Array(items) => items,
        Value::Null => &[],
        other => std::slice::from_ref(other),
    }
}

/// `text` without each element whose opening tag starts with `<{name}`.
pub fn without_elements(text: &str, name: &str) -> String {
    let (mut bare, mut rest) = (String::new(), text);
    while let Some((before, element)) = rest.split_once(&format!("<{name}"))
        && let Some((_, closing)) = element.split_once(&format!("</{name}"))
    {
        bare += before;
        rest = closing.split_once('>').map_or("", |(_, after)| after);
    }
    bare + rest
}

/// The JSON objects in a file, and a fact for each line that has something else.
pub fn read_lines(path: &Utf8Path) -> Result<(Vec<Value>, Vec<Fact>)> {
    let bytes = std::fs::read(path)?;
    let (mut records, mut torn) = (Vec::new(), Vec::new());
    for line in String::from_utf8_lossy(&bytes).lines() {
        let line = line.trim_matches(['\u{feff}', '\0']);
        for value in serde_json::Deserializer::from_str(line).into_iter::<Value>() {
            match value {
                Ok(record @ Value::Object(_)) => records.push(record),
                _ => {
                    torn.push(Fact::new(&["torn-line"], Claim::Torn).at(records.len(), false));
                    break;
                }
            }
        }
    }
    Ok((records, torn))
}

/// For each record, the index of the latest earlier record whose `id` is its `parent`.
pub fn parents(records: &[Value], id: &str, parent: &str) -> Vec<Option<usize>> {
    let mut latest = std::collections::HashMap::new();
    let link = |(index, record): (usize, &Value)| {
        let found = latest.get(text(&record[parent])).copied();
        if let Some(id) = record[id].as_str() {
            latest.insert(id.to_owned(), index);
        }
        found
    };
    records.iter().enumerate().map(link).collect()
}
