use segue::core::agent::IdQuery;
use segue::core::{Entry, Transcript};
use segue::{HandOff, Options, Segue, Session};
use serde_json::json;
use testkit::{FakeSystem, Scratch};

pub const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];

/// A home in which all five agents can be written to.
pub struct World {
    pub segue: Segue,
    pub scratch: Scratch,
}

impl World {
    pub fn new() -> Self {
        Self::with_system(FakeSystem::default())
    }

    pub fn with_system(system: FakeSystem) -> Self {
        let scratch = Scratch::with_system(system.with_opencode().with_mimocode().with_opencode_fork("kilo"));
        Self { segue: Segue::new(scratch.env.clone()), scratch }
    }

    /// A Claude Code session with one turn, `t0`.
    pub fn start(&self) -> Session {
        let (cwd, timestamp) = (self.scratch.env.cwd(), self.scratch.env.now());
        let prompt = json!({"type": "user", "uuid": "q", "cwd": cwd, "timestamp": timestamp, "message": {"content": "t0"}});
        let content = json!([{"type": "thinking", "thinking": "Hm.", "signature": "SEAL"}, {"type": "text", "text": "re t0"}]);
        let reply = json!({"type": "assistant", "uuid": "a", "parentUuid": "q", "timestamp": timestamp, "message": {"content": content}});
        self.scratch.write(".claude/projects/shop/original.jsonl", format!("{prompt}\n{reply}\n"));
        self.segue.select("original").unwrap()
    }

    pub fn convert(&self, source: &Session, to: &str) -> HandOff {
        self.convert_with(source, to, &Options::default())
    }

    pub fn convert_with(&self, source: &Session, to: &str, options: &Options) -> HandOff {
        self.segue.convert(source, self.segue.agent(to).unwrap(), options).unwrap()
    }

    pub fn resume(&self, named: &Session, agent: Option<&str>) -> HandOff {
        let target = agent.map(|agent| self.segue.agent(agent).unwrap());
        self.segue.resume(named, target, &Options::default()).unwrap()
    }

    pub fn hand_over(&self, source: Transcript, to: &str, options: Options) -> HandOff {
        let options = options.with_cwd(Some(self.scratch.env.cwd().into()));
        self.segue.hand_over(|| Ok(source), self.segue.agent(to).unwrap(), &options).unwrap()
    }

    pub fn count(&self, agent: &str) -> usize {
        self.segue.agent(agent).unwrap().find(IdQuery::All).unwrap().len()
    }
}

/// The prompts that the session's model gets. Each must be followed by its reply, and the whole be sendable.
pub fn turns(session: &Session) -> Vec<String> {
    let transcript = session.read_stored().unwrap();
    assert_eq!(testkit::profile::faults(&transcript.entries), [""; 0]);
    let said: Vec<_> =
        transcript.model_view().iter().filter(|entry| !entry.is_aside()).map(Entry::text).collect();
    let (pairs, []) = said.as_chunks::<2>() else { panic!("a turn is incomplete: {said:?}") };
    assert!(pairs.iter().all(|[prompt, reply]| *reply == format!("re {prompt}")), "{said:?}");
    pairs.iter().map(|[prompt, _]| prompt.to_string()).collect()
}
