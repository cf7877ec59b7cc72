//! Sessions in JSON files: what `opencode export` prints, and the `storage` folder from before SQLite.

use std::collections::HashMap;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::{Header, Stored, StoredPart};
use crate::Version;

type Fields<'a> = HashMap<String, &'a RawValue>;

/// What every record has.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Keys {
    id: String,
    r#type: String,
    time: Times,
    #[serde(rename = "agentID")]
    agent: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Times {
    created: i64,
    updated: i64,
}

/// `storage/session/<project>/<id>.json`, for each id that is asked for.
pub fn legacy_sessions(data_folders: &[Utf8PathBuf], query: IdQuery<'_>) -> Result<Vec<Locator>> {
    let mut found = Vec::new();
    for folder in data_folders {
        found
            .extend(files::sessions_in(&folder.join("storage/session"), 1, ".json", |id| query.matches(id))?);
    }
    Ok(found)
}

/// A session's own file, the folder of its messages, and the folder of each message's parts.
pub fn legacy_files(session: &Locator) -> Vec<Utf8PathBuf> {
    let Some(storage) = storage_of(&session.path) else { return vec![session.path.clone()] };
    let messages = storage.join("message").join(session.id.as_str());
    // The stem of `...json` would name the whole store.
    let parts = json_files(&messages).into_iter().filter_map(|path| {
        Some(storage.join("part").join(path.file_stem()?.parse::<SessionId>().ok()?.as_str()))
    });
    [session.path.clone(), messages].into_iter().chain(parts).collect()
}

fn storage_of(path: &Utf8Path) -> Option<&Utf8Path> {
    path.ancestors().nth(2).filter(|folder| folder.file_name() == Some("session"))?.parent()
}

fn json_files(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let mut paths = files::walk(folder, 0, &|name| name.ends_with(".json")).unwrap_or_default();
    paths.sort_unstable();
    paths
}

pub(super) fn load<T: Send>(
    session: &Locator,
    convert: impl Fn(&Header, Stored) -> T + Sync,
) -> Result<(Header, Vec<T>)> {
    parse_document(&files::read_document(&session.path)?, &session.path, || legacy_messages(session), convert)
}

/// Reads an export. If `text` is a session's file from before SQLite instead, `legacy_messages` gives its messages.
pub fn parse_document<T: Send>(
    text: &str,
    path: &Utf8Path,
    legacy_messages: impl FnOnce() -> Vec<Stored>,
    convert: impl Fn(&Header, Stored) -> T + Sync,
) -> Result<(Header, Vec<T>)> {
    let damaged = |error| {
        Error::unreadable(
            path,
            format!("{error}; export it again, straight into a file: a pipe cuts it short"),
        )
    };
    let document: Fields = serde_json::from_str(text).map_err(damaged)?;
    let (header, mut messages) = match (document.get("info"), document.get("messages")) {
        (Some(info), Some(messages)) => {
            let messages: Vec<&RawValue> = serde_json::from_str(messages.get()).map_err(damaged)?;
            let header = header(&serde_json::from_str(info.get()).map_err(damaged)?);
            (header, messages.into_iter().filter_map(exported).collect())
        }
        _ => (header(&document), legacy_messages()),
    };
    header.drop_undone_messages(&mut messages);
    if let Some(last) = messages.last_mut() {
        header.drop_undone_parts(last);
    }
    let converted = messages.into_par_iter().map(|message| convert(&header, message)).collect();
    Ok((header, converted))
}

fn header(info: &Fields<'_>) -> Header {
    let field = |name: &str| info.get(name).copied();
    let location: Option<Fields> = parse_raw(field("location"));
    let header = Header {
        version: if location.is_some() { Version::Two } else { Version::One },
        release: parse_raw(field("version")),
        title: parse_raw(field("title")),
        directory: parse_raw(location.as_ref().unwrap_or(info).get("directory").copied()),
        updated: parse_raw::<Times>(field("time")).unwrap_or_default().updated,
        parent: parse_raw(field("parentID")),
        ..Header::default()
    };
    header.with_json(|name| field(name).map(RawValue::get))
}

/// `None` for a message of one of MiMoCode's sub-agents.
fn stored(data: Vec<u8>, parts: Vec<StoredPart>) -> Option<Stored> {
    let keys: Keys = serde_json::from_slice(&data).unwrap_or_default();
    let is_main = keys.agent.is_none_or(|agent| agent == "main");
    is_main.then_some(Stored { id: keys.id, kind: keys.r#type, time: keys.time.created, data, parts })
}

fn exported(message: &RawValue) -> Option<Stored> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Wrapper<'a> {
        #[serde(borrow)]
        info: Option<&'a RawValue>,
        parts: Vec<&'a RawValue>,
    }
    let Wrapper { info, parts } = parse_raw(Some(message)).unwrap_or_default();
    let part = |part: &RawValue| StoredPart {
        id: parse_raw::<Keys>(Some(part)).unwrap_or_default().id,
        data: part.get().into(),
    };
    stored(info.unwrap_or(message).get().into(), parts.into_iter().map(part).collect())
}

fn legacy_messages(session: &Locator) -> Vec<Stored> {
    let Some(storage) = storage_of(&session.path) else { return Vec::new() };
    // A file that cannot be read is a damaged record.
    let record = |path: &Utf8PathBuf| StoredPart {
        id: path.file_stem().unwrap_or_default().into(),
        data: path.is_file().then(|| fs::read(path).ok()).flatten().unwrap_or_default(),
    };
    let message = |path| {
        let StoredPart { id, data } = record(path);
        let parts = json_files(&storage.join("part").join(&id)).iter().map(record).collect();
        Some(Stored { id, ..stored(data, parts)? })
    };
    let paths = json_files(&storage.join("message").join(session.id.as_str()));
    let mut messages: Vec<_> = paths.iter().filter_map(message).collect();
    messages.sort_by_key(|message| message.time);
    messages
}
