//! Secrets at each outlet of the binary.

use std::fs;

use serde_json::{Value, json};
use testkit::Chat;

use crate::Home;

const PASSWORD: &str = "quernstoneq";

/// A session that finds the password in its first turn.
fn chat(home: &Home) -> Chat {
    Chat::new(home.path(), "s1", "2020-01-01", home.0.env.cwd())
        .ask("Why does the login fail?")
        .run("grep --color PASS .env", &format!("DB_\x1b[01;31mPASS\x1b[mWORD={PASSWORD}"))
        .say(&format!("The login uses {PASSWORD}."))
}

fn stored(copy: &Value) -> String {
    fs::read_to_string(copy["path"].as_str().unwrap()).unwrap()
}

#[test]
fn every_outlet_masks_alike_and_says_so() {
    let home = Home::default();
    chat(&home);
    let loss = &home.json(&["convert", "s1", "--to", "codex"])["report"]["losses"][0];
    let mask = loss["secrets"][0]["mask"].as_str().unwrap();
    assert_eq!(loss["secrets"], json!([{"kind": "password", "turn": 1, "mask": mask}]));
    let exports = ["jsonl", "md", "html"].map(|format| vec!["export", "s1", "--format", format]);
    let others = [vec!["show", "s1"], vec!["show", "s1", "--as", "codex"], vec!["transcript", "s1"]];
    for command in exports.iter().chain(&others) {
        let run = home.run(command);
        assert!(!run.stdout.contains(PASSWORD) && run.stdout.contains(&mask[1..mask.len() - 1]), "{run}");
        assert!(run.stderr.contains("1 secret masked (password in turn 1)"), "{run}");
    }
    assert_eq!(home.run(&["search", PASSWORD, "--json"]).stdout.trim(), "[]");
}

#[test]
fn a_turn_that_is_appended_or_scoped_gets_the_first_turns_mask() {
    let home = Home::default();
    let chat = chat(&home);
    let first = home.json(&["convert", "s1", "--to", "codex"]);
    let mask = first["report"]["losses"][0]["secrets"][0]["mask"].as_str().unwrap();
    chat.ask("Try again").say(&format!("I tried {PASSWORD} again."));
    for options in [&[][..], &["--new", "--scope", "1"]] {
        let copy = home.json(&[&["convert", "s1", "--to", "codex"], options].concat());
        assert_eq!(copy["id"] == first["id"], options.is_empty());
        assert!(
            stored(&copy).contains(&format!("I tried {mask} again.")) && !stored(&copy).contains(PASSWORD)
        );
    }
}

#[test]
fn a_row_masks_what_another_of_its_texts_shows_to_be_a_secret() {
    let home = Home::default();
    Chat::new(home.path(), "s1", "2020-01-01", home.0.env.cwd())
        .ask(&format!("Set DB_PASSWORD={PASSWORD}"))
        .ask(&format!("Is {PASSWORD} set?"))
        .titled(&format!("Setting {PASSWORD}"));
    let rows = home.json(&["list"]).to_string();
    assert!(rows.contains("Setting [REDACTED:") && !rows.contains(PASSWORD), "{rows}");
}

#[test]
fn a_changed_setting_reaches_every_outlet_and_the_caches() {
    let home = Home::default();
    chat(&home).ask("The login badge is acme-481516").say("Noted.");
    let outputs = || {
        [&["list", "--json"][..], &["search", "badge", "--json"], &["show", "s1"], &["export", "s1"]]
            .map(|command| home.run(command).stdout)
    };
    assert!(outputs().iter().all(|output| output.contains("acme-481516")));
    home.0.write(
        ".config/segue/config.toml",
        format!("[secrets]\nmask = ['acme-\\d+']\nallow = ['{PASSWORD}']"),
    );
    assert!(
        outputs().iter().all(|output| output.contains("[REDACTED:custom-") && !output.contains("481516"))
    );
    let copy = stored(&home.json(&["convert", "s1", "--to", "codex"]));
    assert!(copy.contains(PASSWORD) && !copy.contains("481516"));

    home.0.write(".config/segue/config.toml", "[secrets]\nmask = ['acme-(']");
    let run = home.run(&["show", "s1"]);
    assert!(run.code != 0 && run.stdout.is_empty(), "{run}");
    assert!(
        run.stderr.contains("config.toml: in [secrets], pattern 1 of `mask` is no regular expression"),
        "{run}"
    );
}
