//! Hermes' folders: one for each profile, with its own settings and database.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::SignedDuration;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use session_core::kit::*;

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

/// What makes `hermes` work on `database`.
pub fn profile_arguments<'a>(env: &Env, database: &'a Utf8Path) -> Vec<&'a str> {
    other_profile(env, database).map(|name| vec!["--profile", name]).unwrap_or_default()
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
        match settings(env).map(|settings: Settings| settings.model) {
            Some(Shape::Object(model)) => model,
            Some(Shape::Text(name)) => Self { name: Some(name), context_length: None },
            _ => Self::default(),
        }
    }
}

fn settings<T: DeserializeOwned>(env: &Env) -> Option<T> {
    serde_saphyr::from_str(&files::read_text(&active(env).join("config.yaml"), 4 << 20).ok()?).ok()
}

/// Hermes deletes the sessions that ended long ago. Its older versions do so only if told to.
pub fn retention(env: &Env) -> Option<Retention> {
    const FIRST_SCHEMA_THAT_PRUNES: i64 = 33;
    #[derive(Deserialize)]
    struct Settings {
        sessions: Sessions,
    }
    #[derive(Default, Deserialize)]
    struct Sessions {
        auto_prune: Option<bool>,
        retention_days: Option<u32>,
    }
    let sessions = settings(env).map(|settings: Settings| settings.sessions).unwrap_or_default();
    let prunes_by_default = || {
        let version = |db: &rusqlite::Connection| {
            db.query_row("SELECT max(version) FROM schema_version", [], |row| row.get::<_, i64>(0))
        };
        sqlite::read(&active(env).join(DATABASE), version).is_ok_and(|it| it >= FIRST_SCHEMA_THAT_PRUNES)
    };
    sessions.auto_prune.unwrap_or_else(prunes_by_default).then(|| Retention {
        period: SignedDuration::from_hours(24 * i64::from(sessions.retention_days.unwrap_or(90))),
        counts_from_write: false,
        setting: "sessions.retention_days",
    })
}
