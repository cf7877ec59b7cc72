//! Which folder of the store belongs to which workspace.

use std::collections::BTreeMap;
use std::io;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::kit::*;
use sha2::{Digest, Sha256};

const MARKER: &str = ".project_root";

pub fn gemini_folder(env: &Env) -> Utf8PathBuf {
    env.path_var("GEMINI_CLI_HOME").unwrap_or_else(|| env.home().into()).join(".gemini")
}

/// Where Gemini keeps its projects: the place that it uses from here, then the other. In macOS' sandbox
/// it cannot write to its usual folder.
fn runtime_folders(env: &Env) -> [Utf8PathBuf; 2] {
    let usual = gemini_folder(env);
    let sandboxed = usual.with_file_name(".cache").join(".gemini");
    if env.var("SANDBOX") == Some("sandbox-exec") { [sandboxed, usual] } else { [usual, sandboxed] }
}

fn runtime_folder(env: &Env) -> Utf8PathBuf {
    let [used, _] = runtime_folders(env);
    used
}

/// The folder that holds one folder for each project.
pub fn projects_folder(env: &Env) -> Utf8PathBuf {
    runtime_folder(env).join("tmp")
}

/// The same on the other side of the sandbox, if it exists. Gemini cannot resume its sessions from here.
pub fn unseen_projects_folder(env: &Env) -> Option<Utf8PathBuf> {
    let [_, other] = runtime_folders(env);
    Some(other.join("tmp")).filter(|folder| folder.is_dir())
}

/// The folder of every project, on both sides of the sandbox.
pub fn folders(env: &Env) -> Result<Vec<Utf8PathBuf>> {
    let unseen = unseen_projects_folder(env).and_then(|folder| files::children(&folder).ok());
    Ok([files::children(&projects_folder(env))?, unseen.unwrap_or_default()].concat())
}

/// What a session records of its workspace, and what old versions named its folder.
pub fn hash_of(workspace: &Utf8Path) -> String {
    format!("{:x}", Sha256::digest(workspace.as_str()))
}

pub fn is_hash(name: &str) -> bool {
    name.len() == 64 && name.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The project folder of a session's file, or of a sub-agent's.
pub fn folder_of(file: &Utf8Path) -> Option<&Utf8Path> {
    file.ancestors().take(3).find(|folder| folder.file_name() == Some("chats"))?.parent()
}

fn owner_of(folder: &Utf8Path) -> Option<Utf8PathBuf> {
    let path = files::read_text(&folder.join(MARKER), 8 << 10).ok()?;
    Some(path.trim()).filter(|path| !path.is_empty()).map(Into::into)
}

/// Each workspace with the name of its folder.
fn registry(env: &Env) -> BTreeMap<Utf8PathBuf, String> {
    #[derive(Deserialize)]
    struct Registry {
        projects: BTreeMap<Utf8PathBuf, String>,
    }
    let registry: Option<Registry> = files::read_settings(&runtime_folder(env).join("projects.json"));
    registry.map(|registry| registry.projects).unwrap_or_default()
}

/// The workspace of the session in `file`. Without a marker, it is the known path that has its hash.
pub fn workspace_of(env: &Env, file: &Utf8Path, hash: Option<&str>) -> Option<Utf8PathBuf> {
    let folder = folder_of(file);
    let known = folder.and_then(owner_of).or_else(|| {
        let name = folder.and_then(Utf8Path::file_name);
        let registry = registry(env);
        let registered = registry.iter().find(|(_, slug)| Some(slug.as_str()) == name);
        registered.map(|(workspace, _)| workspace.clone()).or_else(|| {
            let hash = name.filter(|name| is_hash(name)).or(hash)?;
            let nearby = env.cwd().ancestors().chain([env.home()]).map(Utf8Path::to_owned);
            let folders = folders(env).unwrap_or_default();
            let marked = folders.iter().filter_map(|folder| owner_of(folder));
            registry.keys().cloned().chain(nearby).chain(marked).find(|path| hash_of(path) == hash)
        })
    })?;
    // The folder itself has the letter case that `known_as` takes away.
    Some(if cfg!(windows) && known.is_absolute() { files::resolved(&known) } else { known })
}

/// The name by which Gemini knows a workspace. On Windows that is its path in lower case.
fn known_as(workspace: &Utf8Path) -> String {
    if cfg!(windows) { workspace.as_str().to_lowercase() } else { workspace.to_string() }
}

/// The folder that Gemini uses for `workspace`, or will use.
pub fn folder_for(env: &Env, workspace: &Utf8Path) -> Utf8PathBuf {
    projects_folder(env).join(slug_for(env, known_as(workspace).as_ref()))
}

/// The folder that Gemini will use for `workspace`, and the steps that make it so.
pub fn claim(env: &Env, workspace: &Utf8Path) -> Result<(Utf8PathBuf, Vec<Step<'static>>)> {
    let folder = folder_for(env, workspace);
    let mut steps = Vec::new();
    if owner_of(&folder).is_none() {
        steps.push(Step::Replace { path: folder.join(MARKER), content: Content::bytes(known_as(workspace)) });
    }
    // Gemini moves an old version's sessions over only into a folder that is still empty.
    if files::children(&folder).unwrap_or_default().iter().all(|path| path.ends_with(MARKER)) {
        let old = projects_folder(env).join(hash_of(workspace));
        for file in files::walk(&old, 8, &|name| name != MARKER)?.into_iter().filter(|file| file.is_file()) {
            let path = folder.join(file.strip_prefix(&old).unwrap_or(&file));
            let content = Content::new(move |out| io::copy(&mut std::fs::File::open(file)?, out).map(drop));
            steps.push(Step::Create { path, content });
        }
    }
    Ok((folder, steps))
}

/// In Gemini's own order: the registry, then any marker, then a name that is free.
fn slug_for(env: &Env, workspace: &Utf8Path) -> String {
    let (registry, bases) = (registry(env), ["tmp", "history"].map(|base| runtime_folder(env).join(base)));
    let is_available = |slug: &String| {
        bases.iter().filter_map(|base| owner_of(&base.join(slug))).all(|owner| owner == workspace)
    };
    let is_legal = |slug: &String| *slug == slug_of(slug);
    let marked = || {
        let mut folders = bases.iter().flat_map(|base| files::children(base).unwrap_or_default());
        let folder = folders.find(|folder| owner_of(folder).is_some_and(|owner| owner == workspace))?;
        folder.file_name().map(String::from).filter(is_available)
    };
    let fresh = || {
        let base = slug_of(workspace.file_name().unwrap_or_default());
        let mut names = [base.clone()].into_iter().chain((1..).map(|number| format!("{base}-{number}")));
        names.find(|slug| is_available(slug) && !registry.values().any(|taken| taken == slug))
    };
    let registered = registry.get(workspace).cloned().filter(is_legal).filter(is_available);
    registered.or_else(marked).or_else(fresh).unwrap_or_default()
}

fn slug_of(name: &str) -> String {
    text::slug(name).unwrap_or_else(|| "project".into())
}
