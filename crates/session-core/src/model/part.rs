use std::borrow::Cow;
use std::fmt;

/// A piece of a prompt, a note or a tool's output.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    /// Words.
    Text(String),
    /// An image, a document or a recording.
    Media(Media),
}

impl Part {
    /// A text part.
    pub fn text(text: impl Into<String>) -> Self {
        Self::Text(text.into())
    }

    /// An inline file.
    pub fn media(mime: impl Into<String>, base64: impl Into<String>) -> Self {
        Self::Media(Media { mime: mime.into(), data: base64.into() })
    }

    /// The file in a base64 `data:` URL, or a line that names any other address.
    ///
    /// ```
    /// use session_core::Part;
    /// assert_eq!(Part::from_url("data:image/png;base64,AAAA"), Part::media("image/png", "AAAA"));
    /// ```
    pub fn from_url(url: &str) -> Self {
        match url.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
            Some((kind, data)) => Self::media(kind.split(';').next().unwrap_or_default(), data),
            None => Self::Text(format!("[Attachment: {url}]")),
        }
    }

    /// The address, if this is the line that [`Part::from_url`] makes of one.
    pub fn as_attachment_url(&self) -> Option<&str> {
        self.as_text()?.strip_prefix("[Attachment: ")?.strip_suffix(']')
    }

    /// The words, if this is text.
    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            Self::Media(_) => None,
        }
    }

    /// The file, if this is one.
    pub fn as_media(&self) -> Option<&Media> {
        match self {
            Self::Text(_) => None,
            Self::Media(media) => Some(media),
        }
    }

    /// All the text of `parts`, a line break between one and the next.
    ///
    /// ```
    /// use session_core::Part;
    /// assert_eq!(Part::join(&[Part::text("a"), Part::text("b")]), "a\nb");
    /// ```
    pub fn join(parts: &[Self]) -> Cow<'_, str> {
        match parts {
            [Self::Text(only)] => only.into(),
            _ => parts.iter().filter_map(Self::as_text).collect::<Vec<_>>().join("\n").into(),
        }
    }
}

/// An inline file. It stays base64 until it must be changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Media {
    /// The type that the source claimed.
    pub mime: String,
    /// The bytes, in base64.
    pub data: String,
}

impl Media {
    /// Whether it claims to be an image.
    pub fn is_image(&self) -> bool {
        self.mime.starts_with("image/")
    }

    /// The file as a `data:` URL, without copying it.
    pub fn url(&self) -> impl fmt::Display {
        fmt::from_fn(|f| write!(f, "data:{};base64,{}", self.mime, self.data))
    }
}
