//! Fields that agents store in more than one shape, read in one pass.
//!
//! `#[serde(untagged)]` would buffer each value, and cannot hold a `RawValue`.

use std::fmt;
use std::marker::PhantomData;

use jiff::Timestamp;
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

/// A value of any JSON type. Strings, objects and lists are kept.
///
/// ```
/// use session_core::read::lenient::Shape;
/// let shape: Shape<(), u8> = serde_json::from_str("[1, 2]")?;
/// assert!(matches!(shape, Shape::List(list) if list == [1, 2]));
/// # Ok::<(), serde_json::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub enum Shape<O = IgnoredAny, L = IgnoredAny> {
    /// A string.
    Text(String),
    /// An object.
    Object(O),
    /// A list.
    List(Vec<L>),
    /// A number, a boolean, null or nothing.
    #[default]
    Other,
}

impl<O, L> Shape<O, L> {
    /// The object, if it is one.
    pub fn object(self) -> Option<O> {
        match self {
            Self::Object(object) => Some(object),
            _ => None,
        }
    }

    /// The string, if it is one.
    pub fn text(self) -> Option<String> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }
}

/// Content that is a string, one block or a list of blocks.
pub type Blocks<T> = Shape<T, T>;

impl<T> Shape<T, T> {
    /// The content as blocks, with `from_text` making one of a bare string.
    pub fn into_blocks(self, from_text: impl FnOnce(String) -> T) -> Vec<T> {
        match self {
            Self::Text(text) => vec![from_text(text)],
            Self::Object(block) => vec![block],
            Self::List(blocks) => blocks,
            Self::Other => Vec::new(),
        }
    }
}

/// Collects items that are kept for long. `collect` would keep the room of the larger values that they came from.
///
/// ```
/// assert_eq!(session_core::read::lenient::packed(vec![[7; 50]; 4].into_iter().take(1).map(|all| all[0])).capacity(), 1);
/// ```
pub fn packed<T>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut list = Vec::with_capacity(items.size_hint().1.unwrap_or(0));
    list.extend(items);
    list.shrink_to_fit();
    list
}

impl<'de, O: Deserialize<'de>, L: Deserialize<'de>> Deserialize<'de> for Shape<O, L> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(ShapeVisitor(PhantomData))
    }
}

struct ShapeVisitor<O, L>(PhantomData<(O, L)>);

macro_rules! ignore {
    ($($method:ident($($kind:ty)?)),*) => {$(
        fn $method<E>(self $(, _: $kind)?) -> Result<Self::Value, E> {
            Ok(Shape::Other)
        }
    )*};
}

impl<'de, O: Deserialize<'de>, L: Deserialize<'de>> Visitor<'de> for ShapeVisitor<O, L> {
    type Value = Shape<O, L>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any JSON value")
    }

    ignore!(visit_unit(), visit_bool(bool), visit_i64(i64), visit_u64(u64), visit_f64(f64));

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(Shape::Text(text.into()))
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self::Value, A::Error> {
        O::deserialize(MapAccessDeserializer::new(map)).map(Shape::Object)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, seq: A) -> Result<Self::Value, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(seq)).map(Shape::List)
    }
}

/// A short string that is borrowed from the line unless it has escapes. Null reads as empty.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Word<'a>(std::borrow::Cow<'a, str>);

impl Word<'_> {
    /// The string, unless it is empty.
    pub fn some(&self) -> Option<&str> {
        Some(&**self).filter(|word| !word.is_empty())
    }
}

impl std::ops::Deref for Word<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Word<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        struct Borrowing<'a>(#[serde(borrow)] std::borrow::Cow<'a, str>);
        Ok(Self(Option::<Borrowing>::deserialize(deserializer)?.map(|word| word.0).unwrap_or_default()))
    }
}

/// A time as RFC 3339 text or Unix milliseconds. Anything else is no time, and no error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Time(pub Option<Timestamp>);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let json = <&serde_json::value::RawValue>::deserialize(deserializer)?.get();
        Ok(Self(match json.strip_prefix('"') {
            Some(text) => text.trim_end_matches('"').parse().ok(),
            None => json.parse::<f64>().ok().and_then(|ms| Timestamp::from_millisecond(ms as i64).ok()),
        }))
    }
}

/// A flag that is set only by the JSON value `true`. Anything else leaves it unset, and is no error.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Flag(pub bool);

impl<'de> Deserialize<'de> for Flag {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        <&serde_json::value::RawValue>::deserialize(deserializer).map(|raw| Self(raw.get() == "true"))
    }
}

/// Parses a field that was left raw; `None` if it is absent or not a `T`.
pub fn parse_raw<'a, T: Deserialize<'a>>(raw: Option<&'a serde_json::value::RawValue>) -> Option<T> {
    serde_json::from_str(raw?.get()).ok()
}

/// A JSON object's members, in order and unparsed.
pub(crate) struct Object<'a>(pub Vec<(Word<'a>, &'a serde_json::value::RawValue)>);

impl<'de: 'a, 'a> Deserialize<'de> for Object<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Members;
        impl<'de> Visitor<'de> for Members {
            type Value = Object<'de>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect::<Result<_, _>>().map(Object)
            }
        }
        deserializer.deserialize_map(Members)
    }
}
