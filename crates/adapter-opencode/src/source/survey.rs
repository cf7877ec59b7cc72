//! Questions about the sessions of a database that need none of their content.

use std::collections::HashMap;

use rusqlite::Result;

use super::Database;
use super::database::Tables;
use crate::Version;
use crate::settings::Model;

impl Database {
    pub fn newest_version(&self) -> Result<Version> {
        self.versions()?.pop().ok_or(rusqlite::Error::QueryReturnedNoRows)
    }

    /// The id of each session, or of each that no other started. One may come twice.
    pub fn ids(&self, roots_only: bool) -> Result<Vec<String>> {
        let (mut ids, filter) = (Vec::new(), if roots_only { "WHERE parent_id IS NULL" } else { "" });
        for version in self.versions()? {
            let mut all =
                self.connection.prepare(&format!("SELECT id FROM {} {filter}", version.tables().session))?;
            ids.extend(all.query_map([], |row| row.get(0))?.collect::<Result<Vec<String>>>()?);
        }
        Ok(ids)
    }

    /// For each session, the time of its last write and a number that every write moves.
    pub fn stamps(&self) -> Result<HashMap<String, (i64, u64)>> {
        let events = match self.has_table("event_sequence")? {
            true => "coalesce((SELECT seq FROM event_sequence WHERE aggregate_id = s.id), 0)",
            false => "0",
        };
        let mut stamps = HashMap::<String, (i64, u64)>::new();
        for version in self.versions()? {
            let Tables { session, message, backwards, .. } = version.tables();
            // An import moves neither the session's time nor its events, and a step that streams only these.
            let mut all = self.connection.prepare(&format!(
                "SELECT id, time_updated, {events}, (SELECT max(time_created, time_updated) FROM {message}
                 WHERE session_id = s.id ORDER BY {backwards} LIMIT 1), revert IS NULL FROM {session} s"
            ))?;
            let mut rows = all.query([])?;
            while let Some(row) = rows.next()? {
                let numbers = [1, 2, 3, 4].map(|column| row.get::<_, i64>(column).unwrap_or(0));
                let (time, revision) = stamps.entry(row.get(0)?).or_default();
                *time = numbers[0].max(numbers[2]).max(*time);
                *revision =
                    numbers.iter().fold(*revision, |sum, each| sum.rotate_left(17) ^ each.cast_unsigned());
            }
        }
        Ok(stamps)
    }

    /// Whether MiMoCode made the session from one of Claude Code's, and nothing has been added since.
    pub fn is_mirror(&self, session: &str) -> Result<bool> {
        let query = "SELECT 1 FROM external_import i WHERE session_id = ?1 AND NOT EXISTS
            (SELECT 1 FROM message WHERE session_id = ?1 AND time_created > i.time_imported)";
        Ok(self.has_table("external_import")? && self.connection.prepare_cached(query)?.exists([session])?)
    }

    /// The model of the latest prompt that was typed.
    pub fn last_model(&self) -> Result<Option<Model>> {
        let query = "SELECT data->>'model' FROM (SELECT id FROM session WHERE parent_id IS NULL
            ORDER BY time_updated DESC LIMIT 1) s JOIN message ON session_id = s.id
            WHERE CASE WHEN json_valid(data) THEN data->>'role' = 'user' END ORDER BY time_created DESC LIMIT 1";
        let model: Option<String> = self.connection.query_row(query, [], |row| row.get(0))?;
        Ok(model.and_then(|model| serde_json::from_str(&model).ok()))
    }

    /// The session with the newest command that is still running and names segue. A crash leaves older ones.
    pub fn running_segue(&self) -> Result<Option<String>> {
        let query = "SELECT session_id FROM (SELECT id FROM session ORDER BY time_updated DESC LIMIT 16) s
            CROSS JOIN part ON session_id = s.id WHERE CASE WHEN json_valid(data) THEN
            data->>'$.state.status' = 'running' AND instr(data->>'$.state.input.command', 'segue') END
            ORDER BY time_created DESC LIMIT 1";
        self.connection.prepare(query)?.query_map([], |row| row.get(0))?.next().transpose()
    }

    /// The sessions that this one started.
    pub fn children(&self, session: &str, version: Version) -> Result<Vec<String>> {
        let query = format!("SELECT id FROM {} WHERE parent_id = ?", version.tables().session);
        self.connection.prepare(&query)?.query_map([session], |row| row.get(0))?.collect()
    }
}
