//! Files and sessions that are made to do harm.

use std::process::Command;

use serde_json::json;

use super::{limited, source};
use crate::Home;

#[test]
fn hostile_files_are_refused_in_little_memory_and_hide_nothing() {
    let home = Home::default();
    source(&home, 1);
    let fifo = home.path().join(".claude/projects/p/fifo.jsonl");
    assert!(Command::new("mkfifo").arg(&fifo).status().unwrap().success());
    home.0.write(
        ".claude/projects/p/deep.jsonl",
        format!(
            "{{\"type\":\"user\",\"uuid\":\"1\",\"message\":{{\"content\":{}",
            "[{\"content\":".repeat(100_000)
        ),
    );
    // A frame of 80,000 blocks that each repeat one byte 131,072 times: 10 GB.
    let bomb = [&[0x28, 0xb5, 0x2f, 0xfd, 0x00, 0x58][..], &[0x02, 0x00, 0x10, b'x'].repeat(80_000)].concat();
    home.0.write(".codex/sessions/rollout-2026-01-01-b0b0b0b0-0000-7000-8000-000000000000.jsonl.zst", bomb);

    let capped = |arguments: &str| limited(&home, "ulimit -d 700000", arguments);
    for (session, cause) in [(fifo.as_str(), "not a regular file"), ("deep", "damage"), ("b0b0", "limit")] {
        let run = capped(&format!("convert {session} --to pi"));
        assert!(run.code == 1 && run.stderr.contains(cause), "{run}");
    }
    assert!(capped("list").stdout.contains("turn 0"));
}

#[test]
fn a_session_cannot_add_an_argument_or_drive_the_terminal() {
    let home = Home::default();
    let workspace = home.0.write("a'; touch pwned; '\x1b[2J\n/file", "").parent().unwrap().to_owned();
    let record = json!({"type": "user", "uuid": "1", "cwd": workspace, "message": {"content": "\x1b]0;title\x07 $(touch pwned)"}});
    for id in ["--yolo", "sound"] {
        home.0.write(format!(".claude/projects/p/{id}.jsonl"), format!("{record}\n"));
    }
    home.install("pi", "echo \"$# arguments\"");
    assert_eq!(home.json(&["list"]).as_array().unwrap().len(), 1);
    let runs = [&["list"][..], &["info", "sound"], &["convert", "sound", "--to", "pi"]]
        .map(|arguments| home.run(arguments));
    assert!(runs.iter().all(|run| run.code == 0 && !run.to_string().contains(['\x1b', '\x07'])));

    let pasted = format!("PATH={}/bin; {}", home.path(), runs[2].stdout);
    let run = home.run_command(Command::new("bash").args(["-c", &pasted]).current_dir(home.path()), "");
    assert_eq!(run.stdout, "2 arguments\n");
    assert!(home.0.files().iter().all(|file| file.file_name() != Some("pwned")));
}
