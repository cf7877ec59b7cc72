//! Where a compaction happened, and which records it kept.

use serde::Deserialize;
use session_core::kit::*;

#[derive(Default)]
pub struct Boundary {
    /// The leaf before the compaction.
    pub previous: Option<Key>,
    /// The record that the kept ones follow.
    pub anchor: Option<Key>,
    pub kept: Vec<Key>,
    /// The first and last kept records, in files that do not list them.
    pub segment: Option<(Key, Key)>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct CompactMetadata {
    preserved_messages: Preserved,
    preserved_segment: Preserved,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Preserved {
    anchor_uuid: Option<String>,
    uuids: Vec<String>,
    head_uuid: Option<String>,
    tail_uuid: Option<String>,
}

impl CompactMetadata {
    pub fn into_boundary(self, previous: Option<Key>) -> Boundary {
        let (listed, segment) = (self.preserved_messages, self.preserved_segment);
        let key = |uuid: Option<String>| uuid.as_deref().map(Key::of);
        Boundary {
            previous,
            anchor: key(listed.anchor_uuid.or(segment.anchor_uuid)),
            kept: listed.uuids.iter().map(|uuid| Key::of(uuid)).collect(),
            segment: key(segment.head_uuid).zip(key(segment.tail_uuid)),
        }
    }
}
