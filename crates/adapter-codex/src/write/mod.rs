//! Writing a thread, and telling Codex of it.

mod cells;
mod encoder;
mod records;

use std::collections::HashMap;

use camino::Utf8Path;
use serde::Deserialize;
use session_core::kit::{self, *};

use self::encoder::Encoder;
use self::records::Header;
use crate::read::events::IN_SCRIPT;
use crate::rollouts::End;
use crate::{Codex, paths, server};

const DEFAULT_WINDOW: usize = 272_000;

#[derive(Default, Deserialize)]
#[serde(default)]
struct Settings {
    model: Option<String>,
    model_provider: Option<String>,
    model_context_window: Option<usize>,
    profile: Option<String>,
    profiles: HashMap<String, Settings>,
}

impl Settings {
    /// The active profile's settings over the others.
    fn load(env: &Env) -> Result<Self> {
        let path = paths::root(env).join("config.toml");
        let text = if path.exists() { files::read_text(&path, 16 << 20)? } else { String::new() };
        let mut all: Self = toml::from_str(&text).map_err(|error| {
            Error::unreadable(&path, format!("{}; mend it, as Codex will not start", error.message()))
        })?;
        let chosen = all.profile.as_ref().and_then(|name| all.profiles.remove(name)).unwrap_or_default();
        Ok(Self {
            model: chosen.model.or(all.model),
            model_provider: chosen.model_provider.or(all.model_provider),
            model_context_window: chosen.model_context_window.or(all.model_context_window),
            ..Self::default()
        })
    }
}

impl Writer for Codex {
    fn profile(&self, env: &Env, _: &Utf8Path) -> Profile {
        let settings = Settings::load(env).unwrap_or_default();
        let of_model = settings
            .model
            .as_deref()
            .map_or(DEFAULT_WINDOW, |model| Profile::for_model(Some(model)).window.min(DEFAULT_WINDOW));
        Profile {
            window: settings.model_context_window.unwrap_or(of_model),
            reserved_ids: Some(IN_SCRIPT),
            ..Profile::for_model(None)
        }
    }

    fn new_id(&self, env: &Env, tag: Option<&Tag>) -> SessionId {
        Tag::put_on(tag, env.uuid_v7())
    }

    fn encode<'a>(&self, env: &Env, batch: Batch<'a>) -> Result<Plan<'a>> {
        if let Some(((session, _), end)) = batch.after.zip(batch.cursor::<End>()) {
            return Ok(Plan::file(
                session.clone(),
                Some(end.length),
                Content::new(move |out| Encoder::new(batch).write(out, None)),
            ));
        }
        // Any provider but the user's own makes the resume fail.
        let provider = Settings::load(env)?.model_provider;
        let content = Content::new(move |out| write_new(batch, provider.as_deref(), out));
        Ok(Plan::file(paths::new_session(env, batch.id), None, content).then(register(
            env,
            batch.id,
            batch.title,
        )))
    }
}

pub const ENCODER: kit::Encoder = kit::Encoder {
    profile: || Profile { reserved_ids: Some(IN_SCRIPT), ..Profile::for_model(None) },
    new_id: |seed| seed.uuid_v7(),
    write: |batch, out| write_new(batch, None, out),
};

/// Writes a new thread. `provider` is the one that the user's settings name.
fn write_new(batch: Batch<'_>, provider: Option<&str>, out: Sink<'_>) -> std::io::Result<()> {
    let header = Header {
        id: batch.id,
        session_id: batch.id,
        timestamp: Iso(batch.now),
        cwd: batch.workspace.as_str(),
        originator: "segue",
        cli_version: env!("CARGO_PKG_VERSION"),
        source: "cli",
        model_provider: provider.unwrap_or("openai"),
        history_mode: "paginated",
        multi_agent_version: "v2",
        git: batch.git_branch.map(|branch| [("branch", branch)].into()),
        segue: batch.origin,
        segue_title: batch.title,
    };
    Encoder::new(batch).write(out, Some(header))
}

/// Puts a new thread in Codex's picker, if Codex is installed.
pub fn register<'a>(env: &Env, id: &'a SessionId, name: &'a str) -> Step<'a> {
    let env = env.clone();
    Step::Register(Box::new(move || {
        if env.has_program("codex") { server::name_thread(&env, id, name) } else { Ok(()) }
    }))
}
