//! Codex's recorded threads, its older formats, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_codex::CODEX;
use serde_json::{Value, json};
use session_core::agent::{Hold, IdQuery, Locator};
use session_core::{Loss, Transcript};
use testkit::{Fixture, Scratch, fixtures, laws, model_view, outline};

const THREAD: &str = "01a2d544-4ab8-7fb2-aed4-b2cb376ddad0";

fn line(kind: &str, payload: Value) -> Value {
    json!({"timestamp": "2026-01-01T00:00:00.000Z", "type": kind, "payload": payload})
}

fn say(role: &str, text: &str) -> Value {
    line(
        "response_item",
        json!({"type": "message", "role": role, "content": [{"type": "input_text", "text": text}]}),
    )
}

fn read_file(extension: &str, content: impl AsRef<[u8]>) -> Transcript {
    let scratch = Scratch::new();
    scratch.write(format!(".codex/sessions/rollout-2026-01-01-{THREAD}.{extension}"), content);
    CODEX.store.read(&scratch.env, &find(&scratch)).unwrap()
}

fn find(scratch: &Scratch) -> Locator {
    CODEX.store.find(&scratch.env, IdQuery::Prefix(THREAD)).unwrap().remove(0)
}

fn rollout(lines: &[Value]) -> String {
    let header = line("session_meta", json!({"id": THREAD, "cwd": "/shop", "originator": "codex-tui"}));
    [&[header], lines].concat().iter().map(|line| format!("{line}\n")).collect()
}

fn view(lines: &[Value]) -> Vec<String> {
    model_view(&read_file("jsonl", rollout(lines)).entries)
}

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(CODEX.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&CODEX)));
        fixture.check_row(&CODEX);
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&CODEX, Scratch::new, &[]);
}

#[test]
fn reads_compressed_and_single_object_rollouts() {
    let compressed = zstd::encode_all(rollout(&[say("user", "hello")]).as_bytes(), 0).unwrap();
    let whole = json!({"session": {"id": THREAD, "timestamp": "2025-05-01T00:00:00Z"}, "items": [say("user", "hello")["payload"]]});
    for transcript in [read_file("jsonl.zst", compressed), read_file("json", format!("{whole:#}"))] {
        assert_eq!(model_view(&transcript.entries), ["user: hello"]);
        assert!(transcript.meta.cursor.is_none());
    }
}

#[test]
fn an_old_compaction_repeats_the_prompts_and_a_rollback_undoes_it() {
    let turns = [
        say("user", "one"),
        say("assistant", "1"),
        say("user", "two"),
        line("compacted", json!({"message": "summary"})),
    ];
    assert_eq!(
        view(&turns),
        ["user: An earlier prompt: one", "user: An earlier prompt: two", "user: summary"]
    );
    let rollback = line("event_msg", json!({"type": "thread_rolled_back", "num_turns": 1}));
    assert_eq!(view(&[&turns[..], &[rollback]].concat()), ["user: one", "assistant: 1"]);
}

#[test]
fn a_notification_joins_the_output_of_its_script() {
    let output = |text| {
        line("response_item", json!({"type": "custom_tool_call_output", "call_id": "c", "output": text}))
    };
    let script = line(
        "response_item",
        json!({"type": "custom_tool_call", "call_id": "c", "name": "exec", "input": "notify(1)"}),
    );
    assert_eq!(view(&[say("user", "go"), script, output("done"), output("late")])[3], "result: done\nlate");
}

#[test]
fn a_prompt_that_starts_with_a_tag_is_a_prompt() {
    let editor = "# Context from my IDE setup:\na.rs\n## My request for Codex:\nFix it";
    let view = view(&[
        say("user", "<environment_context>x</environment_context>"),
        say("user", "<b>bold</b>"),
        say("user", editor),
    ]);
    assert_eq!(view, ["user: <b>bold</b>", "user: Fix it", "user: # Context from my IDE setup:\na.rs\n"]);
}

#[test]
fn a_record_glued_to_a_torn_event_is_kept() {
    let torn = line("event_msg", json!({"type": "token_count", "info": "cut here"}))
        .to_string()
        .replace("here\"}}", "");
    let transcript = read_file("jsonl", format!("{}{torn}{}", rollout(&[]), say("user", "kept")));
    assert_eq!(
        (model_view(&transcript.entries), transcript.report.count(Loss::DamagedRecord)),
        (vec!["user: kept".into()], 1)
    );
}

