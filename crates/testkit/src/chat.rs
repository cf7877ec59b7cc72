use std::fs;
use std::io::Write;

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

/// A session that a test dictates, stored as Pi stores one. Each call appends to its file.
#[derive(Debug)]
pub struct Chat {
    /// Its file.
    pub path: Utf8PathBuf,
    clock: Timestamp,
    records: usize,
    leaf: Option<usize>,
}

impl Chat {
    /// A session in the store under `home`, begun on `date` in `workspace`.
    pub fn new(home: &Utf8Path, id: &str, date: &str, workspace: &Utf8Path) -> Self {
        let path = home.join(format!(".pi/agent/sessions/--chats--/{date}T09-00-00-000Z_{id}.jsonl"));
        let clock: Timestamp = format!("{date}T09:00:00Z").parse().unwrap();
        let header = json!({"type": "session", "version": 3, "id": id, "timestamp": clock, "cwd": workspace});
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, format!("{header}\n")).unwrap();
        Self { path, clock, records: 0, leaf: None }
    }

    /// Adds a prompt.
    pub fn ask(self, text: &str) -> Self {
        self.message(json!({"role": "user", "content": [{"type": "text", "text": text}]}))
    }

    /// Adds a reply.
    pub fn say(self, text: &str) -> Self {
        self.message(
            json!({"role": "assistant", "content": [{"type": "text", "text": text}], "stopReason": "stop"}),
        )
    }

    /// Adds a call with its output.
    pub fn call(self, tool: &str, arguments: Value, output: &str) -> Self {
        let id = format!("call{}", self.records);
        let call = json!({"type": "toolCall", "id": id, "name": tool, "arguments": arguments});
        let output = json!([{"type": "text", "text": output}]);
        self.message(json!({"role": "assistant", "content": [call], "stopReason": "toolUse"}))
            .message(json!({"role": "toolResult", "toolCallId": id, "toolName": tool, "content": output}))
    }

    /// Adds a shell command with its output.
    pub fn run(self, command: &str, output: &str) -> Self {
        self.call("bash", json!({"command": command}), output)
    }

    /// Gives it a title.
    pub fn titled(self, title: &str) -> Self {
        self.record(json!({"type": "session_info", "name": title}))
    }

    /// Abandons all but its first `records` records.
    pub fn rewind(self, records: usize) -> Self {
        Self { leaf: Some(records), ..self }
    }

    fn message(self, message: Value) -> Self {
        self.record(json!({"type": "message", "message": message}))
    }

    fn record(mut self, mut record: Value) -> Self {
        let id = |number: usize| format!("{number:08x}");
        (self.records, self.clock) = (self.records + 1, self.clock + SignedDuration::from_secs(1));
        record["id"] = id(self.records).into();
        record["parentId"] = self.leaf.replace(self.records).map(id).into();
        record["timestamp"] = self.clock.to_string().into();
        writeln!(fs::OpenOptions::new().append(true).open(&self.path).unwrap(), "{record}").unwrap();
        self
    }
}
