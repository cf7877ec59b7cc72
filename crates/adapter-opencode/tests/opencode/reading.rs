//! What the model gets, and the stores that it can come from.

use adapter_opencode::OPENCODE;
use rusqlite::Connection;
use serde_json::{Value, json};
use session_core::Transcript;
use session_core::agent::IdQuery;
use session_core::read::files;
use testkit::{Fixture, Scratch, model_view};

fn user(id: &str, parts: Value) -> Value {
    json!({"info": {"id": id, "role": "user"}, "parts": parts})
}

fn assistant(id: &str, parts: Value) -> Value {
    json!({"info": {"id": id, "role": "assistant", "finish": "stop"}, "parts": parts})
}

fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn bash(mut state: Value) -> Value {
    state["input"] = json!({"command": "ls"});
    json!({"type": "tool", "tool": "bash", "callID": "c", "state": state})
}

/// Reads an export, saved as an editor on Windows would.
fn exported(messages: &[Value]) -> Transcript {
    let scratch = Scratch::new();
    let document =
        serde_json::to_string_pretty(&json!({"info": {"id": "ses_1"}, "messages": messages})).unwrap();
    let path = scratch.write("export", format!("\u{feff}{}", document.replace('\n', "\r\n")));
    let session = OPENCODE.sniff(&scratch.env, &path, &files::read_text(&path, 200).unwrap()).unwrap();
    OPENCODE.store.read(&scratch.env, &session).unwrap()
}

#[test]
fn results_are_what_the_model_gets() {
    let pruned = bash(json!({"status": "completed", "output": "long", "time": {"compacted": 1}}));
    let stopped = bash(
        json!({"status": "error", "error": "Aborted", "metadata": {"interrupted": true, "output": "half"}}),
    );
    let steps = json!([pruned, text("After."), {"type": "step-start"}, stopped]);
    let view = model_view(&exported(&[user("1", json!([text("Go")])), assistant("2", steps)]).entries);
    let call = r#"call bash: {"command":"ls"}"#;
    let cleared = "result: [Old tool result content cleared]";
    assert_eq!(view, ["user: Go", "assistant: After.", call, cleared, "assistant: ", call, "result: half"]);
}

#[test]
fn a_compaction_counts_once_it_is_answered() {
    let mut summary = assistant("4", json!([text("Summary")]));
    (summary["info"]["summary"], summary["info"]["parentID"]) = (true.into(), "3".into());
    let marker = user("3", json!([{"type": "compaction", "tail_start_id": "2"}]));
    let messages = [user("1", json!([text("Old")])), assistant("2", json!([text("Kept")])), marker, summary];
    assert_eq!(model_view(&exported(&messages[..3]).entries), ["user: Old", "assistant: Kept"]);
    assert_eq!(model_view(&exported(&messages).entries), ["user: Summary", "assistant: Kept"]);
}

#[test]
fn reads_the_files_from_before_sqlite() {
    let scratch = Scratch::new();
    let write =
        |path: &str, record: Value| scratch.write(format!("moved/storage/{path}.json"), record.to_string());
    write("session/global/ses_1", json!({"id": "ses_1", "title": "Old", "directory": "/shop"}));
    for (id, role, created) in [("msg_b", "user", 1), ("msg_a", "assistant", 2)] {
        write(&format!("message/ses_1/{id}"), json!({"id": id, "role": role, "time": {"created": created}}));
        write(&format!("part/{id}/prt_1"), text(id));
    }
    let env = scratch.env.clone().with_var("OPENCODE_DATA_HOME", "~/moved");
    assert_eq!(OPENCODE.store.roots(&env)[0], OPENCODE.store.roots(&scratch.env)[0], "writes do not move");
    let (session, _) = OPENCODE.store.scan(&env).unwrap().remove(0);
    let transcript = OPENCODE.store.read(&env, &session).unwrap();
    assert_eq!(model_view(&transcript.entries), ["user: msg_b", "assistant: msg_a"]);
    assert!(transcript.meta.is_stranded && transcript.meta.cursor.is_none());
    assert_eq!(OPENCODE.store.peek(&env, &session).unwrap().first_message, "msg_b");

    write("message/ses_1/..", json!({}));
    let other = write("session/global/ses_2", json!({}));
    let plan = OPENCODE.editor.unwrap().delete(&env, &session).unwrap();
    session_core::write::WriteLock::acquire(&env).unwrap().commit(plan).unwrap();
    assert_eq!(files::walk(&env.home().join("moved"), 4, &|_| true).unwrap(), [other]);
}

#[test]
fn reads_an_older_schema_and_leaves_no_file() {
    let fixture = Fixture::named(OPENCODE.id, "tools");
    let scratch = fixture.scratch();
    let older =
        ["path", "metadata", "agent", "model"].map(|column| format!("ALTER TABLE session DROP {column};"));
    let path = fixture.locate(&OPENCODE, &scratch).path;
    Connection::open(&path).unwrap().execute_batch(&(older.concat() + "DROP TABLE event_sequence")).unwrap();

    let before = scratch.files();
    let (session, _) = OPENCODE.store.scan(&scratch.env).unwrap().remove(0);
    assert_eq!(OPENCODE.store.read(&scratch.env, &session).unwrap().turns().count(), 4);
    assert_eq!(OPENCODE.sniff(&scratch.env, &path, "SQLite format 3\0"), Some(session));
    assert_eq!(scratch.files(), before);
}

#[test]
fn sees_what_a_running_agent_has_just_written() {
    let fixture = Fixture::named(OPENCODE.id, "tools");
    let scratch = fixture.scratch();
    let (session, before) = OPENCODE.store.scan(&scratch.env).unwrap().remove(0);
    let agent = Connection::open(&session.path).unwrap();
    let undo = "UPDATE session SET revert = json_object('messageID',
        (SELECT message_id FROM part WHERE data LIKE '%Fix it, and add%'))";
    agent.execute(undo, []).unwrap();

    assert_ne!(OPENCODE.store.scan(&scratch.env).unwrap()[0].1, before);
    let transcript = OPENCODE.store.read(&scratch.env, &session).unwrap();
    assert_eq!((transcript.turns().count(), transcript.meta.cursor.is_some()), (1, false));
    assert!(OPENCODE.store.peek(&scratch.env, &session).unwrap().last_message.starts_with("Why is"));
}

#[test]
fn a_file_that_is_no_database_is_named() {
    let scratch = Scratch::new();
    scratch.write(
        ".local/share/opencode/opencode.db",
        "not a database, but long enough to be taken for one".repeat(20),
    );
    let error = OPENCODE.store.find(&scratch.env, IdQuery::All).unwrap_err().to_string();
    assert!(error.contains("opencode.db") && error.contains("not a database"), "{error}");
}
