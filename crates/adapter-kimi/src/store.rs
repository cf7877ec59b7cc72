//! Finding and reading sessions.

use camino::Utf8PathBuf;
use serde::Deserialize;
use session_core::kit::peek::Glimpse;
use session_core::kit::*;

use crate::paths::{LOG, folder_of, home, state_file};
use crate::records::{self, Record};
use crate::{ID, Kimi, read};

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct State {
    cwd: Option<Utf8PathBuf>,
    /// The folder, in earlier releases.
    work_dir: Option<Utf8PathBuf>,
    title: Option<String>,
    archived: Option<bool>,
}

impl State {
    fn of(session: &Locator) -> Self {
        let text = files::read_document(&state_file(session)).unwrap_or_default();
        serde_json::from_str(&text).unwrap_or_default()
    }
}

impl Store for Kimi {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("sessions")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let projects = files::children(&home(env).join("sessions"))?;
        let folders = projects.iter().flat_map(|project| files::children(project).unwrap_or_default());
        // Every id starts with `session_`, which people need not type.
        let is_wanted = |id: &&str| {
            query.matches(id) || id.strip_prefix("session_").is_some_and(|rest| query.matches(rest))
        };
        let locate = |folder: Utf8PathBuf| {
            Some(Locator::new(folder.file_name().filter(is_wanted)?.parse().ok()?, folder.join(LOG)))
        };
        let found = folders.filter_map(locate).filter(|session| session.path.symlink_metadata().is_ok());
        Ok(files::one_per_id(found.collect(), |session| Stamp::of_file(session).map(|stamp| stamp.modified)))
    }

    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped = |session: Locator| {
            Stamp::of_files(&session, [state_file(&session)]).map(|stamp| (session, stamp))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let mut transcript = read::session(Source::open(ID, session)?, folder_of(&session.path))?;
        let (meta, state) = (&mut transcript.meta, State::of(session));
        meta.title = state.title.or(meta.title.take());
        meta.workspace = state.cwd.or(state.work_dir).or(meta.workspace.take());
        meta.is_stranded = state.archived == Some(true);
        Ok(transcript)
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        let parse = |line: &str| records::parse(line, &mut Report::default());
        let opening = peek::line_at(&files::open(&session.path)?, 0, parse).at("read", &session.path)?;
        let origin = match opening.map(|line| line.record) {
            Some(Record::Opening { head, .. }) => head.map(|head| head.origin),
            _ => None,
        };
        let state = State::of(session);
        let row = peek::row(ID, session, state.title.as_deref(), |line| {
            let Some(line) = parse(line)? else { return Ok(None) };
            let prompt = match &line.record {
                Record::User(message) => message.prompt(),
                Record::Reply(_) | Record::StepStart => None,
                _ => return Ok(None),
            };
            let prompt = prompt.and_then(|parts| peek::listed_prompt(parts, line.mark.as_ref()));
            Ok(Some(Glimpse { time: line.time, prompt }))
        })?;
        Ok(Row { workspace: state.cwd.or(state.work_dir), ..row.with_origin(origin) })
    }
}
