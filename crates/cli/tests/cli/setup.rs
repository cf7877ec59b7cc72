//! `setup`, `/segue`, `carry`, `compound` and `doctor`.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::Home;

const SESSION: &str = "11111111-1111-4111-8111-111111111111";
const PRINT_ARGUMENTS: &str = r#"printf '%s\n' "$@""#;

/// With one Claude Code session in `shop`, and stand-ins for `agents`.
fn home_with(agents: &[&str]) -> Home {
    let home = Home::default();
    let line = |kind: &str, id: &str, parent: Option<&str>, text: &str| {
        let message = json!({"role": kind, "content": [{"type": "text", "text": text}]});
        json!({"type": kind, "uuid": id, "parentUuid": parent, "cwd": home.0.env.cwd(), "message": message})
    };
    let text = format!(
        "{}\n{}\n",
        line("user", "a", None, "Fix the cart"),
        line("assistant", "b", Some("a"), "Done.")
    );
    home.0.write(format!(".claude/projects/shop/{SESSION}.jsonl"), text);
    agents.iter().for_each(|agent| home.install(agent, PRINT_ARGUMENTS));
    home
}

/// What the hook that `setup` installed in Gemini CLI prints.
fn run_installed_hook(home: &Home, edit: impl Fn(&str) -> String, payload: &str) -> (i32, String) {
    let settings = std::fs::read(home.path().join(".gemini/settings.json")).unwrap();
    let settings: Value = serde_json::from_slice(&settings).unwrap();
    let command = edit(settings["hooks"]["BeforeAgent"][0]["hooks"][0]["command"].as_str().unwrap());
    let mut shell = std::process::Command::new("/bin/sh");
    let run = home.run_command(shell.args(["-c", &command]).env_clear().env("HOME", home.path()), payload);
    (run.code, run.stdout + &run.stderr)
}

fn slash_segue(home: &Home, session: &str, arguments: &str) -> String {
    let payload = json!({"session_id": session, "command_name": "segue", "command_args": arguments});
    let run = home.run_command(&mut home.command(&["hook", "claude"]), &payload.to_string());
    let answer: Value = serde_json::from_str(&run.stdout).unwrap();
    assert_eq!((run.code, &answer["decision"]), (0, &json!("block")));
    answer["reason"].as_str().unwrap().into()
}

#[test]
fn setup_says_what_it_does_and_a_dry_run_writes_nothing() {
    let home = home_with(&["claude", "pi"]);
    let before = home.0.files();
    let dry_run =
        home.run(&["setup", "--dry-run"]).to_string().replace(env!("CARGO_BIN_EXE_segue"), "/bin/segue");
    assert_eq!(home.0.files(), before);
    let runs = [&["setup"][..], &["setup", "--remove"], &["setup", "--remove"]]
        .map(|arguments| home.run(arguments).to_string());
    insta::assert_snapshot!(format!("{dry_run}\n{}", runs.join("\n")));
    assert_eq!(Home::default().run(&["setup"]).code, 1);
}

#[test]
fn the_hook_is_silent_on_other_prompts_and_when_segue_is_gone() {
    let home = home_with(&["gemini"]);
    home.json(&["setup"]);
    home.0.write(".config/segue/config.toml", "not toml");
    let prompt = |text: &str| json!({"session_id": "1", "prompt": text}).to_string();
    for payload in
        [prompt("Fix it"), prompt("/segue is broken, mend it"), prompt(&"x".repeat(1 << 20)), "{".into()]
    {
        assert_eq!(run_installed_hook(&home, str::to_owned, &payload), (0, String::new()));
    }
    assert_eq!(
        run_installed_hook(&home, |command| format!("/gone{command}"), &prompt("Hi")),
        (0, String::new())
    );
    assert!(run_installed_hook(&home, str::to_owned, &prompt("/segue pi")).1.contains("\"block\""));
}

#[test]
fn slash_segue_hands_over_and_remembers_the_target() {
    let home = home_with(&["claude", "gemini", "pi"]);
    assert_eq!(slash_segue(&home, SESSION, ""), "segue: name the agent to go on in: gemini, pi");
    assert!(slash_segue(&home, SESSION, "emacs").contains("choose one of"));
    assert!(slash_segue(&home, "2222", "pi").contains("no conversation"));
    let first = slash_segue(&home, SESSION, "Pi");
    assert!(
        first.contains("Fix the cart\" is now in Pi: 1 turn.") && first.contains("&& pi --session "),
        "{first}"
    );
    assert_eq!(slash_segue(&home, SESSION, "").lines().last(), first.lines().last());
}

#[test]
fn run_by_an_agent_it_prints_the_command_instead_of_launching() {
    let home = home_with(&["claude", "pi"]);
    // The shell stands in for the agent's process, whatever runs the tests.
    let agent = home.path().join("claude");
    std::os::unix::fs::symlink("/bin/sh", &agent).unwrap();
    for arguments in ["pi", ""] {
        let mut shell = std::process::Command::new(&agent);
        shell.args(["-c", &format!("\"$0\" {arguments}; true"), env!("CARGO_BIN_EXE_segue")]).env_clear();
        shell
            .env("HOME", home.path())
            .env("PATH", home.path().join("bin"))
            .env("CLAUDE_CODE_SESSION_ID", SESSION);
        let run = home.run_command(&mut shell, "");
        assert!(
            run.stdout
                .contains("Quit Claude Code and run `segue pi`, or paste this into another terminal:\n\ncd "),
            "{run}"
        );
    }
}

