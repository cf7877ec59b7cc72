//! `repair`, `prune`, `rename` and the `keep` setting.

use std::fs;

use serde_json::Value;
use testkit::Chat;

use crate::Home;

fn chat(home: &Home, id: &str, date: &str) -> Chat {
    Chat::new(home.path(), id, date, home.0.env.cwd()).ask("Fix the cart").say("Fixed.")
}

fn text_of(row: &Value) -> String {
    fs::read_to_string(row["path"].as_str().unwrap()).unwrap()
}

fn ids(rows: &Value) -> Vec<&str> {
    rows.as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap()).collect()
}

/// Three turns, of which the second has a torn reply. Only the agent's own records have a `signature`.
fn torn_chat(home: &Home) -> Chat {
    let chat = chat(home, "a", "2020-01-01").ask("Add a test").say("TORN").ask("Run it").say("Green.");
    let tear = |line: &str| {
        if line.contains("TORN") {
            line[..40].into()
        } else {
            line.replace(r#""stop""#, r#""stop","signature":"own""#)
        }
    };
    let lines: Vec<String> = fs::read_to_string(&chat.path).unwrap().lines().map(tear).collect();
    fs::write(&chat.path, lines.join("\n") + "\n").unwrap();
    chat
}

#[test]
fn repair_keeps_the_records_before_the_damage_and_every_turn() {
    let home = Home::default();
    let original = torn_chat(&home).path;
    let before = fs::read(&original).unwrap();
    assert!(
        home.run(&["info", "pi:a"])
            .stdout
            .contains("1 damaged record, 1 gap between its records; run `segue repair pi:a`")
    );
    assert!(home.run(&["doctor"]).stdout.contains("pi:a: 1 damaged record"));
    insta::assert_snapshot!(home.run(&["repair", "pi:a"]));

    let repaired = home.json(&["repair", "pi:a"]);
    assert_eq!(
        (&repaired["report"]["action"], &repaired["report"]["turns"]["total"]),
        (&"reused".into(), &3.into())
    );
    assert_eq!(text_of(&repaired).matches("signature").count(), 1);
    let id = repaired["id"].as_str().unwrap();
    assert_eq!(home.json(&["info", id])["damage"], serde_json::json!([]));
    assert!(home.run(&["repair", id]).stderr.contains("is healthy"));
    assert_eq!(fs::read(&original).unwrap(), before);
}

#[test]
fn what_the_real_agents_lose_or_refuse_is_damage_and_is_repaired() {
    let cases = [
        "claude/crash-padding",
        "claude/missing-parent",
        "claude/queued-only",
        "claude/stale-leaf",
        "codex/bom-crlf",
        "codex/broken-images",
        "codex/prompt-only-event",
        "gemini/torn-header",
        "pi/broken-calls",
        "pi/glued-lines",
    ];
    for case in cases {
        let home = Home::with(&[case]);
        let damage = |id: &str| home.json(&["info", id])["damage"].as_array().unwrap().len();
        let rows = home.json(&["list", "--all"]);
        let repaired = home.json(&["repair", ids(&rows)[0], "--cwd", "."]);
        assert_eq!(
            (damage(ids(&rows)[0]) > 0, damage(repaired["id"].as_str().unwrap())),
            (true, 0),
            "{case}"
        );
    }
}

#[cfg(unix)]
#[test]
fn resume_repairs_by_itself_and_says_so() {
    let home = Home::default();
    home.install("pi", "echo \"$@\"");
    chat(&home, "sound", "2020-01-01");
    let original = torn_chat(&home).path;
    let run = home.run(&["resume", "pi:a"]);
    assert!(run.stderr.contains("Repaired in Pi") && !run.stdout.contains(original.as_str()), "{run}");
    assert_eq!(home.run(&["resume", "pi:a"]).stdout, run.stdout);
    assert_eq!(home.run(&["resume", "pi:sound"]).stderr, "");
}

#[test]
fn repair_with_a_budget_gives_a_smaller_session() {
    let home = Home::default();
    (0..40).fold(chat(&home, "a", "2020-01-01"), |chat, _| {
        chat.ask("Again").run("make", &"A line.\n".repeat(500)).say("Done.")
    });
    let small = home.json(&["repair", "pi:a", "--budget", "4000"]);
    assert_eq!(small["provider"], "pi");
    assert!(small["report"]["losses"].to_string().contains("turn_digested"), "{small}");
}

#[test]
fn prune_asks_and_takes_only_copies_that_have_nothing_of_their_own() {
    let home = Home::default();
    chat(&home, "a", "2020-01-01").ask("Add a test").say("Added.");
    let copy = |budget| home.json(&["convert", "pi:a", "--to", "claude", "--budget", budget]);
    let (spare, used) = (copy("9000"), copy("9001"));
    let current = copy("9002");
    let leaf = text_of(&used)
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).unwrap().get("uuid").cloned())
        .next_back();
    let turn = serde_json::json!({"type": "user", "uuid": "own", "parentUuid": leaf, "timestamp": jiff::Timestamp::now(), "message": {"content": "Only here"}});
    fs::write(used["path"].as_str().unwrap(), format!("{}{turn}\n", text_of(&used))).unwrap();

    let spare = [spare["id"].as_str().unwrap()];
    let unasked = home.run(&["prune"]);
    assert!(
        unasked.code == 1 && unasked.stderr.contains("1 session (0.1 MB) can go to the trash; pass --yes"),
        "{unasked}"
    );
    assert_eq!(ids(&home.json(&["prune", "--dry-run"])), spare);
    assert_eq!(ids(&home.json(&["list", "--all"])).len(), 4);
    assert_eq!(ids(&home.json(&["prune", "--yes"])), spare);
    assert_eq!(
        ids(&home.json(&["list", "--all"])),
        [used["id"].as_str().unwrap(), current["id"].as_str().unwrap(), "a"]
    );
    assert!(home.run(&["prune"]).stderr.contains("Nothing to prune"));
}

