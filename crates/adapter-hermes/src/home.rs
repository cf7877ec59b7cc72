//! Hermes' folders: one for each profile, with its own settings and database.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::read::files;
use session_core::read::lenient::Shape;
use session_core::{Env, SessionId};

pub const DATABASE: &str = "state.db";
const DEFAULT_PROFILE: &str = "default";

fn root(env: &Env) -> Utf8PathBuf {
    let on_windows =
        || env.path_var("LOCALAPPDATA").filter(|_| cfg!(windows)).map(|data| data.join("hermes"));
    env.path_var("HERMES_HOME").or_else(on_windows).unwrap_or_else(|| env.home().join(".hermes"))
}

/// The folder of the profile that a bare `hermes` uses.
pub fn active(env: &Env) -> Utf8PathBuf {
    let root = root(env);
    let name = files::read_text(&root.join("active_profile"), 256).unwrap_or_default().trim().to_lowercase();
    // An id is also a safe name for a folder.
    let profile = name.parse::<SessionId>().ok().map(|name| root.join(format!("profiles/{name}")));
    profile.filter(|folder| folder.is_dir()).unwrap_or(root)
}

/// The database of every profile. The default one is named even if it does not exist.
pub fn databases(env: &Env) -> Vec<Utf8PathBuf> {
    let root = root(env);
    let profiles = root.join("profiles").read_dir_utf8().into_iter().flatten().flatten();
    let mut named: Vec<_> =
        profiles.map(|profile| profile.path().join(DATABASE)).filter(|path| path.exists()).collect();
    named.sort();
    [root.join(DATABASE)].into_iter().chain(named).collect()
}

/// The profile that `database` belongs to, unless it is the active one.
pub fn other_profile<'a>(env: &Env, database: &'a Utf8Path) -> Option<&'a str> {
    let (root, folder) = (root(env), database.parent().filter(|folder| *folder != active(env))?);
    if folder == root {
        Some(DEFAULT_PROFILE)
    } else {
        folder.strip_prefix(root.join("profiles")).ok()?.file_name()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Model {
    #[serde(rename = "default")]
    pub name: Option<String>,
    pub context_length: Option<usize>,
}

impl Model {
    /// The model that the active profile has chosen.
    pub fn chosen(env: &Env) -> Self {
        #[derive(Deserialize)]
        struct Settings {
            model: Shape<Model>,
        }
        let text = files::read_text(&active(env).join("config.yaml"), 4 << 20).unwrap_or_default();
        match serde_saphyr::from_str(&text).map(|settings: Settings| settings.model) {
            Ok(Shape::Object(model)) => model,
            Ok(Shape::Text(name)) => Self { name: Some(name), context_length: None },
            _ => Self::default(),
        }
    }
}
