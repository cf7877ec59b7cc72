//! Reading one session's rows. Columns come and go between releases, so rows are read by name.

use std::ops::ControlFlow;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rayon::prelude::*;
use rusqlite::{OptionalExtension, Result, Row};
use session_core::kit::*;

use super::{Database, Header, Stored, StoredPart};
use crate::Version;

/// Messages to a task.
const CHUNK: usize = 128;

/// A version's tables.
pub(super) struct Tables {
    pub session: &'static str,
    pub message: &'static str,
    forwards: &'static str,
    pub backwards: &'static str,
    parts: &'static str,
}

impl Version {
    pub(super) fn tables(self) -> Tables {
        match self {
            Self::One => Tables {
                session: "session",
                message: "message",
                forwards: "time_created, id",
                backwards: "time_created DESC, id DESC",
                parts: "SELECT id, data FROM part WHERE message_id = ? ORDER BY id",
            },
            Self::Two => Tables {
                session: "session_v2",
                message: "session_message",
                forwards: "seq",
                backwards: "seq DESC",
                parts: "SELECT message_id, data FROM session_part WHERE message_id = ? ORDER BY ordinal",
            },
        }
    }
}

fn text<'a>(row: &'a Row<'_>, column: &str) -> Option<&'a str> {
    row.get_ref(column).ok()?.as_str().ok()
}

/// A column as bytes, as what it holds need not be UTF-8.
fn bytes(row: &Row<'_>, column: &str) -> Vec<u8> {
    row.get_ref(column).ok().and_then(|value| value.as_bytes().ok()).unwrap_or_default().to_vec()
}

pub(super) fn load<T: Send>(
    session: &Locator,
    convert: impl Fn(&Header, Stored) -> T + Sync,
) -> session_core::Result<(Header, Vec<T>)> {
    let (header, mut messages) = Database::with_session(session, |database, header| {
        database.all_messages(session.id.as_str(), header.version)
    })?;
    header.drop_undone_messages(&mut messages);
    let chunk = |messages: &[Stored]| {
        Database::with(&session.path, |database| {
            let one = |message| Ok(convert(&header, database.with_parts(&header, message)?));
            messages.iter().map(one).collect::<Result<Vec<_>>>()
        })
    };
    let chunks: Vec<_> = if messages.len() <= CHUNK {
        vec![chunk(&messages)?]
    } else {
        messages.par_chunks(CHUNK).map(chunk).collect::<session_core::Result<_>>()?
    };
    Ok((header, chunks.into_iter().flatten().collect()))
}

impl Database {
    /// Runs `query` with the session's header. A session that is gone is an error.
    pub fn with_session<T>(
        session: &Locator,
        query: impl Fn(&Self, &Header) -> Result<T>,
    ) -> session_core::Result<(Header, T)> {
        let found = Self::with(&session.path, |database| {
            let header = database.header(session.id.as_str())?;
            header.map(|header| query(database, &header).map(|result| (header, result))).transpose()
        })?;
        let cause = || format!("it has no session {}; list the sessions again", session.id);
        found.ok_or_else(|| Error::unreadable(&session.path, cause()))
    }

    pub(super) fn versions(&self) -> Result<Vec<Version>> {
        let present = |version: Version| Ok(self.has_table(version.tables().session)?.then_some(version));
        [Version::One, Version::Two].into_iter().map(present).filter_map(Result::transpose).collect()
    }

