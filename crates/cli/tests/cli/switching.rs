//! Waiting behind an agent, `run`, `status` and `init`. Shell scripts stand in for the agents.
#![cfg(unix)]

use std::fs::File;
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::ExitStatus;

use nix::sys::termios::tcgetattr;
use serde_json::{Value, json};

use crate::Home;

const SESSION: &str = "11111111-1111-4111-8111-111111111111";
const FILE: &str = ".claude/projects/shop/11111111-1111-4111-8111-111111111111.jsonl";
const RESET: &str = "2099-01-02T17:00:00Z";
/// What every stand-in can do. `hook` gives segue a request as an agent does, and `idle` waits to be closed.
const TOOLS: &str = r#"PATH=$PATH:/usr/bin:/bin
echo "<${0##*/} ${CLAUDE_CONFIG_DIR##*/} $*>"
hook() { segue hook "${0##*/}" < "$HOME/$1"; }
record() { sed "s/@NOW@/$(date -u +%Y-%m-%dT%H:%M:%S).999Z/" "$HOME/$1" >> "$HOME/$FILE"; }
idle() { exec sleep 60; }"#;

/// With one finished turn in Claude Code, a Pi that ends at once, and the records and requests that scripts use.
fn home() -> Home {
    let home = Home::default();
    let record = |kind: &str, id: &str, parent: Option<&str>, time: &str, content: Value| {
        let message = json!({"role": kind, "content": content});
        json!({"type": kind, "uuid": id, "parentUuid": parent, "cwd": home.0.env.cwd(), "timestamp": time, "message": message})
    };
    let past = "2020-01-01T00:00:00Z";
    let turn = [
        record("user", "a", None, past, "Fix the cart".into()),
        record("assistant", "b", Some("a"), past, "Done.".into()),
    ];
    home.0.write(FILE, turn.map(|record| format!("{record}\n")).concat());
    let call = json!([{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "ls"}}]);
    home.0.write("call", format!("{}\n", record("assistant", "c", Some("b"), "@NOW@", call)));
    let mut limit = record("assistant", "d", Some("b"), "@NOW@", "You've hit your limit".into());
    limit["isApiErrorMessage"] = true.into();
    limit["quotaLimits"] =
        json!({"status": "rejected", "resetsAt": RESET.parse::<jiff::Timestamp>().unwrap().as_second()});
    home.0.write("limit", format!("{limit}\n"));
    home.0.write("prompt", json!({"session_id": SESSION, "prompt": "Go on"}).to_string());
    type_segue(&home, "pi");
    install(&home, "pi", "exit 0");
    std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_segue"), home.path().join("bin/segue")).unwrap();
    home
}

fn install(home: &Home, agent: &str, script: &str) {
    home.install(agent, &format!("FILE={FILE}\n{TOOLS}\n{script}"));
}

fn type_segue(home: &Home, arguments: &str) {
    home.0.write(
        "typed",
        json!({"session_id": SESSION, "command_name": "segue", "command_args": arguments}).to_string(),
    );
}

/// Runs segue on a terminal, checks that the terminal is left as it was, and returns all that it showed.
fn on_terminal(home: &Home, arguments: &[&str]) -> (ExitStatus, String) {
    let pty = nix::pty::openpty(None, None).unwrap();
    let (mut screen, terminal) = (File::from(pty.master), File::from(pty.slave));
    let before = tcgetattr(&terminal).unwrap();
    let [stdin, stdout, stderr] = [(); 3].map(|()| terminal.try_clone().unwrap());
    let mut segue =
        home.command(arguments).stdin(stdin).stdout(stdout).stderr(stderr).process_group(0).spawn().unwrap();
    let reader = std::thread::spawn(move || {
        // Other tests' children may have inherited the terminal, so a byte marks the end.
        let bytes =
            std::io::BufReader::new(&mut screen).bytes().map_while(Result::ok).take_while(|byte| *byte != 0);
        String::from_utf8_lossy(&bytes.collect::<Vec<_>>()).into_owned()
    });
    let status = segue.wait().unwrap();
    assert_eq!(tcgetattr(&terminal).unwrap().local_flags, before.local_flags);
    std::io::Write::write_all(&mut &terminal, &[0]).unwrap();
    (status, reader.join().unwrap())
}

/// The agents that were started, each with its account's folder and its arguments other than a session's id.
fn started(shown: &str) -> Vec<String> {
    let lines = shown.split('<').filter_map(|piece| piece.split_once(">\r\n")).map(|(line, _)| line);
    lines
        .map(|line| line.split_whitespace().filter(|word| word.len() != 36).collect::<Vec<_>>().join(" "))
        .collect()
}

