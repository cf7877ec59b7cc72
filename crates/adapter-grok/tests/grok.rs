//! Grok's recorded sessions, how its two logs are joined, its store, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_grok::GROK;
use serde_json::{Value, json};
use session_core::Transcript;
use session_core::agent::{Hold, IdQuery, Locator};
use session_core::env::Process;
use session_core::marks::Receipt;
use session_core::write::WriteLock;
use testkit::{FakeSystem, Scratch, fixtures, laws, model_view, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(GROK.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&GROK)));
    }
}

#[test]
fn obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [(Law::InMemory, "a session is three files")];
    laws::check_all(&GROK, Scratch::new, &excused);
}

#[test]
fn a_workspace_with_a_long_path_gets_a_short_folder() {
    use testkit::laws::Law;
    let excused = [(Law::InMemory, "a session is three files")];
    laws::check_all(
        &GROK,
        || {
            let mut scratch = Scratch::new();
            let deep = scratch.write(format!("{}/Café shop/README", "é".repeat(100)), "");
            scratch.env = scratch.env.clone().with_cwd(deep.parent().unwrap());
            scratch
        },
        &excused,
    );
}

fn session(scratch: &Scratch, id: &str, kind: &str, chat: &[Value], updates: &[Value]) -> Locator {
    let lines = |records: &[Value]| records.iter().map(|record| format!("{record}\n")).collect::<String>();
    let write = |name: &str, text: String| scratch.write(format!(".grok/sessions/%2Fshop/{id}/{name}"), text);
    write("summary.json", json!({"info": {"id": id, "cwd": "/shop"}, "session_kind": kind}).to_string());
    write("updates.jsonl", lines(updates));
    Locator::new(id.parse().unwrap(), write("chat_history.jsonl", lines(chat)))
}

fn read(chat: &[Value], updates: &[Value]) -> Transcript {
    let scratch = Scratch::new();
    GROK.store.read(&scratch.env, &session(&scratch, "s1", "", chat, updates)).unwrap()
}

fn update(event: u8, update: Value) -> Value {
    json!({"params": {"update": update, "_meta": {"eventId": event.to_string()}}})
}

/// A turn as the model's log has it, and as the screen's.
fn turn(index: u8, prompt: &str, reply: &str) -> (Vec<Value>, Vec<Value>) {
    let query = format!("<user_query>\n{prompt}\n</user_query>");
    let typed = json!({"sessionUpdate": "user_message_chunk", "content": {"text": prompt}, "_meta": {"promptIndex": index}});
    let said = json!({"sessionUpdate": "agent_message_chunk", "content": {"text": reply}});
    (
        vec![
            json!({"type": "user", "content": query, "prompt_index": index}),
            json!({"type": "assistant", "content": reply}),
        ],
        vec![update(2 * index, typed), update(2 * index + 1, said)],
    )
}

#[test]
fn a_compaction_keeps_ids_and_a_rewind_across_it_undoes_it() {
    let (first, second, third) =
        (turn(0, "one", "Done."), turn(1, "two", "Done."), turn(2, "three", "Done."));
    let whole =
        read(&[&first.0[..], &second.0, &third.0].concat(), &[&first.1[..], &second.1, &third.1].concat());
    let ids = |transcript: &Transcript| transcript.entries.iter().map(|entry| entry.id).collect::<Vec<_>>();

    let checkpoint = update(9, json!({"sessionUpdate": "compaction_checkpoint"}));
    let mut updates = [&first.1[..], &second.1, &[checkpoint], &third.1].concat();
    let summary = json!({"type": "user", "content": "summary", "synthetic_reason": "compaction_meta"});
    let compacted = read(&[&[summary][..], &third.0].concat(), &updates);
    assert_eq!(model_view(&compacted.entries), ["user: summary", "user: three", "assistant: Done."]);
    assert_eq!([&ids(&compacted)[..4], &ids(&compacted)[5..]].concat(), ids(&whole));

    updates.push(update(10, json!({"sessionUpdate": "rewind_marker", "target_prompt_index": 1})));
    let rewound = read(&first.0, &updates);
    assert_eq!(model_view(&rewound.entries), ["user: one", "assistant: Done."]);
    assert_eq!(ids(&rewound), ids(&whole)[..2]);
}

#[test]
fn an_append_that_reached_only_the_screen_s_log_was_not_received() {
    let (first, mut second) = (turn(0, "one", "first"), turn(1, "two", "second"));
    second.1[1]["segue"] = json!({"id": "1", "by": "pi"});
    let receipt: Receipt = ["1".parse().unwrap()].into_iter().collect();
    let receipt = update(9, json!({"sessionUpdate": "segue", "receipt": receipt}));
    let updates = [&first.1[..], &second.1, &[receipt]].concat();

    let cut_short = read(&first.0, &updates);
    assert_eq!((cut_short.entries.len(), cut_short.received.len()), (2, 0));
    let complete = read(&[first.0, second.0].concat(), &updates);
    assert_eq!((complete.entries.len(), complete.received.len()), (4, 1));
}

#[test]
fn only_a_session_that_a_live_process_has_open_is_busy() {
    let scratch =
        Scratch::with_system(FakeSystem::default().with_process(Process { pid: 7, ..Process::default() }));
    scratch.write(
        ".grok/active_sessions.json",
        r#"[{"session_id":"open","pid":7},{"session_id":"crashed","pid":8}]"#,
    );
    let hold = |id| GROK.editor.unwrap().hold(&scratch.env, &session(&scratch, id, "", &[], &[]), None);
    assert!(matches!((hold("open"), hold("crashed")), (Hold::Busy, Hold::Free(_))));
}

#[test]
fn deleting_takes_sub_agents_and_typed_prompts_along() {
    let scratch = Scratch::new();
    let [parent, _, other] = [("parent", ""), ("child", "subagent"), ("other", "")]
        .map(|(id, kind)| session(&scratch, id, kind, &[], &[]));
    for link in ["child", "other"] {
        scratch.write(parent.path.with_file_name(format!("subagents/{link}/meta.json")), "{}");
    }
    let kept = "{\"session_id\":\"other\"}\n";
    let prompts = scratch.write(
        ".grok/sessions/%2Fshop/prompt_history.jsonl",
        format!("{{\"session_id\":\"parent\"}}\n{kept}"),
    );

    let (editor, mut lock) = (GROK.editor.unwrap(), WriteLock::acquire(&scratch.env).unwrap());
    lock.commit(editor.delete(&scratch.env, &parent).unwrap()).unwrap();
    lock.commit(editor.retitle(&scratch.env, &other, "Named").unwrap()).unwrap();
    assert_eq!(GROK.store.peek(&scratch.env, &other).unwrap().title, "Named");
    assert_eq!(GROK.store.find(&scratch.env, IdQuery::All).unwrap(), [other]);
    assert_eq!(std::fs::read_to_string(prompts).unwrap(), kept);
}

#[test]
fn the_window_is_that_of_the_user_s_model() {
    let scratch = Scratch::new();
    let window = || GROK.writer.unwrap().profile(&scratch.env, scratch.env.cwd()).window;
    assert_eq!(window(), 500_000);
    scratch.write(
        ".grok/config.toml",
        "\u{feff}[models]\r\ndefault = \"local\"\r\n[model.local]\r\ncontext_window = 32000\r\n",
    );
    assert_eq!(window(), 32_000);
}
