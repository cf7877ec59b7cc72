use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use session_core::agent::{Agent, IdQuery, Locator, Row, RunKind};
use session_core::read::{files, repair};
use session_core::write::WriteLock;
use session_core::{AgentId, Transcript};

use crate::{Scratch, model_view};

/// A recorded or damaged session: a folder that is laid out as a home.
///
/// It may have `expect.json`, with codewords that the model `must` and `must_not` get, and `seen.json`, the history
/// that the real agent sent. `stock.json`, beside the folder, lists the starts of the texts that the agent adds itself.
#[derive(Debug, Clone)]
pub struct Fixture {
    /// The folder's name.
    pub name: String,
    /// The folder.
    pub folder: Utf8PathBuf,
}

/// The fixtures of one of segue's own agents, by name. They are in segue's repository, not in this crate.
pub fn fixtures(agent: AgentId) -> Vec<Fixture> {
    Fixture::all_in(&Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(agent.as_str()))
}

impl Fixture {
    /// Each folder in `root` as a fixture, by name.
    pub fn all_in(root: &Utf8Path) -> Vec<Self> {
        let folders = root
            .read_dir_utf8()
            .unwrap()
            .map(|entry| entry.unwrap().into_path())
            .filter(|path| path.is_dir());
        let mut all: Vec<_> =
            folders.map(|folder| Self { name: folder.file_name().unwrap().into(), folder }).collect();
        all.sort_by(|a, b| a.name.cmp(&b.name));
        all
    }

    /// One agent's fixture of this name.
    pub fn named(agent: AgentId, name: &str) -> Self {
        fixtures(agent).into_iter().find(|fixture| fixture.name == name).unwrap()
    }

    /// A copy to work on.
    pub fn scratch(&self) -> Scratch {
        let scratch = Scratch::new();
        scratch.copy_in(&self.folder);
        scratch
    }

    /// The session that the fixture is about: the one that `expect.json` names, else the one begun last.
    pub fn locate(&self, agent: &Agent, scratch: &Scratch) -> Locator {
        let (store, expect) = (agent.store, self.expect());
        let query = expect["session"].as_str().map_or(IdQuery::All, IdQuery::Prefix);
        let sessions = store.find(&scratch.env, query).unwrap().into_iter();
        let mains =
            sessions.filter(|session| store.peek(&scratch.env, session).unwrap().kind != RunKind::Subagent);
        mains.max_by_key(|session| session.path.clone()).unwrap()
    }

    /// Reads that session, and checks it against `expect.json` and `seen.json`, where the fixture has them.
    pub fn read(&self, agent: &Agent) -> Transcript {
        let scratch = self.scratch();
        let transcript = agent.store.read(&scratch.env, &self.locate(agent, &scratch)).unwrap();
        self.check_codewords(&model_view(&transcript.entries).join("\n"));
        self.check_seen(&transcript);
        transcript
    }

    /// Asserts that the model's view is the history that the real agent sent.
    fn check_seen(&self, transcript: &Transcript) {
        let Ok(seen) = std::fs::read_to_string(self.folder.join("seen.json")) else { return };
        let mut seen: Vec<Value> = serde_json::from_str(&repair::without_lone_surrogates(&seen)).unwrap();
        // An agent may withhold images from the stand-in model that it would send to a real one.
        let unsent = self.expect()["unsent_images"].as_u64().unwrap_or(0);
        seen.extend((0..unsent).map(|_| serde_json::json!({"kind": "image"})));
        let stock: Vec<String> =
            files::read_settings(&self.folder.with_file_name("stock.json")).unwrap_or_default();
        let differences = crate::seen::differences(transcript, &seen, &stock);
        assert!(differences.is_empty(), "{}:\n{}", self.folder, differences.join("\n"));
    }

    /// Asserts that the row from the ends of the session is that of the whole of it.
    pub fn check_row(&self, agent: &Agent) {
        let (scratch, store) = (self.scratch(), agent.store);
        let session = self.locate(agent, &scratch);
        let whole = Row::of(&store.read(&scratch.env, &session).unwrap(), &session);
        let shown = |row: Row| (row.title, row.workspace, row.first_message, row.last_message);
        assert_eq!(shown(store.peek(&scratch.env, &session).unwrap()), shown(whole), "{}", self.name);
    }

    /// Asserts that the session's file is recognised from its content, however an editor saved it.
    pub fn check_sniffing(&self, agent: &Agent) {
        let (scratch, store) = (self.scratch(), agent.store);
        let session = self.locate(agent, &scratch);
        let expected = model_view(&store.read(&scratch.env, &session).unwrap().entries);
        let text = std::fs::read_to_string(&session.path).unwrap();
        scratch.write(&session.path, format!("\u{feff}\r\n{}\r\n", text.replace('\n', "\r\n")));
        let head = files::read_text(&session.path, 1 << 16).unwrap();
        let found = agent.sniff(&scratch.env, &session.path, &head).expect("the file is recognised");
        assert_eq!(found.id, session.id);
        assert_eq!(model_view(&store.read(&scratch.env, &found).unwrap().entries), expected);
    }

    /// Asserts that a session whose file is ruined is still found, and that reading it is an error that names the file.
    pub fn check_ruined(&self, agent: &Agent) {
        let scratch = self.scratch();
        let path = self.locate(agent, &scratch).path;
        scratch.write(&path, "{ ruined ".repeat(100));
        let all = agent.store.scan(&scratch.env).unwrap();
        let (session, _) = all.iter().find(|(session, _)| session.path == path).unwrap();
        let error = agent.store.read(&scratch.env, session).unwrap_err().to_string();
        assert!(error.contains(path.as_str()), "{error}");
    }

    /// Renames the session, then deletes it. Gives the names of the files that are left, but for segue's own.
    pub fn rename_and_delete(&self, agent: &Agent, scratch: &Scratch) -> Vec<String> {
        let (env, store, editor) = (&scratch.env, agent.store, agent.editor.unwrap());
        let (session, mut lock) = (self.locate(agent, scratch), WriteLock::acquire(env).unwrap());
        let before = model_view(&store.read(env, &session).unwrap().entries);
        lock.commit(editor.retitle(env, &session, "Renamed").unwrap()).unwrap();
        assert_eq!(store.peek(env, &session).unwrap().title, "Renamed");
        assert_eq!(model_view(&store.read(env, &session).unwrap().entries), before);
        lock.commit(editor.delete(env, &session).unwrap()).unwrap();
        assert_eq!(store.find(env, IdQuery::Prefix(session.id.as_str())).unwrap(), []);
        let is_left =
            |file: &Utf8PathBuf| file.parent() != Some(env.home()) && file.file_name() != Some("write.lock");
        scratch
            .files()
            .into_iter()
            .filter(is_left)
            .filter_map(|file| file.file_name().map(Into::into))
            .collect()
    }

    /// Asserts that `text` has every `must` of `expect.json`, in order, and no `must_not`.
    pub fn check_codewords(&self, text: &str) {
        let expect = self.expect();
        let words = |key: &str| expect[key].as_array().cloned().unwrap_or_default();
        words("must").iter().fold(text, |rest, word| {
            rest.split_once(word.as_str().unwrap())
                .unwrap_or_else(|| panic!("{}: {word} is missing or out of order", self.name))
                .1
        });
        for word in words("must_not") {
            assert!(!text.contains(word.as_str().unwrap()), "{}: {word} came along", self.name);
        }
    }

    fn expect(&self) -> Value {
        files::read_settings(&self.folder.join("expect.json")).unwrap_or_default()
    }
}
