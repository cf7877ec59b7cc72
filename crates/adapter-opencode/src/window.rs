//! The context window of the model that the agent is set to use.

use std::collections::HashMap;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use crate::settings::Model;
use crate::{Flavor, MimoCode};

/// The tokens of each agent's system prompt and tools.
const OPENCODE_PROMPT: usize = 9_000;
const MIMOCODE_PROMPT: usize = 25_000;
/// The most tokens that it asks a model for, and keeps free.
const LONGEST_REPLY: usize = 32_000;

/// A provider in the settings or in the agent's catalog.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Provider {
    models: HashMap<String, Listed>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    limit: Limit,
}

/// In tokens. 0 stands for a limit that is not known.
#[derive(Default, Clone, Copy, Deserialize)]
#[serde(default)]
struct Limit {
    context: usize,
    /// For a model that takes less than its whole window as input.
    input: usize,
    output: usize,
}

impl Flavor {
    /// The window that the user declared, else that in the catalog that the agent has downloaded, else that in
    /// segue's table.
    pub(crate) fn model_profile(self, env: &Env, workspace: &Utf8Path) -> Profile {
        let Some(model) = self.chosen_model(env, workspace) else { return Profile::for_model(None) };
        let usual = Profile::for_model(Some(&model.name));
        let declared = self.configs(env, workspace).find_map(|config| {
            Provider::deserialize(&config["provider"][&model.provider]).ok()?.limit_of(&model)
        });
        let limit = declared
            .or_else(|| self.catalog(env)?.get(&model.provider)?.limit_of(&model))
            .unwrap_or_default();
        let stated = [limit.context, limit.input].into_iter().filter(|tokens| *tokens > 0).min();
        let window =
            stated.or_else(|| known_window(Some(&model.provider), &model.name)).unwrap_or(usual.window);
        let reply = if limit.output > 0 { limit.output.min(LONGEST_REPLY) } else { LONGEST_REPLY };
        let own_prompt = if self == MimoCode { MIMOCODE_PROMPT } else { OPENCODE_PROMPT };
        Profile { window, reserved: own_prompt + reply.min(window / 2), ..usual }
    }

    fn catalog(self, env: &Env) -> Option<HashMap<String, Provider>> {
        let downloaded = || self.folder(env, "cache", env.cache_home()).join("models.json");
        let path = env.path_var(&self.variable("MODELS_PATH")).unwrap_or_else(downloaded);
        serde_json::from_str(&files::read_text(&path, 64 << 20).ok()?).ok()
    }
}

impl Provider {
    fn limit_of(&self, model: &Model) -> Option<Limit> {
        Some(self.models.get(&model.name)?.limit).filter(|limit| limit.context > 0)
    }
}