#[test]
fn waiting_passes_on_the_exit_code_and_signals_and_restores_the_terminal() {
    let home = home();
    install(&home, "claude", "stty raw -echo; exit 7");
    let (status, shown) = on_terminal(&home, &["start", "claude"]);
    assert!(status.code() == Some(7) && shown.contains("\x1b[?25h"), "{status}: {shown}");
    install(&home, "claude", "stty raw; kill -9 $$");
    assert_eq!(on_terminal(&home, &["start", "claude"]).0.signal(), Some(9));
    install(
        &home,
        "claude",
        "hook prompt; trap 'exit 5' TERM; kill -TERM $PPID; while :; do sleep 0.05; done",
    );
    assert_eq!(on_terminal(&home, &["start", "claude"]).0.code(), Some(5));
}

#[test]
fn slash_segue_puts_the_next_agent_on_the_terminal_without_the_first_ones_arguments() {
    let home = home();
    install(&home, "claude", "hook typed; idle");
    let (status, shown) = on_terminal(&home, &["start", "claude", "--", "--dangerously-skip-permissions"]);
    assert_eq!(started(&shown), ["claude --dangerously-skip-permissions", "pi --session"], "{shown}");
    assert!(status.success() && shown.contains("\"Fix the cart\" is now in Pi"), "{shown}");
}

#[test]
fn approval_bypass_follows_only_from_the_segue_command() {
    let home = home();
    install(&home, "claude", "hook typed; idle");
    install(&home, "gemini", "exit 0");
    type_segue(&home, "gemini");
    assert_eq!(started(&on_terminal(&home, &["claude"]).1)[1], "gemini --resume");
    assert_eq!(started(&on_terminal(&home, &["start", "claude", "--yolo"]).1)[1], "gemini --resume --yolo");
}

