//! Where Antigravity keeps its conversations: a root for the CLI, the IDE and the desktop app.

use camino::Utf8PathBuf;
use session_core::kit::*;

use crate::indexes::Summary;
use crate::read::{self, FULL, LOGS, SHORT};
use crate::{Antigravity, ID};

/// The CLI's comes first, as only its conversations can be reopened by id.
const ROOTS: [&str; 3] = ["antigravity-cli", "antigravity-ide", "antigravity"];

fn roots(env: &Env) -> Vec<Utf8PathBuf> {
    let standard = || ROOTS.map(|root| env.home().join(".gemini").join(root)).into();
    env.path_var("ANTIGRAVITY_HOME").map_or_else(standard, |root| vec![root])
}

impl Store for Antigravity {
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        roots(env).into_iter().map(|root| root.join("brain")).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let (mut found, brains) = (Vec::new(), self.roots(env));
        for brain in &brains {
            found.extend(files::session_folders(brain, query, |folder| {
                [SHORT, FULL].map(|name| folder.join(LOGS).join(name)).into_iter().find(|path| path.is_file())
            })?);
        }
        Ok(files::one_per_id(found, |session| {
            std::cmp::Reverse(brains.iter().position(|brain| session.path.starts_with(brain)))
        }))
    }

    fn load(&self, env: &Env, session: &Locator) -> Result<Transcript> {
        let full = Locator::new(session.id.clone(), session.path.with_file_name(FULL));
        let has_full = session.path.file_name() == Some(SHORT) && full.path.is_file();
        let full = has_full.then(|| Source::open(ID, &full)).transpose()?;
        let mut transcript = read::decode(Source::open(ID, session)?, full)?;

        let (root, meta) = (&roots(env)[0], &mut transcript.meta);
        let summary = Summary::of(root, session.id.as_str());
        (meta.title, meta.workspace) = (summary.title, summary.workspace);
        meta.kind = if summary.has_parent { RunKind::Subagent } else { RunKind::Interactive };
        meta.is_stranded = !root.join(format!("conversations/{}.db", session.id)).exists();
        Ok(transcript)
    }
}
