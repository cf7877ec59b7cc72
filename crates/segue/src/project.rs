use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use session_core::read::files::{self, resolved};

/// What "here" means: a git repository with its subfolders and worktrees, else a folder with its subfolders.
///
/// ```
/// let mut project = segue::Project::of("/nowhere/shop".as_ref());
/// assert!(project.contains("/nowhere/shop/src".as_ref()));
/// assert!(!project.contains("/nowhere/shop-2".as_ref()));
/// ```
#[derive(Debug, Clone)]
pub struct Project {
    folder: Utf8PathBuf,
    repository: Option<Utf8PathBuf>,
    known: HashMap<Utf8PathBuf, bool>,
}

impl Project {
    /// The project that `folder` is in.
    pub fn of(folder: &Utf8Path) -> Self {
        let folder = resolved(folder);
        Self { repository: repository(&folder), folder, known: HashMap::new() }
    }

    /// The main worktree, or the folder if it is in no repository.
    pub fn root(&self) -> &Utf8Path {
        self.repository
            .as_deref()
            .map_or(&self.folder, |git| git.parent().filter(|_| git.ends_with(".git")).unwrap_or(git))
    }

    /// Whether `workspace` is in the same worktree as the folder that the project was found from, or is that
    /// folder. Work in another worktree is another task.
    pub fn is_at_hand(&self, workspace: &Utf8Path) -> bool {
        let workspace = resolved(workspace);
        match worktree(&self.folder) {
            Some(own) => worktree(&workspace) == Some(own),
            None => workspace == self.folder,
        }
    }

    /// Whether a session that ran in `workspace` belongs to it. Answers are remembered.
    pub fn contains(&mut self, workspace: &Utf8Path) -> bool {
        if let Some(known) = self.known.get(workspace) {
            return *known;
        }
        let contains = match &self.repository {
            Some(_) => repository(&resolved(workspace)) == self.repository,
            None => resolved(workspace).starts_with(&self.folder),
        };
        self.known.insert(workspace.to_owned(), contains);
        contains
    }
}

/// Where a folder of any of a repository's worktrees is in the main one.
pub(crate) fn in_main_worktree(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    Some(Project::of(folder).root().join(folder.strip_prefix(worktree(folder)?).ok()?))
}

fn worktree(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

/// The git folder that all of a repository's worktrees share.
fn repository(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let root = worktree(folder)?;
    let pointer = |file: Utf8PathBuf| files::read_text(&file, 4096).ok();
    let Some(link) = pointer(root.join(".git")) else { return Some(root.join(".git")) };
    let own = root.join(link.trim().strip_prefix("gitdir:")?.trim());
    Some(resolved(&own.join(pointer(own.join("commondir")).unwrap_or_default().trim())))
}
