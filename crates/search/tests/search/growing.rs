//! A large log that grows is read only at its end, and answers as if it had been read whole.

use std::fs;

use camino::Utf8Path;
use search::Query;
use segue::Options;
use testkit::Chat;

use crate::Home;

/// A session of over 2 MB, nearly all of it in pieces that are not indexed.
fn large(home: &Home, first_output: &str) -> Chat {
    let chat = home.chat("a").ask("start").run("cat .env", first_output).say("the first canary");
    (0..60)
        .fold(chat, |chat, turn| chat.ask(&format!("turn{turn}")).say(&format!("ok{}.", " ".repeat(40_000))))
}

/// Changes an early word without moving any byte. Only a read of the whole file sees that.
fn replace_canary(path: &Utf8Path) {
    fs::write(path, fs::read_to_string(path).unwrap().replace("first canary", "first parrot")).unwrap();
}

fn was_read_whole(home: &Home) -> bool {
    !home.find("parrot").is_empty()
}

#[test]
fn new_turns_and_a_recent_rewind_need_only_the_end() {
    let home = Home::default();
    let chat = large(&home, "ok");
    assert_eq!(home.find("canary"), ["a"]);
    replace_canary(&chat.path);
    let chat = chat.say("alpha").ask("bravo").say("charlie");
    assert_eq!(home.matches("alpha bravo"), ["62 prompt: <bravo>", "61 reply: …. <alpha>"]);
    chat.rewind(4 + 59 * 2).ask("delta");
    assert_eq!(home.matches("delta"), ["61 prompt: <delta>"]);
    assert!(["alpha", "bravo", "turn59"].iter().all(|word| home.find(word).is_empty()));
    assert_eq!((home.find("turn58").len(), was_read_whole(&home)), (1, false));
}

#[test]
fn a_title_stays_while_the_file_grows_and_a_new_one_replaces_it() {
    let home = Home::default();
    let title = || home.catalog().sessions().next().unwrap().row.title.clone();
    let chat = large(&home, "ok").titled("Old").ask("more").say(&"words ".repeat(50_000));
    assert_eq!(title(), "Old");
    let chat = chat.ask("more");
    assert_eq!(title(), "Old");
    chat.titled("New");
    assert_eq!(title(), "New");
}

#[test]
fn a_rewind_to_before_the_end_is_followed() {
    let home = Home::default();
    let chat = large(&home, "ok");
    assert_eq!(home.find("turn30"), ["a"]);
    chat.rewind(4).ask("afresh");
    assert_eq!(home.matches("afresh"), ["2 prompt: <afresh>"]);
    assert!(home.find("turn30").is_empty());
}

#[test]
fn a_file_that_was_edited_and_grew_is_read_whole() {
    let home = Home::default();
    let chat = large(&home, "ok");
    assert_eq!(home.find("canary"), ["a"]);
    fs::write(&chat.path, fs::read_to_string(&chat.path).unwrap().replace("canary", "parrot bird")).unwrap();
    chat.ask("more");
    assert!(was_read_whole(&home) && home.find("canary").is_empty());
}

#[test]
fn a_secret_from_the_start_is_masked_in_a_new_turn() {
    let (home, secret) = (Home::default(), "x7kq92mzp4rt81vw");
    let chat = large(&home, &format!("DB_PASSWORD={secret}"));
    assert_eq!(home.find("canary"), ["a"]);
    replace_canary(&chat.path);
    chat.ask(&format!("log in with {secret}"));
    assert!(home.matches("log")[0].contains("[REDACTED:"));
    assert!(home.segments().iter().all(|file| !has(file, secret)));
    assert!(home.find(secret).is_empty() && !was_read_whole(&home));
}

fn has(file: &Utf8Path, word: &str) -> bool {
    String::from_utf8_lossy(&fs::read(file).unwrap()).contains(word)
}

#[test]
fn a_value_that_turns_out_to_be_a_secret_leaves_the_earlier_turns() {
    let (home, secret) = (Home::default(), "x7kq92mzp4rt81vw");
    let chat = large(&home, &format!("it printed {secret}"));
    assert_eq!(home.find(secret), ["a"]);
    chat.ask("go").run("cat .env", &format!("DB_PASSWORD={secret}"));
    assert!(home.find(secret).is_empty() && home.segments().iter().all(|file| !has(file, secret)));
}

#[test]
fn every_agent_with_a_log_is_read_at_its_end() {
    for agent in ["claude", "codex"] {
        let home = Home::default();
        let (chat, segue) = (large(&home, "ok"), home.segue());
        let mut options = Options::default();
        options.copy.budget = Some(10_000_000);
        let hand_over =
            || segue.convert(&segue.select("pi:a").unwrap(), segue.agent(agent).unwrap(), &options).unwrap();
        let copy = hand_over().row;
        let ask = |text: &str| {
            let filter = segue::Filter { agents: vec![copy.session.agent], ..Default::default() };
            let hits = home.ask(&Query { filter, ..Query::new(text) }).hits;
            hits.first().map(|hit| hit.matches[0].turn)
        };
        assert!(copy.path.metadata().unwrap().len() > 2 << 20, "{agent}");
        assert_eq!(ask("canary"), Some(1), "{agent}");
        chat.ask("alpha").say("ok");
        assert_eq!(hand_over().row.path, copy.path, "{agent}");
        replace_canary(&copy.path);
        assert_eq!([ask("alpha"), ask("canary")], [Some(62), Some(1)], "{agent}");
    }
}
