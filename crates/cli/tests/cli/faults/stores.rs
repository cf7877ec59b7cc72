//! Stores that are full, read-only, being written, or wanted by many at once.

use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::Command;
use std::{fs, thread};

use super::{configured, contents, grow, limited, source, strays, turns};
use crate::Home;

/// No file may grow past one block, which fails a write as a full disk does.
const FULL: &str = "ulimit -f 1";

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
fn a_full_disk_leaves_copies_and_settings_as_they_were() {
    let (home, [a, b, c]) = configured();
    let path = source(&home, 10);
    let copy = home.json(&["convert", "source", "--to", "pi"])["path"].as_str().unwrap().into();
    grow(&path, &turns(&home, 10..11));
    [&a, &b, &c].iter().for_each(|file| grow(file, &"\n".repeat(1000)));
    let files = [a, b, c, copy];
    let (before, names) = (contents(&files), home.0.files());
    let commands = ["convert source --to pi", "convert source --to codex", "keep source", "setup"];
    for command in commands {
        let run = limited(&home, FULL, command);
        assert!(run.code == 1 && run.stderr.contains("free some space"), "{run}");
        assert_eq!((&contents(&files), strays(&home)), (&before, Vec::new()), "{command}");
        // What setup has installed by then stays, and the next run does the rest.
        assert!(command == "setup" || home.0.files() == names, "{command}");
    }
    let run = limited(&home, FULL, "convert source --to hermes");
    assert!(run.code == 1 && run.stderr.contains("free some space"), "{run}");
    assert!(limited(&home, FULL, "list").stdout.contains("turn 0"));
    limited(&home, FULL, "search turn");
    for command in commands.into_iter().chain(["convert source --to hermes", "search turn"]) {
        home.json(&command.split(' ').collect::<Vec<_>>());
    }
}

#[test]
fn a_read_only_store_can_be_read_and_is_named_when_written_to() {
    let home = Home::with(&["opencode/tools"]);
    source(&home, 1);
    home.0.write(".pi/agent/sessions/.keep", "");
    let shell = |line: &str| {
        assert!(Command::new("sh").args(["-c", line]).current_dir(home.path()).status().unwrap().success());
    };
    // Permissions do not bind root, and another user may not reach the build folder.
    let is_root = home.path().metadata().unwrap().uid() == 0;
    shell(&format!("cp {} segue && chmod -R a+rwX .", env!("CARGO_BIN_EXE_segue")));
    shell("chmod -R a-w .pi .claude .local/share");
    let run = |arguments: &[&str]| {
        let mut command = Command::new(home.path().join("segue"));
        command.args(arguments).env_clear().env("HOME", home.path()).current_dir(home.path());
        home.run_command(if is_root { command.uid(65534) } else { &mut command }, "")
    };
    let refused = run(&["convert", "source", "--to", "pi"]);
    assert!(refused.code == 1 && refused.stderr.contains(".pi/agent/sessions"), "{refused}");
    for session in ["source", "opencode"] {
        let run = run(&["convert", session, "--to", "codex", "--cwd", "."]);
        assert_eq!(run.code, 0, "{run}");
    }
    fs::set_permissions(home.path().join(".pi/agent/sessions"), PermissionsExt::from_mode(0o777)).unwrap();
    assert_eq!((run(&["convert", "source", "--to", "pi"]).code, strays(&home)), (0, Vec::new()));
    shell("chmod -R u+w .");
}

#[test]
fn sixteen_processes_of_every_kind_all_succeed() {
    let (home, files) = configured();
    let original = contents(&files);
    source(&home, 20);
    let commands = [
        &["convert", "source", "--to", "pi"][..],
        &["convert", "source", "--to", "codex"],
        &["search", "turn"],
        &["list"],
        &["keep", "source"],
    ];
    thread::scope(|scope| {
        for command in commands.iter().cycle().take(15).chain([&&["setup"][..]]) {
            scope.spawn(|| home.json(command));
        }
    });
    let copies = |agent| home.json(&["list", "--all", "--agent", agent]).as_array().unwrap().len();
    assert_eq!((copies("pi"), copies("codex"), strays(&home)), (1, 1, Vec::new()));
    home.json(&["setup", "--remove"]);
    assert_eq!(contents(&files), original);
}
