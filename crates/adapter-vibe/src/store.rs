//! Where Vibe keeps its sessions. A session's path is that of its file `CURRENT`.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;

use crate::config::{Settings, home};
use crate::{Vibe, generation, legacy, read};

pub fn root(env: &Env) -> Utf8PathBuf {
    let chosen = Settings::load(env, env.home()).session_logging.save_dir.filter(|folder| !folder.is_empty());
    chosen.map_or_else(|| home(env).join("logs/session"), |folder| env.expand(&folder, env.cwd()))
}

pub fn locate(root: &Utf8Path, id: &SessionId) -> Locator {
    Locator::new(id.clone(), root.join("unified").join(id.as_str()).join("CURRENT"))
}

pub fn is_legacy(session: &Locator) -> bool {
    session.path.ends_with(legacy::LOG)
}

impl Store for Vibe {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![root(env)]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let root = root(env);
        let folders = files::children(&root.join("unified"))?;
        let ids = folders
            .iter()
            .filter_map(|folder| folder.file_name().filter(|id| query.matches(id))?.parse().ok());
        let mut found: Vec<_> =
            ids.map(|id| locate(&root, &id)).filter(|it| it.path.symlink_metadata().is_ok()).collect();

        // The name of a folder of Vibe 2 ends in the first eight characters of its id. No copy is among them.
        let may_match =
            |folder: &Utf8PathBuf| match (query, folder.file_name().and_then(|name| name.rsplit_once('_'))) {
                (IdQuery::Tagged(_), _) | (_, None) => false,
                (IdQuery::Prefix(prefix), Some((_, start))) => {
                    query.matches(start) || IdQuery::Prefix(start).matches(prefix)
                }
                _ => true,
            };
        let logs =
            files::children(&root)?.into_iter().filter(may_match).map(|folder| folder.join(legacy::LOG));
        let older = logs.filter_map(|log| Some(Locator::new(legacy::Info::beside(&log)?.session_id, log)));
        found.extend(older.filter(|session| query.matches(session.id.as_str())));
        Ok(files::one_per_id(found, |session| !is_legacy(session)))
    }

    /// A turn that is running changes only the journal's last file.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let journal = |session: &Locator| {
            files::children(&session.path.with_file_name("journal")).ok()?.into_iter().max()
        };
        let stamped =
            |session: Locator| Stamp::of_files(&session, journal(&session)).map(|stamp| (session, stamp));
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let id = match path.file_name()? {
            legacy::LOG => legacy::Info::beside(path)?.session_id,
            "CURRENT" if head.contains(generation::FORMAT) => {
                serde_json::from_str::<legacy::Info>(head).ok()?.session_id
            }
            _ => return None,
        };
        Some(Locator::new(id, path))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        if is_legacy(session) { legacy::read(session) } else { read::session(session) }
    }
}

/// Vibe tells its commands no id, but the lock of each open session names the process that holds it.
pub fn current_session(env: &Env) -> Result<Option<SessionId>> {
    #[derive(Deserialize)]
    struct Holder {
        session_id: SessionId,
        process_id: u32,
    }
    let locks = files::walk(&root(env).join("active"), 0, &|name| {
        name.ends_with(".lock.json") && !name.starts_with("child-")
    })?;
    let holders: Vec<Holder> = locks.iter().filter_map(|path| files::read_settings(path)).collect();
    let mut parents: HashMap<_, _> =
        env.system().processes().into_iter().map(|each| (each.pid, each.parent)).collect();
    for pid in std::iter::successors(Some(env.system().pid()), |pid| parents.remove(pid)?) {
        match holders.iter().filter(|holder| holder.process_id == pid).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => return Ok(Some(only.session_id.clone())),
            _ => break,
        }
    }
    Ok(None)
}
