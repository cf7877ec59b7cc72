//! `summary.json`, which makes a folder a session.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use session_core::kit::*;

pub const SUMMARY: &str = "summary.json";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub info: Identity,
    session_summary: Option<String>,
    generated_title: Option<String>,
    updated_at: Option<Timestamp>,
    last_active_at: Option<Timestamp>,
    pub head_branch: Option<String>,
    pub current_model_id: Option<String>,
    session_kind: Option<String>,
    hidden: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Identity {
    pub id: String,
    pub cwd: Option<Utf8PathBuf>,
}

impl Summary {
    /// The summary beside one of a session's files.
    pub fn beside(file: &Utf8Path) -> Option<Self> {
        files::read_settings(&file.with_file_name(SUMMARY))
    }

    pub fn title(&self) -> Option<String> {
        [&self.generated_title, &self.session_summary]
            .into_iter()
            .flatten()
            .find(|it| !it.trim().is_empty())
            .cloned()
    }

    pub fn updated(&self) -> Option<Timestamp> {
        self.last_active_at.or(self.updated_at)
    }

    pub fn kind(&self) -> RunKind {
        let kind = self.session_kind.as_deref().unwrap_or_default();
        match self.hidden {
            Some(true) => RunKind::Subagent,
            None if kind.starts_with("subagent") => RunKind::Subagent,
            _ if kind == "headless" => RunKind::Headless,
            _ => RunKind::Interactive,
        }
    }
}

/// The summary beside `file`, with `edit` applied.
pub fn edited(file: &Utf8Path, edit: impl FnOnce(&mut Members)) -> Result<Content<'static>> {
    let path = file.with_file_name(SUMMARY);
    let json = edit_object(files::read_text(&path, 16 << 20)?.as_bytes(), edit);
    json.map(Content::bytes)
        .ok_or_else(|| Error::unreadable(&path, "it is not a JSON object; restore it from a backup"))
}

/// A manual title is one that Grok does not generate again.
pub fn set_title(summary: &mut Members, title: &str) {
    summary.set("session_summary", title);
    summary.set("generated_title", title);
    summary.set("title_is_manual", true);
}

pub fn set_time(summary: &mut Members, now: Timestamp) {
    summary.set("updated_at", now);
    summary.set("last_active_at", now);
}