#[test]
fn compound_plugins_are_installed_where_missing_and_only_those_are_removed() {
    let home = home_with(&[]);
    let script = r#"case $1 in
        list) echo npm:pi-subagents; [ ! -f "$HOME/log" ] || while read -r line; do echo "$line"; done < "$HOME/log" ;;
        *) echo "$*" >> "$HOME/log" ;;
    esac"#;
    home.install("pi", script);
    home.install("claude", r#"[ "$2" = list ] || { echo offline >&2; exit 1; }"#);
    home.json(&["setup", "--compound", "--dry-run"]);
    assert!(!home.path().join("log").exists());
    let run = home.run(&["setup", "--compound"]);
    assert!(run.code == 1 && run.stderr.contains("`claude` failed: offline"), "{run}");
    home.run(&["setup", "--compound"]);
    home.json(&["setup", "--remove"]);
    insta::assert_snapshot!(std::fs::read_to_string(home.path().join("log")).unwrap(), @r"
    install git:github.com/EveryInc/compound-engineering-plugin
    install npm:pi-ask-user
    remove git:github.com/EveryInc/compound-engineering-plugin
    remove npm:pi-ask-user
    ");
}

#[test]
fn compound_sends_the_pass_or_gives_it_to_paste() {
    let home = home_with(&["claude", "gemini"]);
    let lessons = format!("{}/.local/share/segue/learnings/shop-", home.path());
    let own = home.run(&["compound", SESSION]).stdout;
    assert!(own.starts_with(&format!("--resume\n{SESSION}\n--\nReview")) && own.contains(&lessons), "{own}");
    let other = home.run(&["compound", SESSION, "--in", "gemini"]).stdout;
    let (prompt, arguments) = other.split_once("\n\n").unwrap();
    assert_eq!(Some(prompt), own.lines().last());
    assert!(arguments.starts_with("--resume") && !arguments.contains("Review"), "{other}");
    assert!(arguments.contains(&format!("--include-directories={lessons}")), "{other}");
}

#[test]
fn carry_lists_previews_and_writes() {
    let home = Home::default();
    home.0.write(
        ".claude.json",
        r#"{"mcpServers": {"db": {"command": "db", "env": {"DB_TOKEN": "hunter2-Zq81xPlm"}}}}"#,
    );
    home.0.write("shop/.claude/commands/fix.md", "Fix $ARGUMENTS");
    home.0.write(".claude/CLAUDE.md", "Be brief.");
    let runs = [
        &["carry"][..],
        &["carry", "--to", "codex", "--dry-run"],
        &["carry", "mcp", "--to", "codex"],
        &["carry", "mcp", "--to", "codex"],
    ];
    insta::assert_snapshot!(runs.map(|arguments| home.run(arguments).to_string()).join("\n"));
}

#[test]
fn doctor_describes_each_agent() {
    let home = home_with(&[]);
    home.install("claude", "echo '2.1.358 (Claude Code)'");
    let run = home.run(&["doctor"]).to_string();
    insta::assert_snapshot!(run.split("\nNot installed").next().unwrap());
    assert!(run.contains("no sessions found\n  codex gemini"), "{run}");
}

#[test]
fn carry_writes_although_nobody_reads_what_it_prints() {
    let home = Home::default();
    home.0.write(".claude/CLAUDE.md", "Be brief.");
    let (_, closed) = std::io::pipe().unwrap();
    let mut command = home.command(&["carry", "--to", "codex"]);
    assert!(command.stdout(closed).output().unwrap().status.success());
    assert!(home.path().join(".codex/AGENTS.md").is_file());
}

#[test]
fn a_skill_may_have_more_files_than_can_be_open() {
    let home = Home::default();
    for name in (0..80).map(|number| number.to_string()).chain(["SKILL.md".into()]) {
        home.0.write(format!(".claude/skills/big/{name}"), "Text.");
    }
    let mut shell = std::process::Command::new("/bin/sh");
    shell.args(["-c", r#"ulimit -n 64; exec "$0" carry --to codex"#, env!("CARGO_BIN_EXE_segue")]);
    let run = home.run_command(shell.env_clear().env("HOME", home.path()).current_dir(home.path()), "");
    assert!(home.path().join(".codex/skills/big/SKILL.md").is_file(), "{run}");
}

#[test]
fn a_plugin_whose_install_was_killed_is_still_removed() {
    let home = home_with(&[]);
    let script = r#"case $1 in
        list) [ ! -f "$HOME/install" ] || echo compound-engineering-plugin ;;
        install) : > "$HOME/install"; kill -9 $PPID ;;
        remove) : > "$HOME/remove" ;;
    esac"#;
    home.install("pi", script);
    assert_eq!(home.run(&["setup", "--compound"]).code, -1);
    home.json(&["setup", "--remove"]);
    assert!(home.path().join("remove").exists());
}
