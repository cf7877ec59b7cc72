//! `convert` in a pipe.

use testkit::in_json;

use crate::home::{Home, Run};

const PI: &str = r#"{"type":"session","version":3,"id":"s1","cwd":"/gone/shop"}
{"type":"message","id":"a","message":{"role":"user","content":"Log in with DB_PASSWORD=hunter2hunter2x9"}}
{"type":"message","id":"b","parentId":"a","message":{"role":"assistant","content":[{"type":"text","text":"Logged in."},{"type":"hologram"}]}}
"#;

fn pipe(home: &Home, input: &str, to: &str, more: &[&str]) -> Run {
    home.run_command(&mut home.command(&[&["convert", "-", "--to", to], more].concat()), input)
}

#[test]
fn a_session_goes_through_every_format_of_one_file_and_nothing_is_stored() {
    let (home, mut file) = (Home::default(), PI.to_owned());
    for agent in [
        "claude",
        "codex",
        "gemini",
        "opencode",
        "mimocode",
        "commandcode",
        "jcode",
        "agentty",
        "copilot",
        "qwen",
        "kimi",
        "pi",
    ] {
        let run = pipe(&home, &file, agent, &["--stdout"]);
        assert_eq!(run.code, 0, "{agent}: {run}");
        assert!(run.stdout.contains("Logged in.") && !run.stdout.contains("hunter2"), "{agent}: {run}");
        file = run.stdout;
    }
    assert_eq!(file.matches("[segue] This conversation has moved").count(), 1, "{file}");
    assert_eq!(home.0.files(), [""; 0]);
}

#[test]
fn losses_go_to_stderr() {
    let run = pipe(&Home::default(), PI, "codex", &["--stdout"]);
    assert!(run.stderr.contains("hologram") && run.stderr.contains("1 secret masked"), "{run}");
    let run = pipe(&Home::default(), PI, "codex", &["--stdout", "--json"]);
    assert_eq!(serde_json::from_str::<serde_json::Value>(&run.stderr).unwrap()["source"], "pi:s1");
}

#[test]
fn without_stdout_the_session_goes_to_the_store() {
    let home = Home::default();
    let run = pipe(&home, PI, "claude", &["--cwd", "."]);
    assert_eq!(run.code, 0, "{run}");
    assert!(home.run(&["transcript", "claude"]).stdout.contains("Logged in."));
}

#[test]
fn a_restricted_conversation_is_not_printed() {
    let home = Home::default();
    home.0.write(".config/segue/config.toml", "[[folder]]\npath = '~/shop'\nshare_with = ['claude']\n");
    let run = pipe(&home, &PI.replace("/gone/shop", &in_json(home.0.env.cwd())), "codex", &["--stdout"]);
    assert!(run.code == 1 && run.stdout.is_empty() && run.stderr.contains("may not go to codex"), "{run}");
}

#[test]
fn what_cannot_be_done_is_explained() {
    let home = Home::default();
    let runs = [("", "codex"), ("Hello", "codex"), (PI, "hermes"), (PI, "antigravity")];
    insta::assert_snapshot!(
        runs.map(|(input, to)| pipe(&home, input, to, &["--stdout"]).to_string()).concat()
    );
}
