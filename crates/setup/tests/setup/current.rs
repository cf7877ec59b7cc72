use segue::Segue;
use segue::core::env::Process;
use setup::hook;
use testkit::{FakeSystem, Fixture, Scratch};

use crate::Home;

/// A home with these agents' samples, in which this process descends from `ancestors`, the nearest first.
fn started_by(ancestors: &[&str], agents: &[&str]) -> Scratch {
    let commands = ["segue"].iter().chain(ancestors).zip(std::process::id()..);
    let processes = commands.map(|(command, pid)| Process {
        pid,
        parent: Some(pid + 1),
        argv: command.split(' ').map(Into::into).collect(),
        ..Process::default()
    });
    let scratch = Scratch::with_system(processes.fold(FakeSystem::default(), FakeSystem::with_process));
    agents.iter().for_each(|agent| scratch.copy_in(&Fixture::named(agent.parse().unwrap(), "tools").folder));
    scratch
}

fn latest_id(scratch: &Scratch, agent: &str) -> String {
    Segue::new(scratch.env.clone()).select(agent).unwrap().locator.id.to_string()
}

#[test]
fn the_nearest_agent_wins_over_inherited_variables() {
    let current = |ancestors: &[&str]| {
        let scratch = started_by(ancestors, &["claude", "codex"]);
        let env = scratch.env.clone().with_var("CLAUDE_CODE_SESSION_ID", latest_id(&scratch, "claude"));
        let env = env.with_var("CODEX_THREAD_ID", latest_id(&scratch, "codex"));
        Segue::new(env)
            .select("current")
            .map(|session| session.installation.name())
            .map_err(|error| error.to_string())
    };
    assert_eq!(current(&["bash -c x", "/usr/bin/codex", "bash", "claude"]), Ok("Codex"));
    assert_eq!(current(&["bash -c x", "claude", "bash", "node /bin/codex.js"]), Ok("Claude Code"));
    assert!(current(&["bash", "pi", "bash", "claude"]).unwrap_err().contains("which Pi session"));
}

#[test]
fn outside_an_agent_there_is_none() {
    let scratch = started_by(&["bash"], &["claude"]);
    assert!(matches!(Segue::new(scratch.env.clone()).select("current"), Err(segue::Error::NoCurrentSession)));
}

#[test]
fn gemini_is_found_by_its_pending_call_or_typed_line() {
    let scratch = started_by(&["bash", "node /bin/gemini"], &[]);
    let current = || {
        Segue::new(scratch.env.clone().with_var("GEMINI_CLI", "1"))
            .current()
            .map(|found| found.locator.id.to_string())
    };
    let write = |id: &str, status: &str| {
        let call = format!(
            r#"{{"id":"c","name":"run_shell_command","args":{{"command":"segue codex"}},"status":"{status}"}}"#
        );
        let text = format!(
            "{{\"sessionId\":\"{id}\",\"projectHash\":\"h\"}}\n{{\"id\":\"m\",\"type\":\"gemini\",\"toolCalls\":[{call}]}}\n{{\"$set\":{{}}}}\n"
        );
        scratch.write(format!(".gemini/tmp/shop/chats/session-2027-01-02T11-00-{id}.jsonl"), text);
    };
    write("aaaaaaaa", "scheduled");
    write("bbbbbbbb", "success");
    assert_eq!(current().unwrap(), "aaaaaaaa");
    write("aaaaaaaa", "success");
    assert!(current().is_err());

    let now = scratch.env.now();
    let line = |id, text| format!(r#"{{"sessionId":"{id}","message":"{text}","timestamp":"{now}"}}"#);
    let log = format!("[{},{}]", line("bbbbbbbb", "segue codex"), line("aaaaaaaa", "go on"));
    std::fs::File::open(scratch.write(".gemini/tmp/shop/logs.json", log))
        .unwrap()
        .set_modified(crate::system_time(now))
        .unwrap();
    assert_eq!(current().unwrap(), "bbbbbbbb");
}

#[test]
fn the_default_target_is_the_last_one_used_and_then_the_way_back() {
    let (home, id) = (Home::with(&[]), |name: &str| name.parse().unwrap());
    let target = |from| hook::default_target(&home.segue, id(from)).map(|target| target.id().to_string());
    assert!(target("claude").unwrap_err().to_string().ends_with("codex, gemini, opencode, pi"));
    hook::remember(&home.segue, id("claude"), id("pi")).unwrap();
    assert_eq!(["claude", "pi", "codex"].map(|from| target(from).unwrap()), ["pi", "claude", "pi"]);
}