#[test]
fn prune_archives_idle_conversations_first_and_leaves_those_that_went_on() {
    let home = Home::default();
    let [idle, went_on] = ["idle", "went-on"].map(|id| chat(&home, id, "2020-01-01").path);
    home.json(&["convert", "pi:went-on", "--to", "codex"]);
    assert_eq!(ids(&home.json(&["prune", "--older-than", "30d", "--yes"])), ["idle"]);
    assert!(!idle.exists() && went_on.exists());
    assert!(home.run(&["show", "idle"]).stdout.contains("Fixed."));
}

#[test]
fn rename_names_an_original_as_its_agent_does() {
    for fixture in ["claude/tools", "codex/tools", "gemini/tools", "pi/tools"] {
        let home = Home::with(&[fixture]);
        let rows = home.json(&["list", "--all"]);
        let (id, turns) = (ids(&rows)[0], |id| home.run(&["transcript", id]).stdout.lines().count());
        let before = turns(id);
        assert_eq!(home.json(&["rename", id, "Cart,", "take\ntwo"])["title"], "Cart, take two", "{fixture}");
        assert_eq!(home.json(&["list", "--all"])[0]["title"], "Cart, take two", "{fixture}");
        assert_eq!((turns(id), home.run(&["rename", id, " "]).code), (before, 1), "{fixture}");
    }
}

#[test]
fn the_keep_setting_archives_what_an_agent_would_delete() {
    let home = Home::with(&["claude/tools", "pi/tools"]);
    home.0.write(".config/segue/config.toml", "keep = true");
    home.json(&["list", "--all"]);
    let kept = || {
        home.0.files().into_iter().filter(|file| file.as_str().ends_with(".jsonl.zst")).collect::<Vec<_>>()
    };
    for _ in (0..600).take_while(|_| kept().is_empty()) {
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    assert!(matches!(&kept()[..], [only] if only.as_str().contains("claude")), "{:?}", kept());
}