#[test]
fn only_what_the_person_typed_between_turns_switches() {
    for (script, answer) in [
        (r#"sed -i.old 's|Go on|/segue pi|' ~/prompt; hook prompt; echo "Sent: $?""#, "Sent: 0"),
        ("record call; hook typed", "Claude Code is still working"),
        (
            &format!("CLAUDE_CODE_SESSION_ID={SESSION} segue pi < /dev/null"),
            "Quit Claude Code and run `segue pi`",
        ),
        (r#"sh -c 'cat "$HOME/typed" | segue hook claude; true'"#, "Quit Claude Code and run `segue pi`"),
    ] {
        let home = home();
        install(&home, "claude", &format!("{script}; sleep 0.3"));
        let (_, shown) = on_terminal(&home, &["start", "claude"]);
        assert!(started(&shown) == ["claude"] && shown.contains(answer), "{shown}");
    }
}

#[test]
fn a_hand_off_that_fails_leaves_the_person_in_the_first_agent_with_the_reason() {
    let home = home();
    install(&home, "claude", r#"[ "$1" = --resume ] && exit 0; hook typed; sleep 2"#);
    install(&home, "pi", "exit 3");
    let (_, shown) = on_terminal(&home, &["start", "claude"]);
    assert_eq!(started(&shown), ["claude", "pi --session", "claude --resume"]);
    assert!(shown.contains("Pi ended at once (exit status: 3). Going back to Claude Code."), "{shown}");

    home.0.write(".config/segue/config.toml", "[[folder]]\npath = '~/shop'\nshare_with = ['claude']");
    install(&home, "claude", "hook typed; sleep 0.3");
    let (_, shown) = on_terminal(&home, &["start", "claude"]);
    assert!(started(&shown) == ["claude"] && shown.contains("may not go to pi"), "{shown}");
}

#[test]
fn at_a_limit_it_goes_on_in_the_first_named_agent_that_may_have_the_conversation() {
    let home = home();
    let settings = "then = ['codex', 'gemini', 'pi']\n[[folder]]\npath = '~/shop'\nshare_with = ['claude', 'codex', 'pi']";
    home.0.write(".config/segue/config.toml", settings);
    install(&home, "gemini", "exit 0");
    install(&home, "claude", "hook prompt; record limit; idle");
    let (_, shown) = on_terminal(&home, &["start", "claude"]);
    assert_eq!(started(&shown), ["claude", "pi --session -- continue"], "{shown}");
    assert!(shown.contains("Claude Code is out of quota until Jan 2, 17:00."), "{shown}");
}

#[test]
fn a_limit_moves_nothing_unless_it_is_new_an_agent_is_named_and_the_interface_is_open() {
    for (script, arguments) in [
        ("record limit; sleep 0.5", &["claude"][..]),
        ("record limit; sleep 0.5", &["claude", "--then", "pi", "--", "-p", "Hi"]),
        (r#"sed s/@NOW@/2021-01-01T00:00:00Z/ ~/limit >> ~/"$FILE"; sleep 0.5"#, &["claude", "--then", "pi"]),
    ] {
        let home = home();
        install(&home, "claude", script);
        assert_eq!(started(&on_terminal(&home, arguments).1).len(), 1, "{arguments:?}");
    }
}

#[test]
fn a_named_account_works_as_an_agent_and_its_limit_is_its_own() {
    let home = home();
    home.0.write(".config/segue/config.toml", "[[root]]\nagent = 'claude'\npath = '~/.work'\nname = 'work'");
    let at_work = r#"cd ~; FILE=$(ls .work/projects/*/*.jsonl); record limit; idle"#;
    install(&home, "claude", &format!("[ -n \"$CLAUDE_CONFIG_DIR\" ] || exit 0; {at_work}"));
    let (_, shown) = on_terminal(&home, &["Work", "--then", "claude"]);
    assert_eq!(started(&shown), ["claude .work --resume", "claude --resume -- continue"], "{shown}");
    insta::assert_snapshot!(home.run(&["status"]).stdout, @r"
    claude  ready
    pi      ready
    work    out of quota until Jan 2, 17:00
    ");
}

#[test]
fn a_limit_is_told_in_the_agent_and_by_status() {
    let home = home();
    install(&home, "claude", "record limit; hook prompt");
    let said = home.run(&["start", "claude"]).stdout;
    assert!(
        said.contains("Claude Code is out of quota until Jan 2, 17:00. /segue pi goes on there."),
        "{said}"
    );
    let row =
        json!({"agent": "claude", "installed": true, "limited": true, "resets": RESET, "used_percent": null});
    assert_eq!(home.json(&["status"])[0], row);
    assert!(home.run(&["pi", "--go"]).stdout.ends_with("-- continue>\n"));
}

#[test]
fn go_sends_nothing_after_a_finished_turn() {
    assert!(!home().run(&["pi", "--go"]).stdout.contains("continue"));
}

#[test]
fn run_stops_at_an_ordinary_error_and_exits_75_when_all_are_spent() {
    let home = home();
    let fail = |error: &str| {
        format!("echo '{}'; exit 1", json!({"type": "result", "is_error": true, "result": error}))
    };
    let run = |arguments: &[&str]| home.run(&[&["run", "Fix it", "--json", "--in"], arguments].concat());
    let ends = |stdout: &str| {
        let legs = serde_json::from_str::<Value>(stdout).unwrap()["legs"].take();
        legs.as_array()
            .unwrap()
            .iter()
            .map(|leg| format!("{} {}", leg["agent"], leg["ended"]).replace('"', ""))
            .collect::<Vec<_>>()
    };
    install(&home, "claude", &fail("API Error: 529 Overloaded"));
    let stopped = run(&["claude,pi"]);
    assert_eq!((stopped.code, ends(&stopped.stdout)), (1, vec!["claude error".into()]));
    assert!(stopped.stderr.contains("Claude Code failed: API Error: 529 Overloaded"), "{stopped}");

    install(&home, "claude", &fail("Claude AI usage limit reached|4071056400"));
    install(&home, "pi", "cat > ~/got");
    assert_eq!(ends(&run(&["claude,pi"]).stdout), ["claude limit", "pi done"]);
    assert_eq!(std::fs::read_to_string(home.path().join("got")).unwrap(), "Fix it");
    let skipped = run(&["claude"]);
    assert_eq!((skipped.code, ends(&skipped.stdout).len()), (75, 0));
    assert!(run(&["claude,codex"]).stderr.contains("`codex` is not on PATH"));
}

#[test]
fn init_wraps_installed_agents_and_leaves_pipelines_alone() {
    let home = home();
    let shells = ["bash", "zsh", "fish"].map(|shell| home.run(&["init", shell]).stdout);
    insta::assert_snapshot!(
        shells
            .join("\n")
            .replace(home.path().as_str(), "~")
            .replace(env!("CARGO_BIN_EXE_segue"), "~/bin/segue")
    );
    let mut bash = std::process::Command::new("/bin/bash");
    bash.args(["-c", &format!("{}\npi -p 'a b'", shells[0])])
        .env_clear()
        .env("PATH", home.path().join("bin"));
    assert_eq!(home.run_command(&mut bash, "").stdout, "<pi  -p a b>\n");
}
