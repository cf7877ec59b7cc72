//! Where Kimi Code keeps its sessions.

use base64::Engine;
use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::peek::Glimpse;
use session_core::kit::*;
use sha2::{Digest, Sha256};

use crate::records::{self, Record};
use crate::{ID, Kimi, read};

/// The main agent's log, within a session's folder.
const LOG: &str = "agents/main/wire.jsonl";
/// The folders with a session's images, within its own.
pub const MEDIA: [&str; 2] = ["media", "agents/main/blobs"];

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("KIMI_CODE_HOME").unwrap_or_else(|| env.home().join(".kimi-code"))
}

/// Where a new session of `workspace` goes. Under any other name of the project's folder Kimi Code does not find it.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    let path = if cfg!(windows) { workspace.as_str().replace('\\', "/") } else { workspace.to_string() };
    let name = workspace.file_name().unwrap_or_default().to_lowercase();
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").trim_matches('-').chars().take(40).collect();
    let slug =
        Some(slug.trim_matches('-')).filter(|slug| !matches!(*slug, "" | "." | "..")).unwrap_or("workspace");
    let hash = format!("{:x}", Sha256::digest(path));
    Locator::new(id.clone(), home(env).join(format!("sessions/wd_{slug}_{}/{id}/{LOG}", &hash[..12])))
}

/// The folder of the session whose log is at `path`; `None` if the log was copied out of it.
pub fn folder_of(path: &Utf8Path) -> Option<&Utf8Path> {
    path.ancestors().nth(3).filter(|_| path.ends_with(LOG))
}

pub fn state_file(session: &Locator) -> Utf8PathBuf {
    folder_of(&session.path).unwrap_or(&session.path).join("state.json")
}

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

/// If `part` names a file in the session's folder, puts that file in its place.
pub fn load_media(part: &mut Part, folder: Option<&Utf8Path>, report: &mut Report) {
    let Some(url) = part.as_attachment_url() else { return };
    let [media, blobs] = MEDIA;
    let (name, mime, place) = match (url.strip_prefix("kimi-file://"), url.strip_prefix("blobref:")) {
        (Some(id), _) => (id.split('?').next().unwrap_or(id), None, media),
        (_, Some(rest)) => {
            rest.split_once(';').map_or((rest, None, blobs), |(mime, hash)| (hash, Some(mime), blobs))
        }
        _ => return,
    };
    let load = || {
        let path = files::children(&folder?.join(place))
            .ok()?
            .into_iter()
            .find(|file| file.file_stem() == Some(name))?;
        let by_name = format!("image/{}", path.extension().unwrap_or("png").replace("jpg", "jpeg"));
        let mut bytes = Vec::new();
        let mut file =
            Bounded::new(files::open(&path).ok()?, jsonl::MOST_LINE_BYTES as u64, "it is over 128 MB");
        std::io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        Some(Part::media(mime.unwrap_or(&by_name), base64::engine::general_purpose::STANDARD.encode(bytes)))
    };
    match load() {
        Some(file) => *part = file,
        None => report.add(Loss::MediaDropped, 1),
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
