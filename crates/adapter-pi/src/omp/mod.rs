//! oh-my-pi, a fork of Pi. This module holds what it has and Pi has not.

mod settings;
mod title;
mod tools;

use session_core::kit::*;

pub(crate) use self::settings::{data_folder, default_model, owners, profile, project_folder};
pub(crate) use self::title::{is_title_slot, retitle, title_in, title_slot};
pub(crate) use self::tools::{call, unified};
use crate::switching::{self, SWITCHING};
use crate::{Omp, current_session, read, write};

/// The oh-my-pi coding agent.
pub static OMP: Agent = Agent {
    root_vars: &["PI_CODING_AGENT_DIR", "PI_CODING_AGENT_SESSION_DIR", "PI_CONFIG_DIR", "OMP_PROFILE"],
    tools: &tools::TOOLS,
    format: Some(&FORMAT),
    writer: Some(&Omp),
    editor: Some(&Omp),
    launcher: Some(
        Launcher::new(Resume::ById("--resume"), &["--auto-approve"])
            .with_first_prompt(FirstPrompt::AfterDashes),
    ),
    current: Some(Current { marker: "OMPCODE", find: Some(current_session) }),
    switching: Some(Switching {
        headless: Headless {
            arguments: |_, session| switching::arguments("--resume", session),
            ..SWITCHING.headless
        },
        ..SWITCHING
    }),
    config: Some(settings::config),
    ..Agent::new(FORMAT.agent, "oh-my-pi", "omp", &Omp)
};

const FORMAT: Format = Format {
    agent: AgentId::new("omp"),
    recognise: |_, head| read::recognise(Omp, head),
    decode: |source| decode(source, None),
    encoder: Some(Encoder {
        profile: || Profile { shows_reasoning: false, ..Profile::for_model(None) },
        ..Encoder::new(|batch, out| write::write(Omp, None, batch, out))
    }),
};

/// The types of records that never reach its model. The first two are Pi's, and it ignores them.
pub(crate) const BOOKKEEPING: [&str; 9] = [
    "context_edit",
    "session_info",
    "title_change",
    "session_init",
    "mode_change",
    "model_usage",
    "credential_pin",
    "ttsr_injection",
    "service_tier_change",
];

/// `env` says where the large images are. A bare stream has none.
fn decode(mut source: Source<'_>, env: Option<&Env>) -> Result<Transcript> {
    let title = title_in(&source.head()?);
    let mut transcript = read::decode(Omp, source)?;
    transcript.meta.title = title.filter(|title| !title.is_empty());
    transcript.entries.iter_mut().flat_map(Entry::calls_mut).for_each(tools::finish);
    files::load_images(&mut transcript, "blob:sha256:", |hash| {
        Some(data_folder(env?).join("blobs").join(hash))
    });
    Ok(transcript)
}

pub(crate) fn load(env: &Env, session: &Locator) -> Result<Transcript> {
    decode(Source::open(FORMAT.agent, session)?, Some(env))
}

pub(crate) fn peek(session: &Locator) -> Result<Row> {
    let mut row = linked::row(FORMAT.agent, session, Omp.parser(), None)?;
    if let Some(title) =
        title_in(&files::read_text(&session.path, 8 << 10)?).filter(|title| !title.is_empty())
    {
        row.title = text::one_line(&title, Row::TITLE_CHARS);
    }
    Ok(row)
}
