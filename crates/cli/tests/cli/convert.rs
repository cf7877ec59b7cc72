use std::fs;

use insta::assert_snapshot;
use serde_json::json;
use testkit::in_json;

use crate::Home;

const TOOLS: &str = "ccca7401";

fn session(home: &Home, id: &str, workspace: &str, prompt: &str) {
    let record = json!({"type": "user", "uuid": "u1", "cwd": workspace, "timestamp": "2026-01-01T00:00:00Z", "message": {"content": prompt}});
    home.0.write(format!(".claude/projects/p/{id}.jsonl"), format!("{record}\n"));
}

#[test]
fn converts_and_ends_with_the_command_to_paste() {
    let home = Home::with(&["claude/tools"]);
    assert_snapshot!(home.run(&["convert", TOOLS, "--to", "codex", "--cwd", "."]));
    assert_snapshot!(home.run(&["convert", TOOLS, "--to", "Codex", "--cwd", "."]));
}

#[test]
fn a_dry_run_shows_every_loss_and_writes_nothing() {
    let home = Home::with(&["claude/crash-padding"]);
    let before = home.0.files();
    assert_snapshot!(home.run(&[
        "convert",
        "latest",
        "--to",
        "pi",
        "--cwd",
        ".",
        "--scope",
        "1",
        "--dry-run"
    ]));
    assert_eq!(home.0.files(), before);
}

#[test]
fn json_has_the_promised_names() {
    let home = Home::with(&["codex/tools"]);
    let copy = home.json(&["convert", "codex", "--to", "claude", "--cwd", "."]);
    let id = copy["id"].as_str().unwrap();
    assert_eq!(copy["resume"], json!(["claude", "--resume", id]));
    assert_eq!(copy["report"]["carried"], json!({"turns": 3, "replies": 9, "calls": 7, "images": 0}));
    let (listed, info) = (home.json(&["list"]), home.json(&["info", id]));
    assert_eq!(listed.as_array().unwrap().len(), 1);
    for name in ["id", "provider", "workspace", "first_message", "last_message", "title", "path"] {
        assert!(
            copy[name].is_string() && copy[name] == listed[0][name] && copy[name] == info[name],
            "{name}"
        );
    }
    assert_eq!(
        (&info["copies"][0]["provider"], &info["copies"][0]["original"]),
        (&json!("codex"), &json!(true))
    );
}

#[test]
fn bad_input_gets_an_error_that_says_what_to_do() {
    let home = Home::default();
    session(&home, "ab1", "/gone", "First");
    session(&home, "ab2", "/gone", "Second");
    home.0.write("shop/notes.txt", "not a session");
    home.0.write(".claude/projects/p/torn.jsonl", "{\"type\":\"user\",\"uu");
    let runs = ["zz", "ab", "ab1", "notes.txt", "torn", "pi"]
        .map(|name| home.run(&["convert", name, "--to", "pi"]).to_string());
    assert_snapshot!(runs.concat());
    assert_eq!(home.run(&["convert", "ab1", "--to", "nobody"]).code, 2);
}

#[test]
fn a_session_is_named_by_id_title_or_path() {
    let home = Home::default();
    session(&home, "ab1", "/gone", "Fix the cart");
    session(&home, "ab12", "/gone", "Other");
    fs::copy(home.path().join(".claude/projects/p/ab1.jsonl"), home.path().join("shop/ab1.txt")).unwrap();
    for name in ["ab1", "claude:ab1", "Fix the cart", "ab1.txt", "../.claude/projects/p/ab1.jsonl"] {
        assert_eq!(home.json(&["info", name])["id"], "ab1", "{name}");
    }
}

#[test]
fn latest_is_here_before_anywhere() {
    let home = Home::with(&["pi/tools"]);
    home.0.write("shop/.git/worktrees/other/commondir", "../..\n");
    home.0.write("other/.git", format!("gitdir: {}/shop/.git/worktrees/other\n", home.path()));
    assert_eq!(home.json(&["info", "latest"])["provider"], "pi");
    session(&home, "old", home.path().join("other/src").as_str(), "In a worktree");
    assert_eq!(home.json(&["info", "latest"])["id"], "old");
}

