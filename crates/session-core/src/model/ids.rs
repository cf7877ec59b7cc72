use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::Error;

/// An agent's short name, as typed on the command line.
///
/// ```
/// const DEMO: session_core::AgentId = session_core::AgentId::new("demo");
/// assert_eq!(DEMO.as_str(), "demo");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct AgentId([u8; 16]);

impl AgentId {
    /// The author of segue's own notes and digests.
    pub const SEGUE: Self = Self::new("segue");

    /// # Panics
    /// If the name is over 16 bytes; in a constant, at compile time.
    pub const fn new(name: &str) -> Self {
        let mut bytes = [0; 16];
        bytes.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        Self(bytes)
    }

    /// The name.
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }
}

impl FromStr for AgentId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let legal = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || byte == b'-';
        if (1..=16).contains(&text.len()) && text.bytes().all(legal) {
            Ok(Self::new(text))
        } else {
            Err(Error::Invalid { what: "agent name", text: text.into() })
        }
    }
}

impl fmt::Display for AgentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

/// A session's id, checked so that it can neither leave a folder nor pass for an option.
///
/// ```
/// use session_core::SessionId;
/// assert!("ses_1A".parse::<SessionId>().is_ok());
/// assert!("--yolo".parse::<SessionId>().is_err() && "../x".parse::<SessionId>().is_err());
/// ```
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionId(String);

impl SessionId {
    /// An id for a session that has none of its own. The same `text` always gives the same one.
    pub fn derived_from(text: &str) -> Self {
        uuid::Builder::from_random_bytes(xxhash_rust::xxh3::xxh3_128(text.as_bytes()).to_le_bytes())
            .into_uuid()
            .into()
    }

    /// The id.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for SessionId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let legal = |c: char| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-');
        if text.len() <= 128
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.chars().all(legal)
        {
            Ok(Self(text.into()))
        } else {
            Err(Error::Invalid { what: "session id", text: text.into() })
        }
    }
}

impl From<uuid::Uuid> for SessionId {
    fn from(uuid: uuid::Uuid) -> Self {
        Self(uuid.to_string())
    }
}

impl fmt::Display for SessionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// A session in an agent, written `AGENT:ID`.
#[derive(Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SessionRef {
    /// Whose store holds it.
    pub agent: AgentId,
    /// Its id there.
    pub id: SessionId,
}

impl SessionRef {
    /// The short form that entries carry.
    pub fn home(&self) -> Home {
        Home(self.digest() as u32)
    }

    pub(crate) fn digest(&self) -> u64 {
        xxh3_64(self.to_string().as_bytes())
    }
}

impl FromStr for SessionRef {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let (agent, id) =
            text.split_once(':').ok_or_else(|| Error::Invalid { what: "AGENT:ID", text: text.into() })?;
        Ok(Self { agent: agent.parse()?, id: id.parse()? })
    }
}

impl fmt::Display for SessionRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.agent, self.id)
    }
}

/// Tells which session of a conversation an entry first appeared in.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Home(u32);

/// An entry's identity in every copy. Masking and lowering do not change it.
///
/// ```
/// use session_core::{AgentId, EntryId};
/// let id = EntryId::new(AgentId::new("demo"), b"message 1");
/// assert_eq!(id.to_string().parse::<EntryId>().unwrap(), id);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub(crate) u64);

impl EntryId {
    /// The id of the entry that `agent` stores under `key`. Copies keep it, so the hash is part of the format.
    pub fn new(agent: AgentId, key: &[u8]) -> Self {
        Self(xxh3_64_with_seed(key, xxh3_64(&agent.0)))
    }

    /// Another id that depends only on this one and `salt`.
    pub fn derive(self, salt: u64) -> Self {
        Self(xxh3_64_with_seed(&self.0.to_le_bytes(), salt))
    }
}

impl FromStr for EntryId {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        u64::from_str_radix(text, 16)
            .map(Self)
            .map_err(|_| Error::Invalid { what: "entry id", text: text.into() })
    }
}

impl fmt::Display for EntryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

macro_rules! stored_as_text {
    ($($name:ty),*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }

        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    )*};
}

stored_as_text!(AgentId, SessionId, SessionRef, EntryId);
