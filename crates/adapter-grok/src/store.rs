//! Where Grok keeps its sessions.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

use crate::chat::CHAT;
use crate::summary::{SUMMARY, Summary};
use crate::updates::UPDATES;
use crate::{Grok, ID, peek, read};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("GROK_HOME").unwrap_or_else(|| env.home().join(".grok"))
}

pub fn sessions_folder(env: &Env) -> Utf8PathBuf {
    home(env).join("sessions")
}

/// The plan that makes a session's folder of `files`. The summary comes last, as it makes it a session.
pub fn create<'a>(
    env: &Env,
    workspace: &Utf8Path,
    id: &SessionId,
    files: Vec<(String, Content<'a>)>,
) -> Plan<'a> {
    let escape = |byte: u8| match byte {
        _ if byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) => char::from(byte).to_string(),
        _ => format!("%{byte:02X}"),
    };
    let name: String = workspace.as_str().bytes().map(escape).collect();
    let is_too_long = name.len() > 255;
    let project = sessions_folder(env).join(if is_too_long { short_name(workspace) } else { name });
    let marker = is_too_long.then(|| Step::Replace {
        path: project.join(".cwd"),
        content: Content::bytes(workspace.to_string()),
    });
    let folder = project.join(id.as_str());
    let files = files.into_iter().map(|(name, content)| Step::Create { path: folder.join(name), content });
    Plan {
        session: Locator::new(id.clone(), folder.join(CHAT)),
        steps: marker.into_iter().chain(files).collect(),
    }
}

fn short_name(workspace: &Utf8Path) -> String {
    let slug = workspace.file_name().and_then(text::slug).unwrap_or_else(|| "workspace".into());
    format!("{slug:.40}-{:.16}", blake3::hash(workspace.as_str().as_bytes()).to_hex().as_str())
}

impl Store for Grok {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![sessions_folder(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let projects = files::children(&sessions_folder(env))?;
        let chat_in = |folder: &Utf8Path| folder.join(SUMMARY).is_file().then(|| folder.join(CHAT));
        let found = projects
            .iter()
            .flat_map(|project| files::session_folders(project, query, chat_in).unwrap_or_default());
        Ok(files::one_per_id(found.collect(), |session| Summary::beside(&session.path)?.updated()))
    }

    /// Grok rewrites the summary at every message, and for a new title.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamp = |session: Locator| {
            let summary =
                Stamp::of_file(&Locator::new(session.id.clone(), session.path.with_file_name(SUMMARY)))?;
            let length = Stamp::of_file(&session)?.revision;
            Some((session, Stamp { revision: length << 16 ^ summary.revision, ..summary }))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamp).collect())
    }

    /// Any of the three files stands for its folder.
    fn sniff(&self, _: &Env, path: &Utf8Path, _: &str) -> Option<Locator> {
        path.file_name().filter(|name| [CHAT, UPDATES, SUMMARY].contains(name))?;
        Some(Locator::new(Summary::beside(path)?.info.id.parse().ok()?, path.with_file_name(CHAT)))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        peek::peek(session)
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        let is_in_folder = session.path.file_name() == Some(CHAT);
        let updates = Locator::new(session.id.clone(), session.path.with_file_name(UPDATES));
        let updates =
            (is_in_folder && updates.path.exists()).then(|| Source::open(ID, &updates)).transpose()?;
        read::decode(
            Source::open(ID, session)?,
            updates,
            Summary::beside(&session.path).filter(|_| is_in_folder),
        )
    }
}
