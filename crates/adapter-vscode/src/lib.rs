//! VS Code's Copilot Chat: a document for each chat, stored whole or as a log of changes.

mod document;
mod read;

use camino::Utf8PathBuf;
use serde::Deserialize;
use session_core::kit::*;

const ID: AgentId = AgentId::new("vscode");

/// The chat in Visual Studio Code.
pub static VSCODE: Agent = Agent {
    tools: &read::TOOLS,
    format: Some(&FORMAT),
    why_read_only: Some("the editor keeps its own index of chats: convert to another agent, such as copilot"),
    ..Agent::new(ID, "VS Code Chat", "code", &VsCode)
};

static FORMAT: Format =
    Format { agent: ID, recognise: document::recognise, decode: read::decode, encoder: None };

/// Implements the store.
struct VsCode;

impl Store for VsCode {
    /// The other editions are named only if they are there.
    fn roots(&self, env: &Env) -> Vec<Utf8PathBuf> {
        let [usual, others @ ..] = ["Code", "Code - Insiders", "VSCodium"]
            .map(|name| env.applications_home().join(name).join("User"));
        [usual].into_iter().chain(others.into_iter().filter(|root| root.is_dir())).collect()
    }

    fn find(&self, env: &Env, query: IdQuery<'_>) -> Result<Vec<Locator>> {
        let mut found = Vec::new();
        for root in self.roots(env) {
            let windows = files::children(&root.join("workspaceStorage"))?;
            let folders = windows.iter().map(|window| window.join("chatSessions"));
            for folder in folders.chain([root.join("globalStorage/emptyWindowChatSessions")]) {
                for suffix in [".jsonl", ".json"] {
                    found.extend(files::sessions_in(&folder, 0, suffix, |id| query.matches(id))?);
                }
            }
        }
        let rank = |chat: &Locator| {
            (chat.path.extension() == Some("jsonl"), Stamp::of_file(chat).map(|it| it.modified))
        };
        Ok(files::one_per_id(found, rank))
    }

    fn load(&self, _: &Env, session: &Locator) -> Result<Transcript> {
        #[derive(Deserialize)]
        struct Window {
            folder: String,
        }
        let mut transcript = FORMAT.load(session)?;
        let window = session.path.parent().map(|chats| chats.with_file_name("workspace.json"));
        let window: Option<Window> = window.and_then(|path| files::read_settings(&path));
        transcript.meta.workspace =
            window.and_then(|window| files::path_in_url(&window.folder)).map(Into::into);
        Ok(transcript)
    }
}
