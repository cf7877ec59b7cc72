//! Where the harness keeps its set-up, and which model it is set to use.

use serde_json::Value;
use session_core::kit::config::*;
use session_core::kit::{Env, Profile, files};

use crate::paths::home;

/// The harness's settings: a list of changes to the plugins that it loads.
const PATCH: &str = "cordis.patch.yml";
/// The window of DeepSeek's own models.
const WINDOW: usize = 1_000_000;
/// The tokens of its system prompt and tools, and those that it asks such a model to keep for a reply.
const RESERVED: usize = 10_000 + 256_000;

pub fn profile(env: &Env) -> Profile {
    let chosen = ["profiles/web", ""].into_iter().find_map(|folder| {
        let text = files::read_text(&home(env).join(folder).join(PATCH), 1 << 20).ok()?;
        let rows: Vec<Value> = serde_saphyr::from_str(&text).ok()?;
        Some(rows.into_iter().rfind(|row| row["id"] == "agent-default-model")?["config"].take())
    });
    let profile = match chosen.filter(|chosen| chosen["provider"] != "deepseek-official") {
        Some(other) => Profile::for_model(other["model"].as_str()),
        None => Profile { window: WINDOW, reserved: RESERVED, ..Profile::for_model(None) },
    };
    // The harness would send stored reasoning without a signature.
    Profile { shows_reasoning: false, ..profile }
}

pub fn config(env: &Env) -> Config {
    let (root, project) = (home(env), env.cwd());
    let skills = vec![Place::user(root.join("skills")), Place::project(project.join(".dsh/skills"))];
    Config {
        skills: [skills, Place::shared_skills(env)].concat(),
        instructions: vec![
            Place::user(root.join("AGENTS.md")),
            Place::project(project.join("AGENTS.md")),
            Place::project(project.join("CLAUDE.md")).only_read(),
        ],
        not_carried: vec![Place::user(root.join(PATCH))],
        ..Config::default()
    }
}