#[test]
fn a_fork_keeps_its_base_from_being_deleted_and_reports_its_loss() {
    let fixture = Fixture::named(CODEX.id, "fork");
    let scratch = fixture.scratch();
    let (base, fork) = (find(&scratch), fixture.locate(&CODEX, &scratch));
    assert!(
        CODEX.editor.unwrap().delete(&scratch.env, &base).unwrap_err().to_string().contains(fork.id.as_str())
    );
    std::fs::remove_file(&base.path).unwrap();
    assert_eq!(CODEX.store.read(&scratch.env, &fork).unwrap().report.count(Loss::MissingHistory), 1);
}

#[test]
fn a_thread_is_busy_only_while_its_lock_is_held() {
    let scratch = Fixture::named(CODEX.id, "fork").scratch();
    scratch.write(format!(".codex/thread-writer-locks/{THREAD}.lock"), "");
    let hold = || CODEX.editor.unwrap().hold(&scratch.env, &find(&scratch), None);
    assert!(matches!((hold(), hold()), (Hold::Free(Some(_)), Hold::Busy)));
}

#[test]
fn titles_are_the_words_behind_desktop_wrappers_and_goals() {
    let scratch = Fixture::named(CODEX.id, "desktop-wrappers").scratch();
    let sessions = CODEX.store.find(&scratch.env, IdQuery::All).unwrap();
    let mut titles: Vec<_> =
        sessions.iter().map(|it| CODEX.store.peek(&scratch.env, it).unwrap().title).collect();
    titles.sort();
    assert_eq!(titles, ["Fix the sack counter DIROMAPEL.", "Sweep the loft", "Why is it grey?"]);
}

#[test]
fn a_prompt_that_is_both_drawn_and_sent_comes_once() {
    let drawn = || line("event_msg", json!({"type": "user_message", "message": "Go."}));
    for lines in [vec![drawn(), say("user", "Go.")], vec![say("user", "Go."), drawn()], vec![drawn()]] {
        assert_eq!(
            view(&[lines, vec![say("assistant", "Gone.")]].concat()),
            ["user: Go.", "assistant: Gone."]
        );
    }
}

#[test]
fn a_poll_is_a_wait_whose_output_has_no_header() {
    let call = json!({"type": "function_call", "name": "write_stdin", "call_id": "c", "arguments": r#"{"session_id":7}"#});
    let output =
        "Command: sh -c 'a\nb'\nChunk ID: 1\nWall time: 1 seconds\nProcess exited with code 2\nOutput:\noops";
    let result = json!({"type": "function_call_output", "call_id": "c", "output": output});
    let read = read_file("jsonl", rollout(&[line("response_item", call), line("response_item", result)]));
    let call = &read.entries[0].calls()[0];
    assert_eq!((call.is_shell(), call.exit_code(), &*call.output()), (true, Some(2), "oops"));
}

#[test]
fn an_unknown_part_is_told_and_an_extra_key_does_no_harm() {
    let parts = json!([{"type": "output_text", "text": "Done.", "refusal": null, "content": []}, {"type": "hologram"}]);
    let message = json!({"type": "message", "role": "assistant", "content": parts, "output": null});
    let read = read_file("jsonl", rollout(&[line("response_item", message)]));
    assert_eq!(model_view(&read.entries), ["assistant: Done."]);
    assert_eq!(read.report.examples(Loss::UnknownBlock), ["hologram"]);
}

#[test]
fn a_list_finds_a_name_that_was_set_in_an_earlier_turn() {
    let named = line("event_msg", json!({"type": "thread_name_updated", "thread_name": "Flour"}));
    let lines = [say("user", "one"), named, say("user", "two"), say("user", "three")];
    let scratch = Scratch::new();
    scratch.write(format!(".codex/sessions/rollout-2026-01-01-{THREAD}.jsonl"), rollout(&lines));
    assert_eq!(CODEX.store.peek(&scratch.env, &find(&scratch)).unwrap().title, "Flour");
}