    /// Version 2 copies the old sessions once. If version 1 has gone on with one since, that is the newer.
    fn header(&self, id: &str) -> Result<Option<Header>> {
        let mut found = Vec::new();
        for version in self.versions()? {
            let query = format!("SELECT * FROM {} WHERE id = ?", version.tables().session);
            let header = |row: &Row<'_>| {
                let header = Header {
                    version,
                    release: text(row, "version").map(Into::into),
                    title: Some(String::from_utf8_lossy(&bytes(row, "title")).into()),
                    directory: text(row, "directory").filter(|path| !path.is_empty()).map(Into::into),
                    updated: row.get("time_updated").unwrap_or(0),
                    parent: text(row, "parent_id").map(Into::into),
                    ..Header::default()
                };
                Ok(header.with_json(|column| text(row, column)))
            };
            found.extend(self.connection.prepare_cached(&query)?.query_row([id], header).optional()?);
        }
        Ok(found.into_iter().max_by_key(|header| header.updated))
    }

    fn all_messages(&self, session: &str, version: Version) -> Result<Vec<Stored>> {
        let mut messages = Vec::new();
        self.messages(session, version, false, |message| {
            messages.push(message);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(messages)
    }

    /// What `convert` makes of each message that the session had before version 2 took it over.
    pub fn before_version_2<T>(
        &self,
        session: &str,
        convert: impl Fn(&Header, Stored) -> T,
    ) -> Result<Vec<T>> {
        let header = Header::default();
        let messages =
            if self.has_table("message")? { self.all_messages(session, header.version)? } else { Vec::new() };
        messages.iter().map(|message| Ok(convert(&header, self.with_parts(&header, message)?))).collect()
    }

    /// Visits a session's messages, without their parts.
    fn messages(
        &self,
        session: &str,
        version: Version,
        from_end: bool,
        mut visit: impl FnMut(Stored) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let Tables { message, forwards, backwards, .. } = version.tables();
        let order = if from_end { backwards } else { forwards };
        let query = format!("SELECT * FROM {message} WHERE session_id = ? ORDER BY {order}");
        let mut statement = self.connection.prepare_cached(&query)?;
        let mut rows = statement.query([session])?;
        while let Some(row) = rows.next()? {
            // MiMoCode keeps a sub-agent's messages in the session of its parent.
            if text(row, "agent_id").is_some_and(|agent| agent != "main") {
                continue;
            }
            let (kind, time) =
                (text(row, "type").unwrap_or_default().into(), row.get("time_created").unwrap_or(0));
            if visit(Stored { id: row.get("id")?, kind, time, data: bytes(row, "data"), parts: Vec::new() })?
                .is_break()
            {
                break;
            }
        }
        Ok(())
    }

    fn with_parts(&self, header: &Header, message: &Stored) -> Result<Stored> {
        let Stored { id, kind, time, data, .. } = message;
        let mut whole =
            Stored { id: id.clone(), kind: kind.clone(), time: *time, data: data.clone(), parts: Vec::new() };
        if header.version == Version::One || self.has_table("session_part")? {
            let mut statement = self.connection.prepare_cached(header.version.tables().parts)?;
            let parts = statement
                .query_map([id], |row| Ok(StoredPart { id: row.get(0)?, data: bytes(row, "data") }))?;
            whole.parts = parts.collect::<Result<_>>()?;
        }
        if header.version == Version::Two {
            let parts = whole.parts.iter_mut().map(|part| &mut part.data);
            parts.chain([&mut whole.data]).try_for_each(|data| self.inline_media(data))?;
        }
        header.drop_undone_parts(&mut whole);
        Ok(whole)
    }

    /// Puts a `data:` URL in place of each `media:<hash>`.
    fn inline_media(&self, json: &mut Vec<u8>) -> Result<()> {
        const KEY: &str = r#""uri":""#;
        const REFERENCE: &str = r#""uri":"media:"#;
        let Some(text) = str::from_utf8(json).ok().filter(|text| text.contains(REFERENCE)) else {
            return Ok(());
        };
        let mut pieces = text.split(REFERENCE);
        let mut inlined = pieces.next().unwrap_or_default().to_owned();
        for piece in pieces {
            let (hash, rest) = piece.split_at(piece.find('"').unwrap_or(0));
            let url = |row: &Row<'_>| {
                let mime = self::text(row, "mime").unwrap_or_default().replace(['"', '\\'], "");
                Ok(format!("data:{mime};base64,{}", STANDARD.encode(bytes(row, "data"))))
            };
            let mut blob = self.connection.prepare_cached("SELECT mime, data FROM blob WHERE hash = ?")?;
            let url = blob.query_row([hash], url).optional()?.unwrap_or_else(|| format!("media:{hash}"));
            inlined.extend([KEY, &url, rest]);
        }
        *json = inlined.into_bytes();
        Ok(())
    }

    /// The first thing that `find` makes of a user's message, from either end, and the time at that end.
    pub fn find_in_prompts<T>(
        &self,
        session: &str,
        header: &Header,
        from_end: bool,
        mut find: impl FnMut(Stored) -> Option<T>,
    ) -> Result<(Option<T>, Option<i64>)> {
        let exists = format!("SELECT 1 FROM {} WHERE id = ?", header.version.tables().message);
        let mut undo = header.undo.as_ref();
        if let Some(first) = undo
            && !self.connection.prepare_cached(&exists)?.exists([&first.message])?
        {
            undo = None;
        }
        let (mut found, mut time, mut is_undone) = (None, None, from_end && undo.is_some());
        self.messages(session, header.version, from_end, |message| {
            time = time.or(Some(message.time));
            let cut = undo.filter(|undo| undo.message == message.id);
            let is_kept = cut.map_or(!is_undone, |undo| undo.part.is_some());
            is_undone ^= cut.is_some();
            let is_users = match header.version {
                Version::One => str::from_utf8(&message.data).is_ok_and(|data| data.contains("\"user\"")),
                Version::Two => message.kind == "user",
            };
            if is_kept && is_users {
                found = find(self.with_parts(header, &message)?);
            }
            let is_over = found.is_some() || is_undone && !from_end;
            Ok(if is_over { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        })?;
        Ok((found, time))
    }
}
