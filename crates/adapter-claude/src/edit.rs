//! Forking, renaming and deleting sessions.

use std::io::Read;

use camino::{Utf8Path, Utf8PathBuf};
use memchr::memmem;
use serde::Deserialize;
use serde_json::json;
use session_core::kit::*;

use crate::read::{is_prompt_at, is_subagent, place_at, records::ORIGIN};
use crate::write::records;
use crate::{Claude, store};

impl Editor for Claude {
    /// There is no lock, but each running Claude Code names its session in a file.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Running {
            pid: u32,
            session_id: String,
        }
        let files = files::walk(&store::root(env).join("sessions"), 0, &|name| name.ends_with(".json"))
            .unwrap_or_default();
        let running = files.iter().filter_map(|file| files::read_settings::<Running>(file));
        let mut claims = running.filter(|running| running.session_id == session.id.as_str());
        let is_open =
            claims.any(|claim| env.system().processes().iter().any(|process| process.pid == claim.pid));
        if is_open { Hold::Busy } else { Hold::Free(None) }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let Fork { source, id, .. } = fork;
        let meta = &fork.transcript.meta;
        let (Some(mut cursor), Some(workspace), false) =
            (fork.cursor::<LogEnd>().cloned(), &meta.workspace, is_subagent(source.id.as_str()))
        else {
            return Ok(None);
        };
        if let Some(prompt) = fork.before {
            if prompt.is_prompt() && !is_prompt_at(&source.path, prompt.position)? {
                return Ok(None);
            }
            cursor.length = prompt.position;
            cursor.leaf =
                place_at(&files::open(&source.path)?, prompt.position).at("read", &source.path)?.parent_uuid;
        }
        let session = store::new_session(env, &files::resolved(workspace), id);
        let (old_folder, new_folder) = (store::sidecar(source), store::sidecar(&session));

        // The fork has its own saved outputs and sub-agents, so that it outlives the original.
        let mut steps = Vec::new();
        for path in files::walk(&old_folder, 3, &|name| name != "custom-title.json")? {
            let copy = new_folder.join(path.strip_prefix(&old_folder).unwrap_or(&path));
            steps.push(Step::Create { path: copy, content: Content::of_file(path) });
        }
        let changes = [
            (format!("\"sessionId\":\"{}\"", source.id), format!("\"sessionId\":\"{id}\"")),
            (format!("/{}/tool-results/", source.id), format!("/{id}/tool-results/")),
            (format!(r"\\{}\\tool-results\\", source.id), format!(r"\\{id}\\tool-results\\")),
            // The picker hides headless sessions.
            ("\"entrypoint\":\"sdk-cli\"".into(), "\"entrypoint\":\"cli\"".into()),
        ];
        let (input, leaf) = (files::open(&source.path)?.take(cursor.length), cursor.leaf.clone());
        let content = Content::new(move |out| {
            Lines::write_one(out, &records::origin(id, fork.origin))?;
            let old_origin = format!("{{\"type\":\"{ORIGIN}\"");
            let changes = changes.each_ref().map(|(old, new)| (memmem::Finder::new(old), new.as_str()));
            copy_lines(input, out, |line| {
                if line.starts_with(old_origin.as_bytes()) {
                    Some(Vec::new())
                } else {
                    replace_all(line, &changes)
                }
            })?;
            Lines::write_one(
                out,
                &json!({"type": "last-prompt", "leafUuid": leaf, "explicit": true, "sessionId": id}),
            )?;
            Lines::write_one(out, &records::title(id, fork.title))
        });
        steps.push(Step::Create { path: session.path.clone(), content });
        Ok(Some((Plan { session, steps }, Cursor::new(cursor))))
    }

    fn can_fork_elsewhere(&self) -> bool {
        true
    }

    fn pack(&self, _: &Env, session: &Locator) -> Result<Vec<(Utf8PathBuf, Content<'static>)>> {
        let folder = session.path.parent().unwrap_or(&session.path);
        let paths =
            [session.path.clone()].into_iter().chain(files::walk(&store::sidecar(session), 3, &|_| true)?);
        Ok(paths
            .filter_map(|path| Some((path.strip_prefix(folder).ok()?.into(), Content::of_file(path))))
            .collect())
    }

    fn retitle(&self, _: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        Plan::add_record(session, records::title(&session.id, title))
    }

    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (root, id) = (store::root(env), session.id.as_str());
        let twins = store::files_of(env, IdQuery::Prefix(id))?
            .into_iter()
            .filter(|twin| twin.id == session.id && twin.path != session.path);
        let files = twins.chain([session.clone()]).flat_map(|each| [store::sidecar(&each), each.path]);
        let state = ["file-history", "session-env", "tasks"].map(|folder| root.join(folder).join(id));
        let todos = files::walk(&root.join("todos"), 0, &|name| {
            name.strip_prefix(id).is_some_and(|rest| rest.starts_with('-'))
        })?;
        Ok(Plan::trash(
            session.clone(),
            state.into_iter().chain(todos).chain([root.join(format!("debug/{id}.txt"))]).chain(files),
        ))
    }
}

/// `None` if the line has none of the old texts.
fn replace_all(line: &[u8], changes: &[(memmem::Finder<'_>, &str)]) -> Option<Vec<u8>> {
    let mut changed: Option<Vec<u8>> = None;
    for (old, new) in changes {
        let found: Vec<_> = old.find_iter(changed.as_deref().unwrap_or(line)).collect();
        for at in found.into_iter().rev() {
            changed.get_or_insert_with(|| line.to_vec()).splice(at..at + old.needle().len(), new.bytes());
        }
    }
    changed
}
