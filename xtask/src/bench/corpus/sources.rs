//! The formats that segue only reads. Every step is a command, and there are no images or compactions.

use anyhow::Result;
use camino::Utf8Path;
use serde_json::json;

use super::turn::{Step, Turn};
use super::{Filler, Format, Log, Session};
use crate::project;

const fn format(agent: &'static str, path: fn(&Log) -> String, write: fn(&mut Log, &Turn)) -> Format {
    Format { agent, peer_name: "", path, write }
}

pub const SOURCES: [Format; 4] = [
    format("droid", |log| format!(".factory/sessions/-code/{}.jsonl", log.id), droid),
    format("kiro", |log| format!(".kiro/sessions/cli/{}.jsonl", log.id), kiro),
    format(
        "vscode",
        |log| format!(".config/Code/User/globalStorage/emptyWindowChatSessions/{}.jsonl", log.id),
        vscode,
    ),
    // Its lines are the rows of a database, which `session` then makes.
    format("crush", |_| "rows".into(), crush),
];

/// Writes a session of about `size` bytes in one of [`SOURCES`].
pub fn session(filler: &Filler, home: &Utf8Path, format: Format, size: usize) -> Result<Session> {
    let session = super::session(filler, home, format, 0, size)?;
    if format.agent != "crush" {
        return Ok(session);
    }
    let path = home.join(".crush/crush.db");
    project::write(&path, "")?;
    let database = rusqlite::Connection::open(&path)?;
    database.execute_batch(
        "BEGIN; CREATE TABLE sessions (id, parent_session_id, title, created_at, updated_at, summary_message_id);
         CREATE TABLE messages (id, session_id, role, parts, model, created_at);
         CREATE INDEX by_session ON messages (session_id)",
    )?;
    database.execute("INSERT INTO sessions VALUES (?, NULL, 'Ticket', 0, 0, NULL)", [&session.id])?;
    for (row, number) in std::fs::read_to_string(&session.path)?.lines().zip(0..) {
        let (role, parts) = row.split_once(' ').unwrap_or_default();
        let insert = "INSERT INTO messages VALUES (CAST(?1 AS TEXT), ?2, ?3, ?4, NULL, ?1)";
        database.execute(insert, (number, &session.id, role, parts))?;
    }
    database.execute_batch("COMMIT")?;
    Ok(Session { path, ..session })
}

fn command(step: &Step) -> String {
    json!({"command": format!("cat {}", step.path)}).to_string()
}

fn droid(log: &mut Log, Turn { prompt, steps, answer, .. }: &Turn) {
    if log.records == 0 {
        log.push(&json!({"type": "session_start", "id": log.id, "cwd": log.workspace}).to_string());
    }
    let mut message = |role: &str, blocks: String| {
        let id = log.records;
        log.push(&format!(
            r#"{{"type":"message","id":"{id}","message":{{"role":"{role}","content":[{blocks}]}}}}"#
        ));
    };
    let text = |text: &str| format!(r#"{{"type":"text","text":"{text}"}}"#);
    message("user", text(prompt));
    for step @ Step { id, remark, output, .. } in steps {
        let call = format!(r#"{{"type":"tool_use","id":"{id}","name":"Execute","input":{}}}"#, command(step));
        message("assistant", format!("{},{call}", text(remark)));
        message("user", format!(r#"{{"type":"tool_result","tool_use_id":"{id}","content":"{output}"}}"#));
    }
    message("assistant", text(answer));
}

fn kiro(log: &mut Log, Turn { prompt, steps, answer, .. }: &Turn) {
    let mut message = |kind: &str, blocks: String| {
        let id = log.records;
        log.push(&format!(
            r#"{{"version":"v1","kind":"{kind}","data":{{"message_id":"{id}","content":[{blocks}]}}}}"#
        ));
    };
    let text = |text: &str| format!(r#"{{"kind":"text","data":"{text}"}}"#);
    message("Prompt", text(prompt));
    for step @ Step { id, remark, output, .. } in steps {
        let call = format!(r#""toolUseId":"{id}","name":"shell","input":{}"#, command(step));
        message("AssistantMessage", format!(r#"{},{{"kind":"toolUse","data":{{{call}}}}}"#, text(remark)));
        let result = format!(r#""toolUseId":"{id}","status":"success","content":[{}]"#, text(output));
        message("ToolResults", format!(r#"{{"kind":"toolResult","data":{{{result}}}}}"#));
    }
    message("AssistantMessage", text(answer));
}

fn vscode(log: &mut Log, Turn { prompt, steps, answer, .. }: &Turn) {
    if log.records == 0 {
        log.push(&json!({"kind": 0, "v": {"version": 3, "sessionId": log.id, "requests": []}}).to_string());
    }
    let round = |step @ Step { id, remark, .. }: &Step| {
        let call = json!({"id": id, "name": "run_in_terminal", "arguments": command(step)});
        format!(r#"{{"response":"{remark}","toolCalls":[{call}]}},"#)
    };
    let result = |Step { id, output, .. }: &Step| format!(r#""{id}":{{"content":[{{"value":"{output}"}}]}}"#);
    let (rounds, results) =
        (String::from_iter(steps.iter().map(round)), Vec::from_iter(steps.iter().map(result)));
    let metadata = format!(
        r#""toolCallRounds":[{rounds}{{"response":"{answer}","toolCalls":[]}}],"toolCallResults":{{{}}}"#,
        results.join(",")
    );
    let request = format!(r#""requestId":"{}","message":{{"text":"{prompt}"}},"response":[]"#, log.records);
    log.push(&format!(
        r#"{{"kind":2,"k":["requests"],"v":[{{{request},"result":{{"metadata":{{{metadata}}}}}}}]}}"#
    ));
}

fn crush(log: &mut Log, Turn { prompt, steps, answer, .. }: &Turn) {
    let text = |text: &str| format!(r#"{{"type":"text","data":{{"text":"{text}"}}}}"#);
    log.push(&format!("user [{}]", text(prompt)));
    for step @ Step { id, remark, output, .. } in steps {
        let call = json!({"type": "tool_call", "data": {"id": id, "name": "bash", "input": command(step)}});
        log.push(&format!("assistant [{},{call}]", text(remark)));
        log.push(&format!(
            r#"tool [{{"type":"tool_result","data":{{"tool_call_id":"{id}","content":"{output}"}}}}]"#
        ));
    }
    log.push(&format!("assistant [{}]", text(answer)));
}
