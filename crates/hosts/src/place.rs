//! Which folder here is a project's folder on another machine, and whether the two hold the same code.

use std::collections::HashSet;

use camino::{Utf8Component, Utf8Path, Utf8PathBuf};
use search::Catalog;
use segue::{HostName, Segue};
use serde::{Deserialize, Serialize};
use session_core::Env;
use session_core::env::Command;
use session_core::read::files::resolved;
use session_core::text::one_line;

/// A folder, as another machine can recognise it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Place {
    pub path: Utf8PathBuf,
    below_home: Option<Utf8PathBuf>,
    repository: Option<Repository>,
    code: Option<Code>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Repository {
    /// Each as `host/path`, without a user or a password.
    remotes: Vec<String>,
    first_commits: Vec<String>,
    /// Where the folder is within its worktree.
    within: Utf8PathBuf,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
struct Code {
    branch: String,
    commit: String,
    /// A hash of the uncommitted changes, if there are any.
    changes: Option<u64>,
}

impl Place {
    pub fn of(env: &Env, folder: &Utf8Path) -> Self {
        let path = resolved(folder);
        let repository = worktree(&path).map(|top| Repository {
            remotes: remotes(env, top),
            first_commits: first_commits(env, top),
            within: path.strip_prefix(top).unwrap_or(&path).into(),
        });
        let below_home = path.strip_prefix(resolved(env.home())).ok().map(Into::into);
        Self { path, below_home, repository, code: None }
    }

    /// The same, with its branch, commit and uncommitted changes.
    pub fn with_code(self, env: &Env) -> Self {
        Self { code: Code::of(env, &self.path), ..self }
    }

    /// The folder here: in a clone of the same repository, else at the same path below the home folder.
    pub fn find(&self, segue: &Segue) -> Option<Utf8PathBuf> {
        let env = segue.env();
        let same_path = self.below_home.as_deref().and_then(|path| below(env.home(), path));
        let in_clone = self.repository.as_ref().and_then(|theirs| {
            let near = [Some(env.cwd().to_owned()), same_path.clone()].into_iter().flatten();
            let used = std::iter::once_with(|| workspaces(segue)).flatten();
            let top = theirs.find_among(env, near.chain(used))?;
            Some(below(&top, &theirs.within).unwrap_or(top))
        });
        in_clone.or(same_path)
    }

    /// How the code in `folder` differs from that on `host`, where the work was done.
    pub fn difference(&self, env: &Env, folder: &Utf8Path, host: &HostName) -> Option<String> {
        let (theirs, ours) = (self.code.as_ref()?, Code::of(env, folder));
        let ours = match ours {
            Some(ours) if ours == *theirs => return None,
            Some(ours)
                if (&ours.branch, &ours.commit) == (&theirs.branch, &theirs.commit)
                    && ours.changes.and(theirs.changes).is_some() =>
            {
                "has other uncommitted changes".into()
            }
            Some(ours) => format!("is {}", ours.describe()),
            None => "is no git repository".into(),
        };
        Some(format!(
            "the work was done on {host} {}, and {folder} {ours}; segue moves no code",
            theirs.describe()
        ))
    }
}

impl Repository {
    /// The first worktree of `folders` that shares a remote with it, else the first that shares its first commit.
    fn find_among(&self, env: &Env, folders: impl Iterator<Item = Utf8PathBuf>) -> Option<Utf8PathBuf> {
        let (mut seen, mut others) = (HashSet::new(), Vec::new());
        for top in folders.filter_map(|folder| worktree(&folder).map(Utf8Path::to_owned)) {
            if !seen.insert(top.clone()) {
                continue;
            } else if !self.remotes.is_empty()
                && remotes(env, &top).iter().any(|remote| self.remotes.contains(remote))
            {
                return Some(top);
            }
            others.push(top);
        }
        others
            .into_iter()
            .find(|top| first_commits(env, top).iter().any(|commit| self.first_commits.contains(commit)))
    }
}

impl Code {
    fn of(env: &Env, folder: &Utf8Path) -> Option<Self> {
        let head = git(env, worktree(folder)?, &["rev-parse", "HEAD", "--abbrev-ref", "HEAD"])?;
        let (commit, branch) = head.trim().split_once('\n')?;
        let status = git(env, folder, &["--no-optional-locks", "status", "--porcelain"])
            .filter(|status| !status.is_empty());
        let diff = || {
            git(env, folder, &["diff", "--no-ext-diff", "--no-color", "--full-index", "HEAD"])
                .unwrap_or_default()
        };
        let changes = status.map(|status| xxhash_rust::xxh3::xxh3_64((status + &diff()).as_bytes()));
        Some(Self { branch: branch.into(), commit: commit.into(), changes })
    }

    fn describe(&self) -> String {
        let commit: String = one_line(&self.commit, 40).chars().take(7).collect();
        let changes = if self.changes.is_some() { " with uncommitted changes" } else { "" };
        format!("at {commit} on {}{changes}", one_line(&self.branch, 100))
    }
}

/// The folders that sessions ran in, the latest first.
fn workspaces(segue: &Segue) -> Vec<Utf8PathBuf> {
    let catalog = Catalog::current(segue);
    let mut rows: Vec<_> = catalog.sessions().map(|each| &each.row).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.updated));
    let mut seen = HashSet::new();
    rows.into_iter()
        .filter_map(|row| row.workspace.clone())
        .filter(|folder| folder.is_absolute() && seen.insert(folder.clone()))
        .collect()
}

