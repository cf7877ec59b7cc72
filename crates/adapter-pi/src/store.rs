//! Where Pi keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Deserialize;
use session_core::kit::*;

use crate::settings::{Settings, agent_folder, flattened};
use crate::{FORMAT, Flavor, Omp, Pi, omp, read};

/// A folder of the user's choice. It has no level for projects, and Pi then looks nowhere else.
fn custom_folder(flavor: Flavor, env: &Env, workspace: &Utf8Path) -> Option<Utf8PathBuf> {
    let variable = env.var("PI_CODING_AGENT_SESSION_DIR").map(Into::into);
    variable
        .or_else(|| (flavor == Pi).then(|| Settings::load(env, workspace).session_dir)?)
        .map(|path: String| env.expand(&path, workspace))
}

/// The folder that holds a folder of sessions for each project.
fn usual_folder(flavor: Flavor, env: &Env) -> Utf8PathBuf {
    let folder = if flavor == Omp { omp::settings::data_folder(env) } else { agent_folder(env) };
    folder.join("sessions")
}

/// Where a new session of `workspace` goes.
pub fn new_session(
    flavor: Flavor,
    env: &Env,
    workspace: &Utf8Path,
    id: &SessionId,
    now: Timestamp,
) -> Locator {
    let folder = custom_folder(flavor, env, workspace).unwrap_or_else(|| {
        let own_name = omp::settings::project_folder(env, workspace).filter(|_| flavor == Omp);
        usual_folder(flavor, env).join(own_name.unwrap_or_else(|| format!("--{}--", flattened(workspace))))
    });
    Locator::new(id.clone(), folder.join(format!("{}_{id}.jsonl", now.strftime("%Y-%m-%dT%H-%M-%S-%3fZ"))))
}

impl Store for Flavor {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let mut roots: Vec<_> =
            custom_folder(*self, env, env.cwd()).into_iter().chain([usual_folder(*self, env)]).collect();
        roots.dedup();
        roots
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let wanted =
            |name: &str| name.ends_with(".jsonl") && id_in_name(name).is_none_or(|id| query.matches(id));
        let mut found = Vec::new();
        for root in self.roots(env) {
            found.extend(files::walk(&root, 1, &wanted)?.into_iter().filter_map(|path| {
                match path.file_name().and_then(id_in_name) {
                    Some(id) => Some(Locator::new(id.parse().ok()?, &path)),
                    None => Some(Locator::new(
                        read::session_id(*self, &files::read_text(&path, 8 << 10).ok()?)?,
                        &path,
                    )),
                }
            }));
        }
        found.retain(|session| query.matches(session.id.as_str()));
        if *self == Omp {
            // The files of a sub-agent are in a folder that is named as its session's file is.
            found.retain(|session| {
                session
                    .path
                    .parent()
                    .is_none_or(|folder| !Utf8Path::new(&format!("{folder}.jsonl")).is_file())
            });
        }
        // The two agents obey the same variables, and then share a folder.
        if crate::PI.root_vars.iter().any(|name| env.var(name).is_some()) {
            let owner_of = omp::settings::owners(env);
            found.retain(|session| owner_of(&session.path) == *self);
        }
        Ok(files::one_per_id(found, |session| session.path.metadata().and_then(|file| file.modified()).ok()))
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        if *self == Omp {
            return omp::read::load(env, session);
        }
        let mut transcript = FORMAT.load(session)?;
        transcript.meta.former_workspaces = parents_workspaces(&session.path);
        Ok(transcript)
    }

    /// oh-my-pi overwrites its first line, and keeps large images in other files.
    fn part_reader(&self, _: &Locator) -> Option<PartReader> {
        (*self == Pi).then_some(|_, session, bytes| linked::load_part(&FORMAT, session, bytes))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        if *self == Omp {
            return omp::read::peek(session);
        }
        let mut row = linked::row(FORMAT.agent, session, Pi.parser(), "{\"type\":\"session_info\"")?;
        row.former_workspaces = parents_workspaces(&session.path);
        // Pi has no sub-agents of its own. The extensions that add them give their runs such names.
        let title = Some(row.title.as_str()).filter(|title| !row.first_message.starts_with(title));
        let names = [title, Some(session.id.as_str()), session.path.file_name()];
        if names.into_iter().flatten().any(|name| name.starts_with("subagent-"))
            || session.path.parent().and_then(Utf8Path::file_name) == Some("subagents")
        {
            row.kind = RunKind::Subagent;
        }
        Ok(row)
    }
}

/// The folders of the sessions that this one was forked from, as `pi --fork` can be run anywhere.
fn parents_workspaces(path: &Utf8Path) -> Vec<Utf8PathBuf> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Header {
        cwd: Option<Utf8PathBuf>,
        parent_session: Option<Utf8PathBuf>,
    }
    /// Only a loop is longer.
    const MOST_FORKS: usize = 100;
    let header = |path: &Utf8Path| {
        peek::first(files::open(path).ok()?, |line| serde_json::from_str::<Header>(line).map(Some)).ok()?
    };
    let headers = std::iter::successors(header(path), |fork| header(fork.parent_session.as_ref()?));
    headers.skip(1).take(MOST_FORKS).filter_map(|parent| parent.cwd).collect()
}

/// Pi names a file `<time>_<id>.jsonl`, but opens any name; the header then has the id.
fn id_in_name(name: &str) -> Option<&str> {
    name.strip_suffix(".jsonl")?
        .split_once('_')
        .filter(|(time, _)| time.len() == 24 && time.ends_with('Z'))
        .map(|(_, id)| id)
}
