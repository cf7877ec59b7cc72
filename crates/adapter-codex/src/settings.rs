//! The model that Codex is set to use: who serves it, and its context window.

use std::collections::HashMap;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use crate::paths;

/// The window of Codex's default model.
const DEFAULT_WINDOW: usize = 272_000;
/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 14_000;

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Settings {
    pub model_provider: Option<String>,
    model: Option<String>,
    model_context_window: Option<usize>,
    model_auto_compact_token_limit: Option<usize>,
    model_catalog_json: Option<String>,
    projects: HashMap<String, Project>,
}

#[derive(Deserialize)]
struct Project {
    trust_level: Option<String>,
}

#[derive(Deserialize)]
struct Catalog {
    models: Vec<Model>,
}

#[derive(Deserialize)]
struct Model {
    slug: String,
    context_window: Option<usize>,
    max_context_window: Option<usize>,
}

impl Settings {
    pub fn of_user(env: &Env) -> Result<Self> {
        Self::read(&paths::root(env).join("config.toml"))
    }

    fn read(path: &Utf8Path) -> Result<Self> {
        let text = if path.exists() { files::read_text(path, 16 << 20)? } else { String::new() };
        toml::from_str(&text).map_err(|error| {
            Error::unreadable(path, format!("{}; mend it, as Codex will not start", error.message()))
        })
    }

    /// The user's settings under those of the project, from its root down to `workspace`.
    pub fn in_workspace(env: &Env, workspace: &Utf8Path) -> Self {
        let user = Self::of_user(env).unwrap_or_default();
        let depth = workspace.ancestors().position(|folder| folder.join(".git").exists()).unwrap_or(0);
        let folders: Vec<_> = workspace.ancestors().take(depth + 1).collect();
        // Codex asks about a project that it does not know yet, and reads its settings once it is trusted.
        let trust =
            folders.iter().find_map(|folder| user.projects.get(folder.as_str())?.trust_level.as_deref());
        if trust == Some("untrusted") {
            return user;
        }
        let layers =
            folders.iter().rev().filter_map(|folder| Self::read(&folder.join(".codex/config.toml")).ok());
        layers.fold(user, |below, above| Self {
            model: above.model.or(below.model),
            model_context_window: above.model_context_window.or(below.model_context_window),
            model_auto_compact_token_limit: above
                .model_auto_compact_token_limit
                .or(below.model_auto_compact_token_limit),
            ..below
        })
    }

    pub fn profile(&self, env: &Env) -> Profile {
        let window = self.window(env);
        let compacts_at = self.model_auto_compact_token_limit.unwrap_or(window).min(window / 10 * 9);
        Profile { window, reserved: OWN_PROMPT + (window - compacts_at), ..Profile::for_model(None) }
    }

    fn window(&self, env: &Env) -> usize {
        let listed = self.listed_model(env);
        if let Some(declared) = self.model_context_window.filter(|window| *window > 0) {
            return declared.min(listed.and_then(|model| model.max_context_window).unwrap_or(declared));
        }
        let from_table = |name| {
            // The table has OpenAI's models, as Codex is served them, under this name.
            let provider =
                self.model_provider.as_deref().filter(|name| *name != "openai").unwrap_or("openai-codex");
            known_window(Some(provider), name).unwrap_or_else(|| Profile::for_model(Some(name)).window)
        };
        let listed = listed.and_then(|model| model.context_window);
        listed.or_else(|| self.model.as_deref().map(from_table)).unwrap_or(DEFAULT_WINDOW)
    }

    /// The chosen model in the user's own catalog, else in the one that Codex has downloaded.
    fn listed_model(&self, env: &Env) -> Option<Model> {
        let (name, root) = (self.model.as_deref()?, paths::root(env));
        let path = env.expand(self.model_catalog_json.as_deref().unwrap_or("models_cache.json"), &root);
        files::read_settings::<Catalog>(&path)?.models.into_iter().find(|model| model.slug == name)
    }
}
