//! `summary.json`, which makes a folder a session, and the settings that a new one depends on.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use session_core::agent::{IdQuery, Profile, RunKind, Store};
use session_core::read::files;
use session_core::write::Content;
use session_core::write::json::{Members, edit_object};
use session_core::{Env, Error, Result};

use crate::{Grok, store};

pub const SUMMARY: &str = "summary.json";
const DEFAULT_MODEL: &str = "grok-4.6";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Summary {
    pub info: Identity,
    session_summary: Option<String>,
    generated_title: Option<String>,
    updated_at: Option<Timestamp>,
    last_active_at: Option<Timestamp>,
    pub head_branch: Option<String>,
    current_model_id: Option<String>,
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

/// The model that the user would resume on.
pub struct Model {
    pub id: String,
    pub window: usize,
}

impl Model {
    /// Grok swaps an id that it does not know for one of xAI's own, even if the user's model is a local one.
    pub fn chosen(env: &Env) -> Self {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Settings {
            models: Choice,
            model: HashMap<String, Custom>,
        }
        #[derive(Default, Deserialize)]
        struct Choice {
            default: Option<String>,
        }
        #[derive(Deserialize)]
        struct Custom {
            context_window: Option<usize>,
        }
        let text = files::read_text(&store::home(env).join("config.toml"), 4 << 20).unwrap_or_default();
        let settings: Settings = toml::from_str(&text).unwrap_or_default();
        let last_used = || {
            let sessions = Grok.find(env, IdQuery::All).ok()?.into_iter().map(|session| session.path);
            let newest = sessions.max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok())?;
            Summary::beside(&newest)?.current_model_id
        };
        let id = settings.models.default.or_else(last_used).unwrap_or_else(|| DEFAULT_MODEL.into());
        let window = match settings.model.get(&id).map(|custom| custom.context_window) {
            Some(Some(window)) => window,
            None if id.starts_with("grok-4") => 500_000,
            None => Profile::for_model(Some(&id)).window,
            // Grok's own default for a model that the user has defined.
            Some(None) => 200_000,
        };
        Self { id, window }
    }
}