#[test]
fn secrets_are_masked_unless_allowed() {
    let (home, secret) = (Home::default(), ["ghp_", "Zq3vT8mK1xW5nB7cR2dY9fH4jL6sP0aGuE1o"].concat());
    session(&home, "s1", home.0.env.cwd().as_str(), &format!("Use {secret} to push"));
    let stored = |flags: &[&str]| {
        let copy = home.json(&[&["convert", "s1", "--to", "pi"], flags].concat());
        assert!(!copy.to_string().contains(&secret));
        fs::read_to_string(copy["path"].as_str().unwrap()).unwrap().contains(&secret)
    };
    assert_eq!([stored(&[]), stored(&["--allow-secrets"]), stored(&[])], [false, true, false]);
}

#[test]
fn conversions_at_once_give_one_copy() {
    let home = Home::with(&["pi/tools"]);
    let convert = || home.json(&["convert", "01a2d53e", "--to", "claude", "--cwd", "."])["id"].clone();
    let ids: Vec<_> = std::thread::scope(|scope| {
        [(); 16].map(|()| scope.spawn(convert)).map(|thread| thread.join().unwrap()).into()
    });
    assert!(ids.iter().all(|id| *id == ids[0]));
    assert_eq!(home.0.files().iter().filter(|file| file.as_str().contains(".claude")).count(), 1);
}

#[cfg(unix)]
#[test]
fn a_copy_is_private_and_a_failed_write_leaves_nothing() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&["claude/tools"]);
    let limited = format!(
        "trap '' XFSZ; ulimit -f 4; exec {} convert {TOOLS} --to codex --cwd .",
        env!("CARGO_BIN_EXE_segue")
    );
    let mut command = std::process::Command::new("/bin/sh");
    let run = home.run_command(
        command.args(["-c", &limited]).env_clear().env("HOME", home.path()).current_dir(home.path()),
        "",
    );
    assert!(run.code == 1 && run.stderr.contains("free some space"), "{run}");
    assert!(!home.path().join(".codex").exists());

    let copy = home.json(&["convert", TOOLS, "--to", "codex", "--cwd", "."]);
    assert_eq!(fs::metadata(copy["path"].as_str().unwrap()).unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(unix)]
#[test]
fn resume_becomes_the_agent_in_the_workspace() {
    let home = Home::default();
    let workspace = home.0.write("it's $(here)/file", "").parent().unwrap().to_owned();
    session(&home, "s1", workspace.as_str(), "Go");
    assert_snapshot!(home.run(&["codex"]));
    for agent in ["claude", "pi"] {
        home.install(agent, "pwd; echo \"${0##*/}\" \"$@\"; exit 7");
    }
    assert_snapshot!(home.run(&["resume", "s1", "--yolo", "--", "--model", "a;b"]));
    assert_snapshot!(home.run(&["pi"]));

    let pasted = home.run(&["info", "s1"]).stdout.lines().last().unwrap().to_owned();
    let run = home.run_command(
        std::process::Command::new("/bin/sh").args(["-c", &pasted]).env("PATH", home.path().join("bin")),
        "",
    );
    assert_eq!(run.stdout, format!("{workspace}\nclaude --resume s1\n"));
}

#[test]
fn a_branch_is_a_native_fork_that_stands_alone() {
    let home = Home::with(&["claude/tools"]);
    let original = home.json(&["info", TOOLS])["path"].as_str().unwrap().to_owned();
    fs::write(
        &original,
        fs::read_to_string(&original).unwrap().replace("/tmp/demo/claude-shop", &in_json(home.0.env.cwd())),
    )
    .unwrap();
    let branch = home.json(&["branch", TOOLS, "--at", "2"]);
    let stored = fs::read_to_string(branch["path"].as_str().unwrap()).unwrap();
    assert!(
        stored.contains("\"signature\"")
            && stored.contains("Added the discount")
            && !stored.contains("half of 10")
    );
    assert_eq!(home.json(&["info", branch["id"].as_str().unwrap()])["copies"], json!([]));
    assert_snapshot!(home.run(&["branch", TOOLS, "--at", "4"]));
}
