//! The sessions of Vibe 2: a folder with `meta.json`, and Chat Completions messages in `messages.jsonl`.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::tools::TOOLS;
use crate::{ID, messages};

pub const LOG: &str = "messages.jsonl";

#[derive(Deserialize)]
pub struct Info {
    pub session_id: SessionId,
    title: Option<String>,
    #[serde(default)]
    end_time: Option<String>,
    environment: Option<Environment>,
}

#[derive(Deserialize)]
struct Environment {
    working_directory: Option<Utf8PathBuf>,
}

/// What Vibe adds to a message.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Extras {
    message_id: Option<String>,
    injected: Flag,
    context_boundary: Shape,
    content: Shape,
}

impl Info {
    /// The file beside the log at `path`.
    pub fn beside(path: &Utf8Path) -> Option<Self> {
        serde_json::from_str(&files::read_document(&path.with_file_name("meta.json")).ok()?).ok()
    }
}

pub fn read(session: &Locator) -> Result<Transcript> {
    let (source, info) = (Source::open(ID, session)?, Info::beside(&session.path));
    let (mut history, mut report) = (source.history(), Report::default());
    // Messages have no times of their own.
    let time = info.as_ref().and_then(|info| info.end_time.as_ref()?.parse().ok());
    let parse = |line: &str, _: &mut Report| {
        Ok(Some((serde_json::from_str::<chat::Message>(line)?, serde_json::from_str::<Extras>(line)?)))
    };
    jsonl::read_each(source.bytes, source.name, &mut report, parse, |position, (message, extras)| {
        let key = extras.message_id.unwrap_or_else(|| format!("{} {}", session.id, history.entries().len()));
        let (at, text) = (At::key(key).with(time, position, None), extras.content.text().unwrap_or_default());
        if extras.context_boundary.text().is_some() {
            history.compact(usize::MAX, Vec::new(), at, Note::new(NoteKind::Summary, text));
        } else if extras.injected.0 {
            history.note(
                at,
                messages::shell_command(&text).unwrap_or_else(|| Note::new(NoteKind::Context, text)),
            );
        } else {
            message.add_to(&mut history, at, &TOOLS);
        }
    })?;
    history.report.merge(report);
    let (title, environment) = info.map(|info| (info.title, info.environment)).unwrap_or_default();
    let workspace = environment.and_then(|environment| environment.working_directory);
    // Vibe 3 resumes such a session only as a new one, without its title and its tools' cards.
    Ok(history.into_transcript(Meta { title, workspace, is_stranded: true, ..Meta::default() }))
}
