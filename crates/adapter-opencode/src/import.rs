//! Writing through the agent's own import: its schema changes often, and its database holds credentials.

use std::io;

use camino::Utf8Path;
use serde::Serialize;
use session_core::kit::*;

use crate::message::End;
use crate::{Flavor, Version, ids, kilo, v1, v2};

impl Writer for Flavor {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        self.abilities(self.model_profile(env, workspace))
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        ids::session(*self, IdSeed::new(env, tag))
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        let (flavor, version, env) = (*self, self.installed_version(env), env.clone());
        let is_too_late = |end: &End| end.last_time >= batch.now.as_millisecond();
        let session = match batch.after {
            // What is added must come after the last message, and nothing may lie in the future.
            Some((session, _)) if version == Version::Two || batch.cursor().is_some_and(is_too_late) => {
                return Err(Error::Changed { path: session.path.clone() });
            }
            Some((session, _)) => session.clone(),
            None => Locator::new(batch.id.clone(), self.database(&env)),
        };
        let document = Content::new(move |out| match version {
            Version::One => v1::write(flavor, batch, &flavor.model_to_resume_on(&env, batch.workspace), out),
            Version::Two => v2::write(batch, out),
        });
        Ok(self.import(version, session, batch.workspace, batch.after.is_none(), document))
    }
}

impl Flavor {
    /// Adds what the agent can take, whatever its model.
    pub(crate) fn abilities(self, of_model: Profile) -> Profile {
        // Reasoning that is drawn is also sent, to some providers as if it had been said.
        let profile = Profile { takes_pdf: true, shows_reasoning: false, ..of_model };
        if self == Flavor::Kilo { kilo::profile(profile) } else { profile }
    }

    /// The agent files a session under the project of the folder in which it runs.
    pub(crate) fn import<'a>(
        self,
        version: Version,
        session: Locator,
        workspace: &Utf8Path,
        is_new: bool,
        document: Content<'a>,
    ) -> Plan<'a> {
        let arguments: &[&str] = match version {
            Version::One => &["import"],
            Version::Two => &["session", "import", "--standalone"],
        };
        let command = Command { cwd: Some(workspace.into()), ..self.command(&session.path, arguments) };
        let undo = is_new.then(|| self.deletion(version, &session));
        Plan { session, steps: vec![Step::Import { document, command, success: "Imported session:", undo }] }
    }

    pub(crate) fn deletion(self, version: Version, session: &Locator) -> Command {
        let mut command = self.command(&session.path, &["session", "delete", session.id.as_str()]);
        command.argv.extend((version == Version::Two).then(|| "--standalone".into()));
        command
    }
}

/// Writes `{info, messages}`. `message` makes the one of that index.
pub fn write_document<M: Serialize>(
    out: Sink<'_>,
    info: &serde_json::Value,
    count: usize,
    message: impl Fn(usize) -> M + Sync,
) -> io::Result<()> {
    write_with_list(out, &serde_json::json!({"info": info}), "messages", count, |index| [message(index)])
}

/// A message to write.
#[derive(Debug, Clone, Copy)]
pub enum Slot {
    /// Holds the origin and the receipts.
    Head,
    /// Nothing: in version 1 a user message for a reply to answer, in version 2 the end of a turn.
    Blank,
    Entry(usize),
    /// Where version 1 cuts the history.
    Marker,
    /// A compaction's summary, and the entry that it holds.
    Summary(Option<usize>),
    Notice,
}

/// If a compaction goes before this entry: whether the entry can be its summary.
pub fn compaction_at(batch: &Batch<'_>, index: usize) -> Option<bool> {
    let (entries, entry) = (batch.entries, &batch.entries[index]);
    (entry.is_sent() && !entries[index.checked_sub(1)?].is_sent()).then(|| {
        matches!(entry.note_kind(), Some(NoteKind::Summary | NoteKind::Digest))
            && matches!(entry.parts(), [Part::Text(_)])
            && entries.get(index + 1).is_none_or(|next| next.reply().is_none())
    })
}

/// Messages with their times, which order them.
pub struct Timeline {
    pub slots: Vec<Slot>,
    pub times: Vec<i64>,
}

impl Timeline {
    /// Each time is its entry's, moved as little as it takes to lie after the one before and not after now.
    pub fn new(batch: &Batch<'_>, slots: Vec<Slot>) -> Self {
        let now = batch.now.as_millisecond();
        let earliest = batch.cursor::<End>().map_or(1, |end| end.last_time.max(0).saturating_add(1));
        let mut times: Vec<_> = (slots.iter().rev())
            .scan(now, |wanted, slot| {
                if let Slot::Entry(index) | Slot::Summary(Some(index)) = slot {
                    *wanted = batch.time_of(&batch.entries[*index]).as_millisecond();
                }
                Some(*wanted)
            })
            .collect();
        times.reverse();
        times.iter_mut().fold(earliest, |least, time| {
            *time = least.max(*time);
            *time + 1
        });
        // Where there are too few milliseconds, the ids break the ties.
        times.iter_mut().rfold(now, |most, time| {
            *time = most.min(*time).max(earliest);
            *time - 1
        });
        Self { slots, times }
    }
}

/// Always zero: a count over the window would force a compaction.
#[derive(Default, Serialize)]
pub struct Tokens {
    input: u8,
    output: u8,
    reasoning: u8,
    cache: Cache,
}

#[derive(Default, Serialize)]
struct Cache {
    read: u8,
    write: u8,
}

/// The label under a reply: its model, else its agent.
pub fn author(reply: Option<&Entry>) -> &str {
    let model = reply.and_then(|entry| entry.reply()?.model.as_deref());
    model.or(reply.map(|entry| entry.trace.agent.as_str())).unwrap_or("segue")
}

pub fn finish(reply: Option<&Entry>) -> &'static str {
    if reply.is_none_or(|entry| entry.calls().is_empty()) { "stop" } else { "tool-calls" }
}

pub fn file_name(media: &Media) -> &'static str {
    if media.is_image() { "image" } else { "document.pdf" }
}
