//! The names of session files, and the ids in them.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use session_core::kit::*;

use crate::project;

/// Where a new session goes in a project's folder.
///
/// Gemini needs only the id's start, at the name's end. The id's end, its tag, lets a listing find copies.
pub fn new_session(folder: &Utf8Path, id: &SessionId, now: Timestamp) -> Locator {
    let (text, time) = (id.as_str(), now.strftime("%Y-%m-%dT%H-%M"));
    let (start, end) = (&text[..text.len().min(8)], &text[text.len().saturating_sub(12)..]);
    Locator::new(id.clone(), folder.join(format!("chats/session-{time}-{end}-{start}.jsonl")))
}

fn is_session(name: &str) -> bool {
    name.starts_with("session-")
        && (name.ends_with(".jsonl") || name.ends_with(".json"))
        && !name.contains(".unreadable-")
        && !name.contains(".tmp-")
}

/// The other files in the session's folder that have its id.
pub fn twins_of(session: &Locator) -> Vec<Utf8PathBuf> {
    let folder = session.path.parent().filter(|folder| folder.ends_with("chats"));
    let (Some(folder), Some(start)) = (folder, id_start(&session.path)) else { return Vec::new() };
    let mut paths =
        files::walk(folder, 0, &|name| name.contains(start) && is_session(name)).unwrap_or_default();
    let id = |path: &Utf8Path| id_of(path, &files::read_text(path, 1024).ok()?);
    paths.retain(|path| *path != session.path && id(path).as_ref() == Some(&session.id));
    paths
}

/// Every file whose session's id matches. One session may have several.
pub fn files_of(env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
    let folders = project::folders(env)?;
    let in_folder =
        |folder: &Utf8PathBuf| files::walk(&folder.join("chats"), 0, &is_session).unwrap_or_default();
    let mut paths: Vec<_> = folders.iter().flat_map(in_folder).collect();
    match query {
        IdQuery::All => {}
        IdQuery::Prefix(prefix) => {
            let start = IdQuery::Prefix(prefix.get(..8).unwrap_or(prefix));
            paths.retain(|path| id_start(path).is_none_or(|found| start.matches(found)));
        }
        IdQuery::Tagged(tag) => {
            // A second file that Gemini makes for a copy has no tag in its name.
            let tagged =
                paths.iter().filter(|path| path.file_name().is_some_and(|name| name.contains(tag.as_str())));
            let starts: HashSet<String> = tagged.filter_map(|path| id_start(path)).map(Into::into).collect();
            paths.retain(|path| id_start(path).is_some_and(|start| starts.contains(start)));
        }
    }
    let locate =
        |path: Utf8PathBuf| Some(Locator::new(id_of(&path, &files::read_text(&path, 1024).ok()?)?, path));
    Ok(paths.into_iter().filter_map(locate).filter(|session| query.matches(session.id.as_str())).collect())
}

pub fn recognise(path: &Utf8Path, head: &str) -> Option<SessionId> {
    let opens_with_id = head.trim_start().strip_prefix('{')?.trim_start().starts_with("\"sessionId\"");
    let is_gemini = head.contains("\"projectHash\"") || head.contains("\"type\":\"gemini\"");
    let has_header = opens_with_id || string_after(head, "\"projectHash\"").is_some_and(project::is_hash);
    id_in(head).or_else(|| id_start(path)?.parse().ok()).filter(|_| has_header && is_gemini)
}

/// The first eight characters of the id, if the file's name has them.
fn id_start(path: &Utf8Path) -> Option<&str> {
    let start = path.file_stem()?.rsplit('-').next()?;
    (start.len() == 8 && start.bytes().all(|byte| byte.is_ascii_hexdigit())).then_some(start)
}

/// The id in the header. If that is damaged, the one that a resume logged, or what the name has of it.
fn id_of(path: &Utf8Path, head: &str) -> Option<SessionId> {
    let logged = || {
        peek::last_record(&files::open(path).ok()?, "{\"$set\":{\"sessionId\"", |line| Ok(id_in(line)))
            .ok()?
    };
    id_in(head).or_else(logged).or_else(|| id_in_name(path))
}

/// The id's first eight characters, and for a copy also its last twelve, by which its conversation finds it.
fn id_in_name(path: &Utf8Path) -> Option<SessionId> {
    let (start, end) = (id_start(path)?, path.file_stem()?.rsplit('-').nth(1).filter(|end| end.len() == 12));
    end.map_or(start.into(), |end| format!("{start}-{end}")).parse().ok()
}

fn id_in(json: &str) -> Option<SessionId> {
    string_after(json, "\"sessionId\"")?.parse().ok()
}

/// The plain string value of the first `key` in JSON that may be cut short.
fn string_after<'a>(json: &'a str, key: &str) -> Option<&'a str> {
    let value = json.split_once(key)?.1.trim_start().strip_prefix(':')?.trim_start().strip_prefix('"')?;
    Some(value.split_once('"')?.0)
}
