//! Writing a thread, and telling Codex of it.

mod cells;
mod encoder;
mod records;

use camino::Utf8Path;
use session_core::kit::{self, *};

use self::encoder::Encoder;
use self::records::Header;
use crate::read::events::IN_SCRIPT;
use crate::rollouts::End;
use crate::settings::Settings;
use crate::{Codex, paths, server};

impl Writer for Codex {
    fn profile(&self, env: &Env, workspace: &Utf8Path) -> Profile {
        Profile { reserved_ids: Some(IN_SCRIPT), ..Settings::in_workspace(env, workspace).profile(env) }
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
        let provider = Settings::of_user(env)?.model_provider;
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
