//! Kills, full disks and hostile files: a session appears whole or not at all, and the next run works.
#![cfg(unix)]

use std::io::Write;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{fs, thread};

use camino::Utf8PathBuf;
use serde_json::json;

use crate::Home;

fn turns(home: &Home, range: std::ops::Range<usize>) -> String {
    let record = |line: usize| {
        let (role, text) = if line.is_multiple_of(2) {
            ("user", format!("turn {}", line / 2))
        } else {
            ("assistant", "word ".repeat(400))
        };
        let parent = line.checked_sub(1).map(|parent| parent.to_string());
        format!(
            "{}\n",
            json!({"type": role, "uuid": line.to_string(), "parentUuid": parent, "cwd": home.0.env.cwd(), "message": {"content": text}})
        )
    };
    (range.start * 2..range.end * 2).map(record).collect()
}

fn source(home: &Home, count: usize) -> Utf8PathBuf {
    home.0.write(".claude/projects/p/source.jsonl", turns(home, 0..count))
}

fn grow(path: &Utf8PathBuf, text: &str) {
    fs::OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn strays(home: &Home) -> Vec<Utf8PathBuf> {
    home.0.files().into_iter().filter(|file| file.file_name().unwrap().starts_with(".segue-")).collect()
}

/// Runs the command once to the end, and then kills it at moments spread over that time.
fn kill_rounds(
    home: &Home,
    arguments: &[&str],
    rounds: u32,
    mut before: impl FnMut(u32),
    mut check: impl FnMut(),
) {
    let start = Instant::now();
    home.run(arguments);
    let whole = start.elapsed();
    for round in 0..rounds {
        before(round);
        let mut child = home.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(whole * (round * 37 % rounds) / rounds);
        child.kill().and_then(|()| child.wait()).unwrap();
        check();
    }
    let run = home.run(arguments);
    assert_eq!((run.code, strays(home)), (0, Vec::new()), "{run}");
}

/// How many turns each copy has. Every line of each must be whole.
fn turns_in_copies(home: &Home) -> Vec<usize> {
    let copies = home
        .0
        .files()
        .into_iter()
        .filter(|file| file.as_str().contains("/.pi/") && file.extension() == Some("jsonl"));
    let count = |file: Utf8PathBuf| {
        let text = fs::read_to_string(file).unwrap();
        assert!(
            text.ends_with("}\n") && text.lines().rev().take(3).any(|line| line.contains("takes over here"))
        );
        text.matches("\"text\":\"turn ").count()
    };
    copies.map(count).collect()
}

#[test]
fn a_killed_conversion_leaves_a_whole_copy_or_none() {
    let home = Home::default();
    let path = source(&home, 30);
    let original = fs::read(&path).unwrap();
    let remove_copies = |_| {
        home.0
            .files()
            .iter()
            .filter(|file| file.as_str().contains("/.pi/") && file.extension() == Some("jsonl"))
            .for_each(|file| fs::remove_file(file).unwrap())
    };
    kill_rounds(&home, &["convert", "source", "--to", "pi"], 70, remove_copies, || {
        assert!(matches!(turns_in_copies(&home)[..], [] | [30]));
    });
    assert_eq!(fs::read(&path).unwrap(), original);
}

#[test]
fn a_killed_append_is_made_good_by_the_next_run() {
    let home = Home::default();
    let path = source(&home, 10);
    let add_turn = |round: u32| grow(&path, &turns(&home, 10 + round as usize..11 + round as usize));
    kill_rounds(&home, &["convert", "source", "--to", "pi"], 70, add_turn, || {
        assert_eq!(turns_in_copies(&home).len(), 1)
    });
    assert_eq!(turns_in_copies(&home), [80]);
}

#[test]
fn a_killed_indexer_loses_no_session() {
    let home = Home::default();
    let path = source(&home, 5);
    let add_turn = |round: u32| grow(&path, &turns(&home, 5 + round as usize..6 + round as usize));
    kill_rounds(&home, &["search", "turn"], 30, add_turn, || {});
    assert_eq!(home.json(&["search", "\"turn 34\""])[0]["id"], "source");
}

#[test]
fn a_source_that_is_being_written_and_cut_converts_or_fails_cleanly() {
    let home = Home::default();
    let path = source(&home, 200);
    let whole = turns(&home, 0..200);
    thread::scope(|scope| {
        let converting = scope
            .spawn(|| (0..10).map(|_| home.run(&["convert", "source", "--to", "codex"])).collect::<Vec<_>>());
        for length in (1000..whole.len()).step_by(7919).cycle().take_while(|_| !converting.is_finished()) {
            fs::write(&path, &whole[..length]).unwrap();
            thread::yield_now();
        }
        for run in converting.join().unwrap() {
            assert!(run.code == 0 || run.code == 1 && run.stderr.contains("source"), "{run}");
        }
    });
    fs::write(&path, whole).unwrap();
    let copy = home.json(&["convert", "source", "--to", "codex"]);
    assert_eq!((copy["last_message"].as_str(), strays(&home)), (Some("turn 199"), Vec::new()));
}

#[test]
fn a_store_that_cannot_be_written_is_named() {
    let home = Home::default();
    source(&home, 1);
    home.0.write(".pi/agent/sessions", "a file where the folder should be");
    let run = home.run(&["convert", "source", "--to", "pi"]);
    assert!(run.code == 1 && run.stderr.contains(".pi/agent/sessions"), "{run}");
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

    let capped = |arguments: &str| {
        let line = format!("ulimit -d 700000; exec {} {arguments}", env!("CARGO_BIN_EXE_segue"));
        home.run_command(
            Command::new("/bin/sh")
                .args(["-c", &line])
                .env_clear()
                .env("HOME", home.path())
                .env("RAYON_NUM_THREADS", "2"),
            "",
        )
    };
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
