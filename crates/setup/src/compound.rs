//! A pass in which an agent reviews a session and records what is worth keeping.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::Result;
use segue::core::write::{Content, Step, WriteLock};
use segue::{Env, Project, Session};
use xxhash_rust::xxh3::xxh3_64;

/// The pass over one session.
#[derive(Debug, Clone)]
pub struct Pass {
    /// Where the project's lessons are.
    pub folder: Utf8PathBuf,
    /// What the agent is asked.
    pub prompt: String,
    /// For the agent's resume command.
    pub arguments: Vec<String>,
    /// Whether `arguments` send the prompt. If not, the person has to paste it.
    pub is_sent: bool,
}

/// The folder of lessons of the project that `workspace` is in. Worktrees share their repository's.
///
/// ```
/// let env = segue::Env::new("/me").with_var("SEGUE_LEARNINGS_DIR", "~/lessons");
/// let folder = setup::compound::folder(&env, "/nowhere/shop".as_ref());
/// assert!(folder.as_str().starts_with("/me/lessons/shop-"));
/// ```
pub fn folder(env: &Env, workspace: &Utf8Path) -> Utf8PathBuf {
    let all = env.path_var("SEGUE_LEARNINGS_DIR").unwrap_or_else(|| env.data_home().join("segue/learnings"));
    let project = Project::of(workspace);
    let name = project.root().file_name().unwrap_or("root").replace(|c: char| !c.is_alphanumeric(), "-");
    // Two projects may have one name.
    all.join(format!("{name:.40}-{:08x}", xxh3_64(project.root().as_str().as_bytes()) as u32))
}

impl Pass {
    /// The pass over `session`, which runs in `workspace`. Creates the folder if there is none.
    pub fn prepare(session: &Session, workspace: &Utf8Path) -> Result<Self> {
        let (agent, env) = (session.installation.agent, &session.installation.env);
        let folder = folder(env, workspace);
        let mut lock = WriteLock::acquire(env)?;
        let path = folder.join("README.md");
        if !path.exists() {
            let text = format!(
                "# Lessons from {}\n\nOne to a file, recorded by `segue compound`.\n",
                Project::of(workspace).root()
            );
            lock.commit_steps(vec![Step::Create { path, content: Content::bytes(text) }])?;
        }
        let prompt = format!(
            "Review this session for lasting lessons: what was solved, what the real cause was, what was tried and \
             failed, and what would spare the next person the detour. First read the lessons that are already in \
             {folder}, which every agent on this project shares. Record each new lesson there as a short Markdown \
             file of its own, named for its topic, with the problem, the cause, the fix and how to recognise it next \
             time. Where a file covers the topic, improve it instead. Leave out secrets and whatever the code makes \
             obvious, and change nothing in the project. If nothing is worth keeping, say so. End with the files that \
             you wrote."
        );
        let access = agent.config(env).and_then(|config| config.extra_folder_option);
        let first = agent.launcher.and_then(|launcher| launcher.first_prompt(env, &prompt));
        let is_sent = first.is_some();
        let access = access.map(|option| format!("{option}={folder}"));
        Ok(Self {
            arguments: access.into_iter().chain(first.into_iter().flatten()).collect(),
            folder,
            prompt,
            is_sent,
        })
    }
}