/// The folder at another machine's `path` below `base`, if it exists and the path does not lead out.
fn below(base: &Utf8Path, path: &Utf8Path) -> Option<Utf8PathBuf> {
    is_inside(path)
        .then(|| base.join(path).components().collect::<Utf8PathBuf>())
        .filter(|folder| folder.is_dir())
}

/// Whether `path` stays inside any folder that it is joined to.
pub fn is_inside(path: &Utf8Path) -> bool {
    path.components().all(|part| matches!(part, Utf8Component::Normal(_)))
}

fn worktree(folder: &Utf8Path) -> Option<&Utf8Path> {
    folder.ancestors().find(|ancestor| ancestor.join(".git").exists())
}

fn git(env: &Env, folder: &Utf8Path, arguments: &[&str]) -> Option<String> {
    let command =
        Command { cwd: Some(folder.into()), ..Command::new(["git"].iter().chain(arguments).copied()) };
    env.run(&command).ok().map(|output| output.stdout)
}

fn first_commits(env: &Env, top: &Utf8Path) -> Vec<String> {
    git(env, top, &["rev-list", "--max-parents=0", "HEAD"])
        .unwrap_or_default()
        .lines()
        .map(Into::into)
        .collect()
}

fn remotes(env: &Env, top: &Utf8Path) -> Vec<String> {
    let lines = git(env, top, &["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
    lines.lines().filter_map(|line| Some(plain_remote(line.split_once(' ')?.1))).collect()
}

/// One spelling for the HTTPS and the SSH address of a repository.
fn plain_remote(url: &str) -> String {
    let (has_scheme, address) = url.split_once("://").map_or((false, url), |(_, address)| (true, address));
    let address = address.rsplit_once('@').map_or(address, |(_, address)| address);
    let (host, path) = address.split_once(if has_scheme { '/' } else { ':' }).unwrap_or(("", address));
    let path = path.trim_matches('/').trim_end_matches(".git");
    format!("{}/{path}", host.split(':').next().unwrap_or(host)).to_lowercase()
}

#[test]
fn a_remote_has_one_spelling_and_no_password() {
    let urls = [
        "git@example.com:Shop/api.git",
        "https://me:p@ss@example.com/shop/api/",
        "ssh://git@example.com:22/shop/api.git",
    ];
    assert_eq!(urls.map(plain_remote), ["example.com/shop/api"; 3]);
}
