//! One saved state of a session.
//!
//! The file `CURRENT` names a generation, whose manifest names three documents. Two of those have a list each, which
//! is stored apart, in chunks. Every file is named by its SHA-256 in the one before it.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use session_core::kit::*;
use sha2::{Digest, Sha256};

use crate::canonical;

pub const FORMAT: &str = "mistral.vibe.unified-session-store/v1";
/// The manifest's keys for the documents, in the order of [`Generation::documents`].
const DOCUMENTS: [&str; 3] = ["checkpoint", "projection_state", "runtime_state"];

/// One of the two lists. Its number is that of its document.
#[derive(Debug, Clone, Copy)]
pub enum List {
    /// What the model gets.
    Messages,
    /// What the screen shows.
    Screen,
}

impl List {
    fn pointer(self) -> &'static str {
        ["/context/messages", "/snapshot/history/entries"][self as usize]
    }
}

#[derive(Debug, Clone)]
pub struct Generation {
    pub folder: Utf8PathBuf,
    /// Whether it was read from the store. Otherwise a plan is about to create it.
    pub is_stored: bool,
    current: Value,
    manifest: Value,
    documents: [Value; 3],
    /// The chunks that are still to be written, by name.
    new_chunks: Vec<(String, Vec<u8>)>,
}

fn document(path: &Utf8Path) -> Result<Value> {
    let parsed = serde_json::from_str(&files::read_document(path)?).ok().filter(Value::is_object);
    parsed.ok_or_else(|| Error::unreadable(path, "it is not a JSON object; restore it from a backup"))
}

/// The file that a document names within `folder`. A name that would lead out of it is refused.
fn named(folder: &Utf8Path, name: &Value) -> Result<Utf8PathBuf> {
    let is_plain = |name: &&str| name.split('/').all(|part| part.parse::<SessionId>().is_ok());
    let name = name.as_str().filter(is_plain);
    Ok(folder.join(
        name.ok_or_else(|| Error::unreadable(folder, "a file's name is damaged; restore it from a backup"))?,
    ))
}

