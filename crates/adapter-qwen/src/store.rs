//! Where Qwen Code keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::peek::Glimpse;
use session_core::kit::*;

use crate::read::Head;
use crate::records::{self, Item, Payload};
use crate::{FORMAT, ID, Qwen, config};

/// The folder of what Qwen Code writes as it runs in `workspace`.
pub fn runtime(env: &Env, workspace: &Utf8Path) -> Utf8PathBuf {
    let chosen = || {
        Some(env.expand(config::setting(env, workspace, "/advanced/runtimeOutputDir")?.as_str()?, workspace))
    };
    env.path_var("QWEN_RUNTIME_DIR").or_else(chosen).unwrap_or_else(|| config::home(env))
}

/// Where a new session of `workspace` goes.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    let path = if cfg!(windows) { workspace.as_str().to_lowercase() } else { workspace.to_string() };
    let plain = |unit: u16| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).map_or('-', char::from);
    let key: String = path.encode_utf16().map(plain).collect();
    Locator::new(id.clone(), runtime(env, workspace).join(format!("projects/{key}/chats/{id}.jsonl")))
}

fn is_session_id(name: &str) -> bool {
    (32..=36).contains(&name.len()) && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-')
}

fn is_archived(session: &Locator) -> bool {
    session.path.parent().is_some_and(|folder| folder.ends_with("chats/archive"))
}

impl Store for Qwen {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![runtime(env, env.cwd()).join("projects")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let mut found = Vec::new();
        for project in files::children(&runtime(env, env.cwd()).join("projects"))? {
            let is_wanted = |id: &str| is_session_id(id) && query.matches(id);
            // A project that cannot be listed must not hide the others.
            found.extend(
                files::sessions_in(&project.join("chats"), 1, ".jsonl", is_wanted).unwrap_or_default(),
            );
        }
        Ok(files::one_per_id(found, |session| Stamp::of_file(session).map(|stamp| stamp.modified)))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let mut transcript = FORMAT.load(session)?;
        transcript.meta.is_stranded = is_archived(session);
        Ok(transcript)
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let (path, head) = (&session.path, files::read_text(&session.path, 16 << 10)?);
        let title = |payload: &str| Ok(serde_json::from_str::<Payload>(payload)?.custom_title);
        let title = peek::last_record(&files::open(path)?, "{\"customTitle\":", title).at("read", path)?;
        let row = peek::row(ID, session, title.as_deref(), |line| {
            let Some(linked::Line::Record(record)) = records::parse(line, &mut Report::default())? else {
                return Ok(None);
            };
            let prompt = match &record.item {
                Item::User(message) => message.prompt(),
                Item::Reply(_) => None,
                _ => return Ok(None),
            };
            let prompt = prompt.and_then(|parts| peek::listed_prompt(parts, record.at.mark.as_ref()));
            Ok(Some(Glimpse { time: record.at.time, prompt }))
        })?;
        Ok(Row { workspace: Head(&head).workspace(), ..row.with_origin(Head(&head).origin()) })
    }
}
