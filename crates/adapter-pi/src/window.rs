//! The context window of the model that Pi is set to use.

use std::collections::HashMap;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::*;

use crate::settings::{Settings, agent_folder};

/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 3_000;
/// Unless it is told otherwise, Pi compacts this many tokens before the window is full.
const RESERVE: usize = 16_384;
/// The window that Pi gives a model that the user has defined without one.
const CUSTOM_WINDOW: usize = 128_000;

type Providers = HashMap<String, Provider>;

/// `models.json`.
#[derive(Default, Deserialize)]
pub struct Declared {
    providers: Providers,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Provider {
    models: Vec<Model>,
    model_overrides: HashMap<String, Model>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Model {
    id: String,
    context_window: Option<usize>,
}

pub fn profile(env: &Env, workspace: &Utf8Path) -> Profile {
    let settings = Settings::load(env, workspace);
    let (provider, model) = (settings.default_provider.as_deref(), settings.default_model.as_deref());
    let usual = Profile::for_model(model);
    let folder = agent_folder(env);
    let declared = files::read_settings(&folder.join("models.json")).unwrap_or_default();
    let window = window(&folder, declared, provider, model).unwrap_or(usual.window);
    let reserve = settings.compaction.and_then(|set| set.reserve_tokens).unwrap_or(RESERVE);
    Profile { window, reserved: OWN_PROMPT + reserve.min(window / 2), ..usual }
}

/// The window that the user declared, else that in the catalog that Pi has downloaded, else that in segue's table.
pub fn window(
    folder: &Utf8Path,
    declared: Declared,
    provider: Option<&str>,
    model: Option<&str>,
) -> Option<usize> {
    // Where the settings leave the choice to Pi, the smallest of the possible windows is the safe one.
    let smallest_in = |providers: Providers| {
        let chosen = providers.iter().filter(|(name, _)| provider.is_none_or(|chosen| chosen == *name));
        chosen.filter_map(|(_, provider)| provider.smallest_window(model)).min()
    };
    smallest_in(declared.providers).or_else(|| {
        let name = model?;
        let downloaded = files::read_settings(&folder.join("models-store.json"));
        downloaded.and_then(smallest_in).or_else(|| known_window(provider, name))
    })
}

impl Provider {
    /// The window of `model`; with none named, the smallest of its models'.
    fn smallest_window(&self, model: Option<&str>) -> Option<usize> {
        let overridden = |id: &str| self.model_overrides.get(id)?.context_window;
        let defined = self.models.iter().filter(|each| model.is_none_or(|id| id == each.id));
        let windows =
            defined.map(|each| overridden(&each.id).or(each.context_window).unwrap_or(CUSTOM_WINDOW));
        windows.min().or_else(|| overridden(model?))
    }
}
