//! Import, export and the archive, against real adapters in a scratch home.
#![allow(clippy::unwrap_used)]

mod archive;
mod chats;
mod export;
mod into;
mod limits;

use interchange::import::Source;
use segue::{HandOff, Options, Segue, Session, Snapshot};
use serde_json::{Value, json};
use testkit::Scratch;

struct World {
    segue: Segue,
    scratch: Scratch,
}

impl World {
    fn new() -> Self {
        Self::of(Scratch::new())
    }

    fn of(scratch: Scratch) -> Self {
        Self { segue: interchange::extend(Segue::new(scratch.env.clone())), scratch }
    }

    fn source(&self, input: impl AsRef<[u8]>) -> Source {
        Source::stream(&self.scratch.env, "input", input.as_ref()).unwrap()
    }

    fn read(&self, input: impl AsRef<[u8]>) -> Snapshot {
        self.source(input).read(&self.segue, None).unwrap()
    }

    fn error(&self, input: impl AsRef<[u8]>) -> String {
        self.source(input).read(&self.segue, None).unwrap_err().to_string()
    }

    fn import(&self, input: impl AsRef<[u8]>, agent: &str) -> HandOff {
        self.segue.import(self.read(input), self.segue.agent(agent).unwrap(), &Options::default()).unwrap()
    }

    fn convert(&self, session: &Session, agent: &str) -> HandOff {
        let options = Options::default().with_cwd(Some(".".into()));
        self.segue.convert(session, self.segue.agent(agent).unwrap(), &options).unwrap()
    }

    fn export(&self, session: &Session) -> String {
        let mut lines = Vec::new();
        interchange::format::write(
            self.segue.cleaner(false).mask(self.segue.read(session).unwrap()),
            &mut lines,
        )
        .unwrap();
        String::from_utf8(lines).unwrap()
    }

    /// What was said in a session, without segue's own notes.
    fn said(&self, session: &Session) -> String {
        words(&self.segue.read(session).unwrap())
    }

    /// Writes a Claude Code session in which the person and the model say `words` in turn. Each word is also
    /// its record's id, and its first letter gives its time.
    fn claude(&self, words: &str) -> Session {
        let (mut parent, mut lines) = (Value::Null, String::new());
        for (word, role) in words.split(' ').zip(["user", "assistant"].into_iter().cycle()) {
            let minute = word.as_bytes()[0] % 32;
            let record = json!({
                "type": role, "uuid": word, "parentUuid": parent, "sessionId": ID, "cwd": self.scratch.env.cwd(),
                "timestamp": format!("2026-12-01T10:{minute:02}:00Z"),
                "message": {"id": word, "role": role, "content": [{"type": "text", "text": word}]},
            });
            (parent, lines) = (word.into(), format!("{lines}{record}\n"));
        }
        self.segue.open(&self.scratch.write(format!(".claude/projects/p/{ID}.jsonl"), lines)).unwrap()
    }
}

const ID: &str = "5e551011-0000-4000-8000-000000000001";

fn words(transcript: &session_core::Transcript) -> String {
    transcript.model_view().iter().map(|entry| entry.text()).collect::<Vec<_>>().join(" ")
}

fn sample(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (name, content) in members {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        std::io::Write::write_all(&mut zip, content).unwrap();
    }
    zip.finish().unwrap().into_inner()
}
