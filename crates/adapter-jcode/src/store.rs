//! Where jcode keeps its sessions: one folder for all projects.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::agent::{IdQuery, Locator, Row, Stamp, Store};
use session_core::read::files;
use session_core::{Env, Result, Transcript};

use crate::{Jcode, read};

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("JCODE_HOME").unwrap_or_else(|| env.home().join(".jcode"))
}

pub fn journal(session: &Locator) -> Utf8PathBuf {
    session.path.with_extension("journal.jsonl")
}

impl Store for Jcode {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        vec![home(env).join("sessions")]
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let wanted = |name: &str| name.strip_suffix(".json").is_some_and(|id| query.matches(id));
        Ok(files::named_by_id(files::walk(&home(env).join("sessions"), 0, &wanted)?))
    }

    /// Most turns change only the journal.
    fn scan(&self, env: &Env) -> Result<Vec<(Locator, Stamp)>> {
        let stamped = |session: Locator| {
            let mut stamp = Stamp::of_file(&session)?;
            if let Some(later) = Stamp::of_file(&Locator::new(session.id.clone(), journal(&session))) {
                stamp = Stamp {
                    modified: stamp.modified.max(later.modified),
                    revision: stamp.revision + later.revision,
                };
            }
            Some((session, stamp))
        };
        Ok(self.find(env, IdQuery::All)?.into_iter().filter_map(stamped).collect())
    }

    fn sniff(&self, _: &Env, path: &Utf8Path, head: &str) -> Option<Locator> {
        let head = files::compact(head);
        let (id, rest) = head.strip_prefix(r#"{"id":""#)?.split_once('"')?;
        let is_session = id.starts_with("session_") || id.starts_with("imported_");
        (is_session && rest.contains(r#""created_at":""#)).then_some(Locator::new(id.parse().ok()?, path))
    }

    fn peek(&self, _: &Env, session: &Locator) -> Result<Row> {
        read::peek(session)
    }

    fn read(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        read::read(session)
    }
}
