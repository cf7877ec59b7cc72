//! The model that a new session names.

use std::collections::HashMap;

use serde::Deserialize;
use session_core::kit::*;

use crate::summary::Summary;
use crate::{Grok, store};

const DEFAULT_MODEL: &str = "grok-4.6";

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
