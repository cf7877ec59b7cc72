//! The tasks that Cline's editor extension stored before it shared the command line's sessions. They are only read.

mod markup;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::tags::first_between;
use crate::{ID, paths};

const CONVERSATION: &str = "api_conversation_history.json";
const EDITORS: [&str; 5] = ["Code", "Code - Insiders", "VSCodium", "Cursor", "Windsurf"];

/// Every folder that may hold tasks.
pub fn folders(env: &Env) -> Vec<Utf8PathBuf> {
    let applications = match env.path_var("APPDATA") {
        Some(folder) if cfg!(windows) => folder,
        _ if cfg!(target_os = "macos") => env.home().join("Library/Application Support"),
        _ => env.config_home(),
    };
    let editors =
        EDITORS.iter().map(|name| applications.join(name)).chain([env.home().join(".vscode-server/data")]);
    let storage = editors.map(|editor| editor.join("User/globalStorage/saoudrizwan.claude-dev"));
    storage.chain([paths::data(env)]).map(|folder| folder.join("tasks")).collect()
}

pub fn tasks(env: &Env) -> Result<Vec<Locator>> {
    let mut found = Vec::new();
    for folder in folders(env) {
        found.extend(files::walk(&folder, 1, &|name| name == CONVERSATION)?.into_iter().filter_map(locate));
    }
    Ok(found)
}

pub fn locate(path: Utf8PathBuf) -> Option<Locator> {
    let id = path.parent()?.file_name()?.parse().ok()?;
    Some(Locator::new(id, path)).filter(is_task)
}

pub fn is_task(session: &Locator) -> bool {
    session.path.file_name() == Some(CONVERSATION)
}

/// A task's entry in `state/taskHistory.json`.
#[derive(Default, Clone, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Listed {
    id: String,
    ts: Time,
    cwd_on_task_initialization: Option<Utf8PathBuf>,
    /// The first and the last of the messages that no longer fit the model's window.
    conversation_history_deleted_range: Option<(usize, usize)>,
}

/// One file lists all of an editor's tasks, so it is parsed once and not for each of them.
fn listed(session: &Locator) -> Option<Listed> {
    type Parsed = (Stamp, HashMap<String, Listed>);
    static LISTS: Mutex<Option<HashMap<Utf8PathBuf, Parsed>>> = Mutex::new(None);
    let path = session.path.ancestors().nth(3)?.join("state/taskHistory.json");
    let stamp = Stamp::of_file(&Locator::new(session.id.clone(), &path))?;
    let mut lists = LISTS.lock().unwrap_or_else(PoisonError::into_inner);
    let lists = lists.get_or_insert_default();
    if lists.get(&path).is_none_or(|(known, _)| *known != stamp) {
        let tasks: Vec<Listed> = serde_json::from_str(&files::read_document(&path).ok()?).unwrap_or_default();
        lists.insert(path.clone(), (stamp, tasks.into_iter().map(|task| (task.id.clone(), task)).collect()));
    }
    lists.get(&path)?.1.get(session.id.as_str()).cloned()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    role: String,
    ts: Time,
    content: Pieces,
}

pub fn load(session: &Locator) -> Result<Transcript> {
    use std::io::Read;
    let (source, task) = (Source::open(ID, session)?, listed(session).unwrap_or_default());
    let mut history = source.history();
    // The file is a bare list. Inside an object, it gets the reader that survives a damaged message.
    let list = files::document_in(source.bytes, source.name)?;
    let wrapped = b"{\"messages\":".chain(list.as_bytes()).chain(&b"}"[..]);
    let (_, messages): (Members, Vec<Option<Message>>) =
        document::read(wrapped, source.name, &mut history.report)?;
    let mut reader = Reader { history, open_call: None, task: session.id.as_str() };
    for (index, message) in messages.into_iter().enumerate() {
        if let Some(message) = message {
            reader.add(message, index, task.ts);
        }
        if task.conversation_history_deleted_range.is_some_and(|(_, last)| last == index) {
            reader.truncate(index);
        }
    }
    reader.history.report.written_by("Cline's editor extension");
    let workspace = task.cwd_on_task_initialization.or_else(|| workspace_in(&list));
    Ok(reader.history.into_transcript(Meta { workspace, is_stranded: true, ..Meta::default() }))
}

/// The folder that the first `<environment_details>` names.
fn workspace_in(json: &str) -> Option<Utf8PathBuf> {
    let escaped = first_between(json, "# Current Working Directory (", ") Files")?;
    let folder: String = serde_json::from_str(&format!("\"{escaped}\"")).ok()?;
    Some(Utf8Path::new(&folder).into())
}

struct Reader<'a> {
    history: History,
    task: &'a str,
    /// The last reply's call, if it was made in markup. Its result is the next message's text.
    open_call: Option<String>,
}

impl Reader<'_> {
    /// Takes all so far out of the model's view. The extension goes on sending the first prompt.
    fn truncate(&mut self, index: usize) {
        let parts = self.history.entries().first().map(|first| first.parts().to_vec()).unwrap_or_default();
        let at = At::key(format!("{}_{index}_recalled", self.task)).with(None, index as u64, None);
        self.history.hide_all();
        self.history.note(at, Note { kind: NoteKind::Recalled, parts });
    }

    fn add(&mut self, message: Message, index: usize, last_used: Time) {
        let key = format!("{}_{index}", self.task);
        let at = At::key(&key).with(message.ts.0.or(last_used.0), index as u64, None);
        let report = &mut self.history.report;
        match message.role.as_str() {
            "assistant" => {
                let mut reply = message.content.into_reply(markup::call, report);
                self.open_call = markup::extract_call(&mut reply, &format!("call_{key}"));
                self.history.reply(at, reply);
            }
            "user" => {
                let message = message.content.into_user_message(report);
                markup::separate(message, self.open_call.take()).add_to(&mut self.history, at, |_| {});
            }
            unknown => report.note(Loss::UnknownRecord, format!("message from {unknown}")),
        }
    }
}
