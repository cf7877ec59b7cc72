//! The formats that segue cannot write by itself. Every step is a command, and there are no images or compactions.

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::turn::{Step, Turn};
use super::{FORMATS, Filler, Format, Log, Session};
use crate::project;

const fn format(agent: &'static str, path: fn(&Log) -> String, write: fn(&mut Log, &Turn)) -> Format {
    Format { agent, peer_name: "", path, write }
}

const COWORK: &str = ".config/Claude/local-agent-mode-sessions/account/team/local_1";

pub const SOURCES: [Format; 6] = [
    format("cowork", |log| format!("{COWORK}/.claude/projects/-code/{}.jsonl", log.id), FORMATS[0].write),
    format("droid", |log| format!(".factory/sessions/-code/{}.jsonl", log.id), droid),
    format("kiro", |log| format!(".kiro/sessions/cli/{}.jsonl", log.id), kiro),
    format(
        "vscode",
        |log| format!(".config/Code/User/globalStorage/emptyWindowChatSessions/{}.jsonl", log.id),
        vscode,
    ),
    // Their lines are the rows of a database, which `session` then makes.
    format("crush", |_| "rows".into(), crush),
    format("kilo", |_| "rows".into(), kilo),
];

const CRUSH_TABLES: &str = "
    CREATE TABLE sessions AS SELECT session id, NULL parent_session_id, 'Ticket' title, 0 created_at, 0 updated_at,
        NULL summary_message_id FROM line LIMIT 1;
    CREATE TABLE messages AS SELECT CAST(rowid AS TEXT) id, session session_id, kind role, json parts, NULL model,
        rowid created_at FROM line;
    CREATE INDEX by_session ON messages (session_id)";

/// A part belongs to the last message before it.
const KILO_TABLES: &str = "
    CREATE TABLE session AS SELECT session id, NULL parent_id, '/code' directory, 'Ticket' title, NULL revert,
        0 time_created, 0 time_updated FROM line LIMIT 1;
    CREATE TABLE message AS SELECT format('msg_%09d', rowid) id, session session_id, rowid time_created,
        rowid time_updated, json data FROM line WHERE kind = 'message';
    CREATE TABLE part AS SELECT format('prt_%09d', rowid) id, session session_id, json data, format('msg_%09d',
        (SELECT rowid FROM line WHERE kind = 'message' AND rowid < own.rowid ORDER BY rowid DESC LIMIT 1)) message_id
        FROM line own WHERE kind = 'part';
    CREATE INDEX by_session ON message (session_id, time_created, id);
    CREATE INDEX by_message ON part (message_id, id)";

/// Writes a session of about `size` bytes in one of [`SOURCES`].
pub fn session(filler: &Filler, home: &Utf8Path, format: Format, size: usize) -> Result<Session> {
    let session = super::session(filler, home, format, 0, size)?;
    match format.agent {
        "crush" => into_database(session, home.join(".crush/crush.db"), CRUSH_TABLES),
        "kilo" => into_database(session, home.join(".local/share/kilo/kilo.db"), KILO_TABLES),
        "cowork" => {
            let record = json!({"cliSessionId": session.id}).to_string();
            project::write(&home.join(format!("{COWORK}.json")), &record).map(|()| session)
        }
        _ => Ok(session),
    }
}

/// `tables` makes the agent's tables from the session's lines, each of which is a kind, a space and JSON.
fn into_database(session: Session, path: Utf8PathBuf, tables: &str) -> Result<Session> {
    project::write(&path, "")?;
    let database = rusqlite::Connection::open(&path)?;
    database.execute_batch("BEGIN; CREATE TEMP TABLE line (session, kind, json)")?;
    for line in std::fs::read_to_string(&session.path)?.lines() {
        let (kind, json) = line.split_once(' ').unwrap_or_default();
        database.execute("INSERT INTO line VALUES (?, ?, ?)", (&session.id, kind, json))?;
    }
    database.execute_batch(&format!("{tables}; COMMIT"))?;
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

fn kilo(log: &mut Log, Turn { prompt, steps, answer, .. }: &Turn) {
    let say = |log: &mut Log, role: &str, text: &str| {
        log.push(&format!(r#"message {{"role":"{role}","finish":"stop"}}"#));
        log.push(&format!(r#"part {{"type":"text","text":"{text}"}}"#));
    };
    say(log, "user", prompt);
    for step @ Step { id, remark, output, .. } in steps {
        say(log, "assistant", remark);
        let state = format!(r#""status":"completed","input":{},"output":"{output}""#, command(step));
        log.push(&format!(r#"part {{"type":"tool","tool":"bash","callID":"{id}","state":{{{state}}}}}"#));
    }
    say(log, "assistant", answer);
}
