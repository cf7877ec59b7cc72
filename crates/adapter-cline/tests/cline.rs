//! Cline's recorded sessions, its extension's tasks, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_cline::CLINE;
use serde_json::{Value, json};
use session_core::Transcript;
use session_core::agent::{IdQuery, Locator, RunKind};
use testkit::laws::{self, Law};
use testkit::{Fixture, Scratch, fixtures, model_view, outline};

const SESSION: &str = ".cline/data/sessions/1_a/1_a.messages.json";

fn store(scratch: &Scratch, messages: Value) -> Locator {
    let document = json!({"version": 1, "messages": messages});
    Locator::new("1_a".parse().unwrap(), scratch.write(SESSION, format!("{document:#}")))
}

fn read(messages: Value) -> Transcript {
    let scratch = Scratch::new();
    CLINE.store.read(&scratch.env, &store(&scratch, messages)).unwrap()
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(CLINE.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&CLINE)));
        fixture.check_sniffing(&CLINE);
    }
}

#[test]
fn obeys_the_laws() {
    let excused = [
        (Law::InMemory, "Cline needs a manifest beside the messages"),
        (Law::Diffs, "Cline draws an edit from its arguments"),
    ];
    laws::check_all(&CLINE, Scratch::new, &excused);
}

#[test]
fn each_command_of_a_call_gets_its_own_result() {
    let transcript = read(json!([
        {"role": "user", "content": "<user_input mode=\"act\"><mode_notice>Now acting.</mode_notice>Go</user_input>"},
        {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "run_commands", "input": {"commands": ["ls", "false"]}}]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "content": [
            {"query": "ls", "result": "a.py", "success": true},
            {"query": "false", "result": "[Command exited with code 1]\nno", "error": "Command exited with code 1", "success": false},
        ]}]},
    ]));
    let calls: Vec<_> =
        transcript.entries[1].calls().iter().map(|call| (call.output(), call.exit_code())).collect();
    assert_eq!(calls, [("a.py".into(), None), ("no".into(), Some(1))]);
    assert_eq!(transcript.entries[0].text(), "Go");
}

#[test]
fn an_insertion_is_not_taken_for_a_write() {
    let input = json!({"path": "/a.py", "new_text": "x", "insert_line": 3});
    let transcript = read(
        json!([{"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "editor", "input": input}]}]),
    );
    assert_eq!(transcript.entries[0].calls()[0].effects, []);
}

#[test]
fn a_compaction_is_ignored_once_a_message_that_it_stands_for_has_changed() {
    let fixture = Fixture::named(CLINE.id, "compacted");
    let scratch = fixture.scratch();
    let session = fixture.locate(&CLINE, &scratch);
    scratch.write(&session.path, std::fs::read_to_string(&session.path).unwrap().replace("a typo", "a slip"));
    let view = model_view(&CLINE.store.read(&scratch.env, &session).unwrap().entries).join("\n");
    assert!(view.contains("a slip") && !view.contains("Context summary"), "{view}");
}

#[test]
fn a_compaction_does_not_count_the_error_of_a_failed_request() {
    let fixture = Fixture::named(CLINE.id, "compacted");
    let scratch = fixture.scratch();
    let session = fixture.locate(&CLINE, &scratch);
    let error = r#""messages": [{"role": "assistant", "content": "429", "metadata": {"displayOnly": true}},"#;
    scratch.write(
        &session.path,
        std::fs::read_to_string(&session.path).unwrap().replace(r#""messages": ["#, error),
    );
    let read = CLINE.store.read(&scratch.env, &session).unwrap();
    assert_eq!(model_view(&read.entries), model_view(&fixture.read(&CLINE).entries));
}

#[test]
fn deleting_takes_the_sub_agents_and_the_row() {
    let fixture = Fixture::named(CLINE.id, "tools");
    let scratch = fixture.scratch();
    let session = fixture.locate(&CLINE, &scratch);
    scratch
        .write(session.path.with_file_name("agent_1.messages.json"), std::fs::read(&session.path).unwrap());
    let child =
        &CLINE.store.find(&scratch.env, IdQuery::Prefix(&format!("{}__agent_1", session.id))).unwrap()[0];
    assert_eq!(CLINE.store.peek(&scratch.env, child).unwrap().kind, RunKind::Subagent);
    assert_eq!(fixture.rename_and_delete(&CLINE, &scratch), ["sessions.db"]);
    let index = rusqlite::Connection::open(scratch.env.home().join(".cline/data/db/sessions.db")).unwrap();
    assert!(!index.prepare("SELECT 1 FROM sessions").unwrap().exists([]).unwrap());
}

#[test]
fn a_task_of_the_extension_is_never_changed() {
    let fixture = Fixture::named(CLINE.id, "extension");
    let scratch = fixture.scratch();
    let (task, editor) = (fixture.locate(&CLINE, &scratch), CLINE.editor.unwrap());
    assert!(
        editor.delete(&scratch.env, &task).is_err() && editor.retitle(&scratch.env, &task, "New").is_err()
    );
    assert!(CLINE.store.read(&scratch.env, &task).unwrap().meta.cursor.is_none());
}

#[test]
fn a_spent_plan_is_told_from_a_reply_with_the_same_words() {
    let scratch = Scratch::new();
    let is_spent = |metadata: Value| {
        let content = json!([{"type": "text", "text": "You exceeded your current quota."}]);
        let session = store(
            &scratch,
            json!([{"role": "assistant", "content": content, "ts": 5, "metadata": metadata}]),
        );
        (CLINE.switching.unwrap().standing)(&scratch.env, &session)
            .unwrap()
            .quota
            .is_some_and(|quota| quota.is_spent)
    };
    assert!(is_spent(json!({"displayOnly": true, "displayRole": "error"})) && !is_spent(json!({})));
}

#[test]
fn a_task_that_is_not_in_the_editors_list_still_has_its_workspace() {
    let fixture = Fixture::named(CLINE.id, "extension");
    let scratch = fixture.scratch();
    scratch.write(".cline/data/state/taskHistory.json", "[]");
    let row = CLINE.store.peek(&scratch.env, &fixture.locate(&CLINE, &scratch)).unwrap();
    assert_eq!(row.workspace.unwrap(), "/tmp/demo/shop");
}

#[test]
fn a_slash_command_reads_as_it_was_typed() {
    let content = r#"<user_command slash="review">the "cart"</user_command>"#;
    assert_eq!(
        read(json!([{"role": "user", "content": content}])).entries[0].text(),
        r#"/review the "cart""#
    );
}
