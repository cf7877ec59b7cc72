//! Forking, renaming and deleting sessions.

use camino::Utf8Path;
use session_core::kit::*;

use crate::generation::{Generation, List};
use crate::marks::{self, Saved};
use crate::read::End;
use crate::{Vibe, store};

impl Editor for Vibe {
    /// Vibe holds a lock on this file for as long as it has the session open.
    fn hold(&self, env: &Env, session: &Locator, _: Option<&Utf8Path>) -> Hold {
        match files::open(&store::root(env).join(format!("active/{}.lock", session.id))) {
            Ok(lock) if lock.try_lock().is_ok() => Hold::Free(Some(lock)),
            Ok(_) => Hold::Busy,
            Err(_) => Hold::Free(None),
        }
    }

    fn fork<'a>(&self, env: &Env, fork: Fork<'a>) -> Result<Option<(Plan<'a>, Cursor)>> {
        let (Some(End { generation: source, cuts }), Some(cwd)) =
            (fork.cursor(), &fork.transcript.meta.workspace)
        else {
            return Ok(None);
        };
        // The model's list no longer has a turn that was compacted, so there is no cut before one.
        let cut = |entry: &Entry| {
            Some([*cuts.get(&entry.position).filter(|_| entry.is_sent())?, entry.position as usize])
        };
        let Some(lengths) = fork.before.map_or(Some([usize::MAX; 2]), cut) else { return Ok(None) };

        let session = store::locate(&store::root(env), fork.id);
        let mut generation = Generation::new(&session, cwd, fork.title, env.now());
        for (list, length) in [List::Messages, List::Screen].into_iter().zip(lengths) {
            let mut items = Vec::new();
            source.for_each(list, |item, _| {
                let rename = |item: &mut Members| {
                    if item.get::<&str>("sessionId").is_some() {
                        item.set("sessionId", fork.id);
                    }
                };
                if items.len() < length {
                    items.extend(edit_object(item.get().as_bytes(), rename));
                }
            })?;
            generation.extend(list, [b"[", &items.join(&b',')[..], b"]"].concat());
        }
        let folder = generation.folder.clone();
        let mut steps = vec![
            Saved { origin: Some(fork.origin.clone()), ..Saved::default() }.create(&folder, marks::ORIGIN),
        ];
        for file in
            marks::files_in(&source.folder).into_iter().filter(|file| file.file_stem() != Some(marks::ORIGIN))
        {
            let copy = folder.join(marks::FOLDER).join(file.file_name().unwrap_or_default());
            steps.push(Step::Create { path: copy, content: Content::of_file(file) });
        }
        steps.extend(generation.publish(env.now())?);
        Ok(Some((Plan { session, steps }, Cursor::new(End { generation, cuts: cuts.clone() }))))
    }

    fn retitle(&self, env: &Env, session: &Locator, title: &str) -> Result<Plan<'static>> {
        let mut steps = Vec::new();
        if !store::is_legacy(session) {
            let mut generation = Generation::read(&session.path)?;
            if !generation.is_settled() {
                let message =
                    format!("{} is in the middle of a turn; open it in Mistral Vibe once", session.path);
                return Err(Error::Refused(message));
            }
            generation.set_listing("title", title.into());
            generation.set_listing("titleSource", "manual".into());
            steps = generation.publish(env.now())?;
        }
        if let Some(meta) = Some(session.path.with_file_name("meta.json")).filter(|meta| meta.exists()) {
            steps.push(edit_document(&meta, |meta| {
                meta.set("title", title);
                meta.set("title_source", "manual");
            })?);
        }
        Ok(Plan { session: session.clone(), steps })
    }

    /// A session's sub-agents have folders of their own, beside its own.
    fn delete(&self, env: &Env, session: &Locator) -> Result<Plan<'static>> {
        let (root, folder) = (store::root(env), session.path.parent().unwrap_or(&session.path));
        if !folder.starts_with(&root) {
            return Err(Error::Refused(format!(
                "{folder} is not in Mistral Vibe's store; delete it by hand"
            )));
        }
        let is_its = |child: &Locator| {
            let root_id = |it: Generation| it.runtime()["identity"]["root_session_id"] == session.id.as_str();
            Generation::read(&child.path).is_ok_and(root_id)
        };
        let children = self.find(env, IdQuery::Prefix("child-"))?.into_iter().filter(is_its);
        let mut paths: Vec<_> = children.filter_map(|child| Some(child.path.parent()?.to_owned())).collect();
        paths.extend([root.join("plugins/data").join(session.id.as_str()), folder.to_owned()]);
        Ok(Plan::trash(session.clone(), paths))
    }
}
