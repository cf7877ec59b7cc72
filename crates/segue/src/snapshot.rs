//! A transcript that does not come straight from a store, and what was done to it on the way.

use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};

use session_core::marks::{CopyOptions, Origin};
use session_core::{Call, Entry, EntryId, Part, SessionId, Transcript};
use xxhash_rust::xxh3::Xxh3Default;

use crate::follow::first_ancestor;
use crate::{Segue, Session};

/// A session as it stood at some time, such as an export or a web chat.
#[derive(Debug, Clone)]
pub struct Snapshot {
    /// What it held.
    pub transcript: Transcript,
    /// Whether its secrets are masked already.
    pub masked: bool,
    /// The entries that a filter took out. They are left out of this hand-off, and stay in the conversation.
    pub filtered_out: HashSet<EntryId>,
    /// Whether entries were edited, moved or added. It then becomes a conversation of its own.
    pub is_edited: bool,
    /// One of its sessions as the target agent's own records, from another machine. A fork of it may serve.
    pub native: Option<Session>,
}

impl From<Transcript> for Snapshot {
    fn from(transcript: Transcript) -> Self {
        Self { transcript, masked: false, filtered_out: HashSet::new(), is_edited: false, native: None }
    }
}

impl Snapshot {
    /// An export of the first release says only that some entries were masked, and not which.
    pub(crate) fn flag_masks(&mut self) {
        let entries = &mut self.transcript.entries;
        if self.masked && !entries.iter().any(|entry| entry.trace.masked) {
            for entry in entries {
                entry.trace.masked = true;
            }
        }
    }
}

impl Segue {
    /// Finds what a caller has changed in `transcript`, if its session is still in a store.
    pub(crate) fn compare_with_stored(&self, mut transcript: Transcript) -> Snapshot {
        transcript.remove_asides();
        let workspace = transcript.meta.workspace.as_deref();
        let stored =
            self.holders(&transcript.session, workspace).find_map(|session| self.read(&session).ok());
        let Some(stored) = stored else { return transcript.into() };
        let mut as_stored: HashMap<_, _> =
            stored.entries.iter().enumerate().map(|each| (each.1.id, each)).collect();
        let (mut is_edited, mut last_place) = (false, None);
        for entry in &mut transcript.entries {
            let original = as_stored.remove(&entry.id);
            let place = original.map(|(place, _)| place);
            is_edited |=
                place <= last_place || original.is_none_or(|(_, original)| digest(original) != digest(entry));
            last_place = place;
            if let Some((_, original)) = original {
                self.refresh_effects(entry, original);
            }
        }
        Snapshot { filtered_out: as_stored.into_keys().collect(), is_edited, ..transcript.into() }
    }

    /// A call's effects repeat its input and output, and would bring back what an edit took out of those.
    fn refresh_effects(&self, edited: &mut Entry, original: &Entry) {
        let author = self.find_agent(edited.trace.agent.as_str());
        let was_edited =
            |call: &&mut Call| !original.calls().iter().any(|each| call_digest(each) == call_digest(call));
        for call in edited.calls_mut().iter_mut().filter(was_edited) {
            (call.effects, call.extras) = (Vec::new(), None);
            if let Some(author) = author {
                author.agent.tools(&author.env).interpret(call);
            }
        }
    }

    /// Makes an edited transcript a conversation of its own, which the same edit gives again.
    ///
    /// It keeps an origin, so that the `share_with` rules of its source hold for it.
    pub(crate) fn set_apart(&self, transcript: &mut Transcript) {
        let origin = Origin {
            root: first_ancestor(transcript).clone(),
            ..self.origin_from(transcript, CopyOptions::default())
        };
        let restricted_by = transcript.meta.origin.take().map(|own| own.restricted_by).unwrap_or_default();
        let content: String = transcript.entries.iter().map(|entry| format!("{:x}", digest(entry))).collect();
        transcript.session.id = SessionId::derived_from(&format!("{}{content}", transcript.session));
        transcript.meta.origin = Some(Origin { restricted_by, ..origin });
        (transcript.received, transcript.meta.left_out, transcript.meta.rewinds) = Default::default();
        let home = transcript.session.home();
        for entry in &mut transcript.entries {
            entry.trace.home = home;
        }
    }
}

/// Covers all that an agent would show or send.
fn digest(entry: &Entry) -> u64 {
    let mut hash = Xxh3Default::new();
    (entry.is_prompt(), entry.is_sent(), entry.reply().map(|reply| (&reply.text, &reply.reasoning)))
        .hash(&mut hash);
    hash_parts(entry.parts(), &mut hash);
    entry.calls().iter().map(call_digest).collect::<Vec<_>>().hash(&mut hash);
    hash.finish()
}

fn call_digest(call: &Call) -> u64 {
    let mut hash = Xxh3Default::new();
    (&call.name, call.input.as_str(), call.outcome.as_ref().map(|outcome| outcome.failed)).hash(&mut hash);
    hash_parts(call.parts(), &mut hash);
    hash.finish()
}

fn hash_parts(parts: &[Part], hash: &mut Xxh3Default) {
    for part in parts {
        (part.as_text(), part.as_media().map(|media| &media.data)).hash(hash);
    }
}
