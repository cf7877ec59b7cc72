//! Pi's own folder, and the settings in it.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Settings {
    pub session_dir: Option<String>,
    pub default_provider: Option<String>,
    pub default_model: Option<String>,
    pub compaction: Option<Compaction>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Compaction {
    pub reserve_tokens: Option<usize>,
}

impl Settings {
    /// The project's settings over the user's.
    pub fn load(env: &Env, workspace: &Utf8Path) -> Self {
        let [project, user]: [Self; 2] = [workspace.join(".pi"), agent_folder(env)]
            .map(|folder| files::read_settings(&folder.join("settings.json")).unwrap_or_default());
        Self {
            session_dir: project.session_dir.or(user.session_dir),
            compaction: project.compaction.filter(|set| set.reserve_tokens.is_some()).or(user.compaction),
            default_provider: project.default_provider.or(user.default_provider),
            default_model: project.default_model.or(user.default_model),
        }
    }
}

pub fn agent_folder(env: &Env) -> Utf8PathBuf {
    env.path_var("PI_CODING_AGENT_DIR").unwrap_or_else(|| env.home().join(".pi/agent"))
}

/// A path as it is in the name of a project's folder.
pub fn flattened(path: &Utf8Path) -> String {
    path.as_str().trim_start_matches(['/', '\\']).replace(['/', '\\', ':'], "-")
}