fn hash(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

/// A file's content: `bytes`, then the newline that no hash covers.
fn line<'a>(bytes: Vec<u8>) -> Content<'a> {
    Content::new(move |out| out.write_all(&bytes).and_then(|()| out.write_all(b"\n")))
}

impl Generation {
    /// Reads the generation that the file `CURRENT` at `path` names.
    pub fn read(path: &Utf8Path) -> Result<Self> {
        let (folder, current) = (path.parent().unwrap_or(path), document(path)?);
        if current["store_format"] != FORMAT || !current["layout"].is_null() {
            return Err(Error::unreadable(
                path,
                "a newer Mistral Vibe wrote it, in another layout; update segue",
            ));
        }
        let inner = named(&folder.join("generations"), &current["generation"])?;
        let manifest = document(&inner.join("manifest.json"))?;
        let [checkpoint, projection, runtime] =
            DOCUMENTS.map(|key| document(&named(&inner, &manifest[key]["path"])?));
        let documents = [checkpoint?, projection?, runtime?];
        Ok(Self {
            folder: folder.into(),
            is_stored: true,
            current,
            manifest,
            documents,
            new_chunks: Vec::new(),
        })
    }

    /// A session with empty lists. It names no model, so Vibe uses the person's default.
    pub fn new(session: &Locator, cwd: &Utf8Path, title: &str, now: Timestamp) -> Self {
        let (id, millis) = (&session.id, now.as_millisecond());
        let current = json!({"store_format": FORMAT, "store_format_minor": 10, "session_id": id, "snapshot_sequence": 0});
        let manifest = json!({
            "manifest_version": 1, "session_id": id, "snapshot_sequence": 0, "execution_state": "quiescent",
            "interop_export": null, "checkpoint": {"checkpoint_version": 1, "path": "checkpoint.json"},
            "projection_state": {"path": "projection-state.json"}, "runtime_state": {"path": "runtime-state.json"},
            "recovery_journal_segment": {"first_sequence": 1, "path": "journal/0000000000000001.jsonl"},
        });
        let checkpoint = json!({
            "checkpoint_version": 1, "compaction_count": 0, "notifications": [], "turn": {"type": "idle"},
            "context": {"messages": []},
        });
        let listing = json!({"id": id, "createdAt": millis, "updatedAt": millis, "status": {"type": "idle"}, "title": title, "preview": title});
        let projection = json!({
            "projection_state_version": 1, "session_id": id, "snapshot_sequence": 0, "watermark": 0,
            "snapshot": {"format": "harness.public-session-state/v1", "history": {"entries": []}, "session": listing},
        });
        let runtime = json!({
            "runtime_state_version": 3, "session_id": id, "snapshot_sequence": 0, "actions": [], "callbacks": [],
            "children": [], "command_receipts": [], "processes": [], "provider_operations": [],
            "submitted_process_notifications": [], "plugin_lock": {"lock_version": 1, "plugins": []},
            "identity": {"kind": "root", "depth": 0, "session_id": id, "root_session_id": id},
            "session_metadata": {"cwd": cwd, "root_session_id": id},
        });
        let (folder, documents) =
            (session.path.parent().unwrap_or(&session.path).into(), [checkpoint, projection, runtime]);
        Self { folder, is_stored: false, current, manifest, documents, new_chunks: Vec::new() }
    }

    /// What Vibe lists the session by: its title, times and status.
    pub fn listing(&self) -> &Value {
        &self.documents[1]["snapshot"]["session"]
    }

    pub fn set_listing(&mut self, key: &str, value: Value) {
        if let Some(listing) =
            self.documents[1].pointer_mut("/snapshot/session").and_then(Value::as_object_mut)
        {
            listing.insert(key.into(), value);
        }
    }

    /// How the last turn that Vibe itself ran has gone.
    pub fn latest_turn(&self) -> &Value {
        &self.documents[1]["snapshot"]["latestTurn"]
    }

    pub fn runtime(&self) -> &Value {
        &self.documents[2]
    }

    /// The file of what has happened since. It is empty between turns.
    pub fn journal(&self) -> Result<Utf8PathBuf> {
        named(&self.folder, &self.manifest["recovery_journal_segment"]["path"])
    }

    /// Whether this is the session's whole and latest state, and so another generation can follow it.
    pub fn is_settled(&self) -> bool {
        let is_empty = |journal: Utf8PathBuf| journal.metadata().is_ok_and(|file| file.len() == 0);
        self.manifest["execution_state"] == "quiescent"
            && self.journal().is_ok_and(is_empty)
            && document(&self.folder.join("CURRENT")).is_ok_and(|current| current == self.current)
    }

    /// Gives each item of a list to `visit`, with the file that it is in.
    pub fn for_each(&self, list: List, mut visit: impl FnMut(&RawValue, &Utf8Path)) -> Result<()> {
        let mut visit_all = |json: &str, path: &Utf8Path| {
            let items: Vec<&RawValue> = serde_json::from_str(json)
                .map_err(|error| Error::unreadable(path, format!("{error}; restore it from a backup")))?;
            items.into_iter().for_each(|item| visit(item, path));
            Ok::<_, Error>(())
        };
        for name in self.manifest[DOCUMENTS[list as usize]]["chunks"].as_array().into_iter().flatten() {
            let path = named(&self.folder.join("chunks"), name)?.with_extension("json");
            let packed = path.with_extension("json.gz");
            let text = match packed.metadata() {
                Ok(file) => {
                    let decoder = flate2::read::GzDecoder::new(files::open(&packed)?);
                    files::document_in(Bounded::expanding(decoder, file.len()), &packed)?
                }
                Err(_) => files::read_document(&path)?,
            };
            visit_all(&text, &path)?;
        }
        let inline = self.documents[list as usize].pointer(list.pointer());
        inline.map_or(Ok(()), |items| visit_all(&items.to_string(), &self.folder))
    }

    /// Adds to a list. `items` is a canonical JSON array.
    pub fn extend(&mut self, list: List, items: Vec<u8>) {
        // A list is either all in its document or all in chunks.
        let inline = self.documents[list as usize]
            .pointer_mut(list.pointer())
            .map(|inline| std::mem::replace(inline, json!([])));
        for chunk in inline.iter().map(canonical::bytes).chain([items]).filter(|chunk| chunk != b"[]") {
            let (name, names) = (hash(&chunk), &mut self.manifest[DOCUMENTS[list as usize]]["chunks"]);
            *names = names.as_array().into_iter().flatten().cloned().chain([name.as_str().into()]).collect();
            self.new_chunks.push((name, chunk));
        }
    }

    /// Makes this the next generation, and returns the steps that store it. The last step replaces `CURRENT`.
    pub fn publish<'a>(&mut self, now: Timestamp) -> Result<Vec<Step<'a>>> {
        let previous = self.current["generation"].as_str().and_then(|number| number.parse::<u64>().ok());
        // A generation that was cut short may have left its folder.
        let names = (previous.map_or(0, |number| number.saturating_add(1))..=u64::MAX)
            .map(|number| format!("{number:016}"));
        let name = names
            .into_iter()
            .find(|name| !self.folder.join("generations").join(name).exists())
            .unwrap_or_default();
        let inner = self.folder.join("generations").join(&name);

        let mut steps = Vec::new();
        for (name, chunk) in std::mem::take(&mut self.new_chunks) {
            let path = self.folder.join(format!("chunks/{name}.json"));
            if !path.exists() {
                steps.push(Step::Create { path, content: line(chunk) });
            }
        }
        for (key, document) in DOCUMENTS.into_iter().zip(&self.documents) {
            let bytes = canonical::bytes(document);
            self.manifest[key]["sha256"] = hash(&bytes).into();
            steps.push(Step::Create {
                path: named(&inner, &self.manifest[key]["path"])?,
                content: line(bytes),
            });
        }
        (self.manifest["generation"], self.manifest["created_at"]) = (json!(name), json!(Iso(now)));
        let manifest = canonical::bytes(&self.manifest);
        (self.current["generation"], self.current["manifest_sha256"]) = (json!(name), json!(hash(&manifest)));
        steps.push(Step::Create { path: inner.join("manifest.json"), content: line(manifest) });

        let (path, content) = (self.folder.join("CURRENT"), line(canonical::bytes(&self.current)));
        if previous.is_none() {
            steps.push(Step::Create { path: self.journal()?, content: Content::bytes("") });
            steps.push(Step::Create { path, content });
        } else {
            steps.push(Step::Replace { path, content });
        }
        Ok(steps)
    }
}
