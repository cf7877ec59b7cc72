//! Values that serialise without being built first.

use std::fmt;

use jiff::Timestamp;
use serde::{Serialize, Serializer};

/// Serialises as the string that it displays.
///
/// ```
/// use session_core::write::json::Shown;
/// assert_eq!(serde_json::to_string(&Shown(format_args!("n{}", 1)))?, r#""n1""#);
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Copy)]
pub struct Shown<T>(pub T);

impl<T: fmt::Display> Serialize for Shown<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

/// For `serialize_with`: a long string for [`Lines`](super::Lines), which escapes it with vector instructions.
///
/// It passes as bytes, the one value that serde_json hands to a formatter whole. Any other serialiser
/// would write an array.
///
/// ```
/// use session_core::write::{Lines, json::as_text};
///
/// #[derive(serde::Serialize)]
/// struct Output(#[serde(serialize_with = "as_text")] &'static str);
///
/// let mut lines = Lines::default();
/// lines.push(&Output("a\n"))?;
/// assert_eq!(lines.as_ref(), b"\"a\\n\"\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub fn as_text<S: Serializer>(text: &impl AsRef<str>, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(text.as_ref().as_bytes())
}

/// Serialises a time as JavaScript does: `2027-01-02T06:00:00.000Z`.
#[derive(Debug, Clone, Copy)]
pub struct Iso(pub Timestamp);

impl fmt::Display for Iso {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.3}", self.0)
    }
}

impl Serialize for Iso {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Serialises as a base64 `data:` URL.
#[derive(Debug, Clone, Copy)]
pub struct DataUrl<'a>(pub &'a crate::Media);

impl Serialize for DataUrl<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0.url())
    }
}

/// A record's JSON with `edit` applied to its members; `None` if it is no object. Other values keep their bytes.
///
/// ```
/// use session_core::write::json::edit_object;
/// let line = edit_object(br#"{"id":"a","n":1.50}"#, |object| object.set("id", "b"));
/// assert_eq!(line.unwrap(), br#"{"id":"b","n":1.50}"#);
/// ```
pub fn edit_object(json: &[u8], edit: impl FnOnce(&mut Members)) -> Option<Vec<u8>> {
    let mut members: Members = serde_json::from_slice(json).ok()?;
    edit(&mut members);
    serde_json::to_vec(&members).ok()
}

/// The step that applies `edit` to a file that is one JSON object.
pub fn edit_document(
    path: &camino::Utf8Path,
    edit: impl FnOnce(&mut Members),
) -> crate::Result<super::Step<'static>> {
    let edited = edit_object(crate::read::files::read_document(path)?.as_bytes(), edit)
        .ok_or_else(|| crate::Error::unreadable(path, "it is not a JSON object; restore it from a backup"))?;
    Ok(super::Step::Replace { path: path.to_owned(), content: super::Content::bytes(edited) })
}

/// The members of a JSON object, in order.
#[derive(Debug, Default)]
pub struct Members(Vec<(String, Box<serde_json::value::RawValue>)>);

impl Members {
    /// A member's value, if it is a `T`.
    pub fn get<'a, T: serde::Deserialize<'a>>(&'a self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.iter().find(|(each, _)| each == key)?.1.get()).ok()
    }

    /// Replaces a member, or adds it at the end.
    pub fn set(&mut self, key: &str, value: impl Serialize) {
        let value = serde_json::value::to_raw_value(&value).unwrap_or_default();
        match self.0.iter_mut().find(|(each, _)| each == key) {
            Some(member) => member.1 = value,
            None => self.0.push((key.into(), value)),
        }
    }

    /// Sets a member and puts it first, where a look at the start of a long record finds it.
    pub fn set_first(&mut self, key: &str, value: impl Serialize) {
        self.remove(key);
        self.set(key, value);
        self.0.rotate_right(1);
    }

    /// Removes a member.
    pub fn remove(&mut self, key: &str) {
        self.0.retain(|(each, _)| each != key);
    }

    /// Edits a member that is itself an object.
    pub fn edit(&mut self, key: &str, edit: impl FnOnce(&mut Self)) {
        if let Some(mut inner) = self.get::<Self>(key) {
            edit(&mut inner);
            self.set(key, inner);
        }
    }
}

impl Serialize for Members {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'de> serde::Deserialize<'de> for Members {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let members = crate::read::lenient::Object::deserialize(deserializer)?.0;
        Ok(Self(members.into_iter().map(|(key, value)| (key.to_string(), value.to_owned())).collect()))
    }
}
