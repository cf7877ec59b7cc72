//! The `sessions` table. A compression may end one row and go on in a child: such a chain is one session.

use std::collections::HashSet;

use rusqlite::{Connection, OptionalExtension, Result};
use session_core::kit::*;

#[derive(Clone)]
pub struct Header {
    pub id: String,
    /// The session that this one goes on from after a compression.
    pub continues: Option<String>,
    /// The session that delegated to this one.
    pub delegate_of: Option<String>,
    pub kind: RunKind,
    pub title: Option<String>,
    pub cwd: Option<String>,
    pub git_branch: Option<String>,
    pub model: Option<String>,
    pub is_archived: bool,
}

/// The columns that a table has. Hermes adds new ones as it starts, so an old file lacks some.
pub struct Columns(pub Vec<String>);

impl Columns {
    pub fn of(db: &Connection, table: &str) -> Result<Self> {
        let mut names = db.prepare_cached("SELECT name FROM pragma_table_info(?)")?;
        names.query_map([table], |row| row.get(0))?.collect::<Result<_>>().map(Self)
    }

    /// The column, or an expression in its place.
    pub fn or<'a>(&self, column: &'a str, fallback: &'a str) -> &'a str {
        if self.0.iter().any(|name| name == column) { column } else { fallback }
    }
}

/// The rows that pass `filter`, oldest first.
pub fn select(db: &Connection, filter: &str, parameters: impl rusqlite::Params) -> Result<Vec<Header>> {
    let columns = Columns::of(db, "sessions")?;
    if columns.0.is_empty() {
        return Ok(Vec::new());
    }
    let [config, title, cwd, branch, model, archived, reason] =
        ["model_config", "title", "cwd", "git_branch", "model", "archived", "end_reason"]
            .map(|column| columns.or(column, "NULL"));
    let query = format!(
        "SELECT id, source, parent_session_id, {config}, {title}, {cwd}, {branch}, {model}, {archived} IS 1,
            (SELECT {reason} IS 'compression' FROM sessions parent WHERE parent.id = child.parent_session_id) IS 1
         FROM sessions child WHERE {filter} ORDER BY started_at, id"
    );
    let header = |row: &rusqlite::Row| {
        let text = |index| row.get(index).ok().filter(|text: &String| !text.is_empty());
        let (source, parent, config) = (text(1).unwrap_or_default(), text(2), text(3).unwrap_or_default());
        let is_delegate = config.contains("\"_delegate_from\"") || source == "subagent";
        let stands_alone = is_delegate || config.contains("\"_branched_from\"") || source == "tool";
        let follows_compression: bool = row.get(9)?;
        Ok(Header {
            id: row.get(0)?,
            continues: parent.clone().filter(|_| follows_compression && !stands_alone),
            delegate_of: parent.filter(|_| is_delegate),
            kind: match source.as_str() {
                _ if is_delegate => RunKind::Subagent,
                "tool" | "cron" => RunKind::Headless,
                _ => RunKind::Interactive,
            },
            title: text(4),
            cwd: text(5),
            git_branch: text(6),
            model: text(7),
            is_archived: row.get(8)?,
        })
    };
    db.prepare_cached(&query)?.query_map(parameters, header)?.collect()
}

pub fn children(db: &Connection, id: &str) -> Result<Vec<Header>> {
    select(db, "parent_session_id = ?", [id])
}

/// The rows of one session, from the first to the one that a resume uses. Never empty.
pub struct Chain(Vec<Header>);

impl Chain {
    /// The chain that `id` is a link of.
    pub fn through(db: &Connection, id: &str) -> Result<Option<Self>> {
        let (mut links, mut seen, mut next) = (Vec::new(), HashSet::new(), Some(id.to_owned()));
        while let Some(id) = next.take().filter(|id| seen.insert(id.clone())) {
            links.extend(select(db, "id = ?", [id])?.pop().inspect(|link| next.clone_from(&link.continues)));
        }
        links.reverse();
        while let Some(last) = links.last() {
            let child = children(db, &last.id)?.into_iter().rfind(|child| child.continues.is_some());
            let Some(child) = child.filter(|child| seen.insert(child.id.clone())) else { break };
            links.push(child);
        }
        Ok((!links.is_empty()).then_some(Self(links)))
    }

    pub fn links(&self) -> &[Header] {
        &self.0
    }

    pub fn root(&self) -> &Header {
        &self.0[0]
    }

    pub fn tip(&self) -> &Header {
        &self.0[self.0.len() - 1]
    }

    /// A field of the newest link that has it.
    pub fn latest(&self, field: impl Fn(&Header) -> &Option<String>) -> Option<String> {
        self.0.iter().rev().find_map(|link| field(link).clone())
    }
}

/// `title`, cut to Hermes' limit, and numbered if a session other than `id` has it: titles are unique.
pub fn free_title(db: &Connection, title: &str, id: &str) -> Result<String> {
    const MOST_CHARS: usize = 100;
    let mut owner = db.prepare("SELECT id FROM sessions WHERE title = ?")?;
    let mut number = 1;
    loop {
        let suffix = if number == 1 { String::new() } else { format!(" #{number}") };
        let title = title.chars().take(MOST_CHARS - suffix.len()).collect::<String>() + &suffix;
        if owner.query_row([&title], |row| row.get(0)).optional()?.is_none_or(|owner: String| owner == id) {
            return Ok(title);
        }
        number += 1;
    }
}
