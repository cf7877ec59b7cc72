//! Files and sessions that are made to do harm.

use std::process::Command;

use serde_json::json;

use super::{limited, source};
use crate::Home;

/// Its header says 60,000 pixels by 60,000: 14 GB decoded.
const HUGE_PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAA6mAAAOpgCAYAAACA0nVCAAAAC0lEQVR4nGNggAEAAAoAAX+AdF4AAAAASUVORK5CYII=";

/// An account export of 2.7 MB that holds 2 GB of spaces.
fn zip_bomb() -> Vec<u8> {
    let spaces_64k =
        [&b"\xec\xc1\x81\0\0\0\0\x80\x20\x95\xfd\x29\x17\xa9\x0a"[..], &[0; 63], b"\x6a\0\0\0\xff\xff"];
    let (name, data) =
        (&b"conversations.json"[..], [spaces_64k.concat().repeat(1 << 15), vec![3, 0]].concat());
    let words =
        |words: &[usize]| words.iter().flat_map(|word| (*word as u32).to_le_bytes()).collect::<Vec<_>>();
    // The version, flags and method; then the time, checksum, both sizes and the name's length.
    let header = [&[20, 0, 0, 0, 8, 0][..], &words(&[0, 0, data.len(), 2 << 30, name.len()])].concat();
    let member = [b"PK\x03\x04", &header[..], name, &data].concat();
    let listing = [b"PK\x01\x02\x14\0", &header[..], &[0; 14], name].concat();
    let end =
        [&b"PK\x05\x06\0\0\0\0\x01\0\x01\0"[..], &words(&[listing.len(), member.len()]), &[0, 0]].concat();
    [member, listing, end].concat()
}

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
    let run = capped(&format!("import --file {} --to pi", home.0.write("export.zip", zip_bomb())));
    assert!(run.code == 1 && run.stderr.contains("expands over 200-fold"), "{run}");

    let image =
        json!({"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": HUGE_PNG}});
    let record = json!({"type": "user", "uuid": "1", "cwd": home.path(), "message": {"content": [image]}});
    home.0.write(".claude/projects/p/image.jsonl", format!("{record}\n"));
    let run = capped("convert image --to pi");
    assert!(run.code == 0 && run.stderr.contains("1 attachment replaced by a note"), "{run}");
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
