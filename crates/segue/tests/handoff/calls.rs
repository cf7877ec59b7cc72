//! Calls arrive as the target's own, and say what really happened.

use segue::Options;
use segue::core::{Entry, Transcript};
use serde_json::{Value, json};
use testkit::{Fixture, model_view};

use crate::world::{AGENTS, World};

/// One call of Claude Code's: its tool, its input, its result block and its `toolUseResult`.
type Step = (&'static str, Value, Value, Value);

fn step(tool: &'static str, input: Value, output: &str) -> Step {
    (tool, input, json!({"content": output}), Value::Null)
}

/// A Claude Code session that makes these calls, as `target` holds it.
fn copy_in(target: &str, steps: &[Step]) -> Transcript {
    let world = World::new();
    let mut records =
        vec![json!({"type": "user", "cwd": world.scratch.env.cwd(), "message": {"content": "Go."}})];
    for (id, (tool, input, result, card)) in steps.iter().enumerate() {
        let call = json!({"type": "tool_use", "id": format!("c{id}"), "name": tool, "input": input});
        let mut result = result.clone();
        (result["type"], result["tool_use_id"]) = ("tool_result".into(), call["id"].clone());
        records.push(json!({"type": "assistant", "message": {"content": [call]}}));
        records.push(json!({"type": "user", "message": {"content": [result]}, "toolUseResult": card}));
    }
    let line = |(index, mut record): (usize, Value)| {
        record["uuid"] = format!("r{index}").into();
        record["parentUuid"] = index.checked_sub(1).map(|parent| format!("r{parent}")).into();
        format!("{record}\n")
    };
    let lines: String = records.into_iter().enumerate().map(line).collect();
    world.scratch.write(".claude/projects/shop/original.jsonl", lines);
    world.convert(&world.segue.select("original").unwrap(), target).session.read_stored().unwrap()
}

fn calls(transcript: &Transcript) -> String {
    let calls = transcript.entries.iter().flat_map(Entry::calls);
    calls.map(|call| format!("{} {}\n", call.name, call.input.as_str())).collect()
}

#[test]
fn reads_and_searches_become_the_commands_that_codex_would_run() {
    let grep = json!({"pattern": "-x y", "path": "src", "glob": "*.py", "output_mode": "content", "-i": true, "-A": 2, "head_limit": 5});
    let steps = [
        step("Read", json!({"file_path": "/shop/a b.py", "offset": 10, "limit": 5}), "    10→x = 1"),
        step("Read", json!({"file_path": "/shop/a.py"}), "1\tx = 1"),
        step("Grep", grep, "src/a.py:1:-x y"),
        step("Grep", json!({"pattern": "total"}), "Found 1 file\na.py"),
        step("Glob", json!({"pattern": "**/*.py", "path": "src"}), "src/a.py"),
        step("LS", json!({"path": "/shop"}), "a.py"),
    ];
    insta::assert_snapshot!(calls(&copy_in("codex", &steps)));
}

#[test]
fn tasks_become_a_plan() {
    let steps = [
        step(
            "TaskCreate",
            json!({"subject": "Sift", "description": "Twice"}),
            "Task #1 created successfully: Sift",
        ),
        step("TaskCreate", json!({"subject": "Bake"}), "Task #2 created successfully: Bake"),
        step("TaskUpdate", json!({"taskId": "1", "status": "completed"}), "Updated task #1 status"),
        step("TaskList", json!({}), "#1 [completed] Sift\n#2 [in_progress] Bake"),
    ];
    insta::assert_snapshot!(calls(&copy_in("codex", &steps)));
}

#[test]
fn an_edit_of_part_of_a_line_is_a_patch_of_the_whole_line() {
    let input = json!({"file_path": "/shop/a.go", "old_string": "1", "new_string": "2", "replace_all": true});
    let lines = [" func rate() int {", "-  return 1 + 1", "+  return 2 + 2", " }"];
    let card = json!({
        "originalFile": "func rate() int {\n\treturn 1 + 1\n}\n",
        "structuredPatch": [{"oldStart": 1, "oldLines": 3, "newStart": 1, "newLines": 3, "lines": lines}],
    });
    let steps = [("Edit", input, json!({"content": "Updated."}), card)];
    let patch = calls(&copy_in("codex", &steps));
    assert!(patch.contains("@@\n func rate() int {\n-\treturn 1 + 1\n+\treturn 2 + 2\n }\n"), "{patch}");
    let edit = calls(&copy_in("pi", &steps));
    assert!(edit.starts_with("edit ") && edit.contains(r"\n\treturn 2 + 2\n"), "{edit}");
}

#[test]
fn a_failed_result_with_an_image_stays_failed_and_keeps_the_image() {
    let png =
        "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": png}});
    let result = json!({"is_error": true, "content": [{"type": "text", "text": "No such button."}, image]});
    let steps = [("mcp__browser__click", json!({}), result, Value::Null)];
    for target in &AGENTS[1..] {
        let mut copy = copy_in(target, &steps);
        assert_eq!(testkit::profile::faults(&copy.entries), [""; 0]);
        copy.remove_asides();
        let call = &copy.entries[1].calls()[0];
        assert_eq!(
            (call.failed(), &*call.output(), call.parts().len()),
            (true, "No such button.", 2),
            "{target}"
        );
    }
}

#[test]
fn a_patch_in_a_script_and_an_edit_with_an_instruction_are_edits() {
    let world = World::new();
    for (from, name, to, wanted) in [
        ("codex", "const-patch-script", "claude", "call Edit: "),
        ("gemini", "replace-to-codex", "claude", "call Edit: "),
        ("gemini", "replace-to-codex", "codex", "call apply_patch: "),
    ] {
        let source = Fixture::named(from.parse().unwrap(), name).read(world.segue.agent(from).unwrap().agent);
        let copy = world.hand_over(source, to, Options::default()).session.read_stored().unwrap();
        let call = model_view(&copy.entries).into_iter().find(|item| item.starts_with("call")).unwrap();
        assert!(
            call.starts_with(wanted) && !call.contains("instruction") && !call.contains("tools."),
            "{call}"
        );
    }
}
