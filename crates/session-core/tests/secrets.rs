//! What is masked and what stays, in one text and across a conversation.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

use proptest::prelude::*;
use serde_json::{Value, json};
use session_core::secrets::{Cleaner, Rules};
use session_core::{AgentId, Body, Call, Effect, Entry, EntryId, Input, Outcome, Part, Prompt, Reply};
use testkit::secrets::{FORMS, LATER_FORMS, ORDINARY, Sample, blot_masks, passwords, samples};

const AGENT: AgentId = AgentId::new("demo");

fn entry(key: &str, body: Body) -> Entry {
    Entry::new(EntryId::new(AGENT, key.as_bytes()), AGENT, body)
}

fn prompt(key: &str, text: &str) -> Entry {
    entry(key, Body::Prompt(Prompt { parts: vec![Part::text(text)] }))
}

fn call(key: &str, arguments: &str, effects: Vec<Effect>, output: &str) -> Entry {
    let call = Call {
        effects,
        outcome: Some(Outcome::ok(output)),
        ..Call::opaque(key, "tool", Input::parse(arguments))
    };
    entry(key, Body::Reply(Reply { calls: vec![call], ..Reply::default() }))
}

fn read(path: &str, content: &str) -> Entry {
    call(path, "{}", vec![Effect::Read { path: path.into(), offset: None, limit: None }], content)
}

fn masked(text: &str) -> String {
    Cleaner::default().mask_text(text).into_inner()
}

fn masked_arguments(json: &str) -> String {
    Cleaner::default().mask_entries(vec![call("1", json, Vec::new(), "")])[0].calls()[0].input.as_str().into()
}

#[test]
fn each_form_loses_its_secrets_and_nothing_else() {
    for sample in (0..4).flat_map(|seed| samples(FORMS, seed)) {
        let clean = masked(&sample.text());
        assert_eq!(blot_masks(&clean), sample.blotted(), "{}", sample.text());
        assert_eq!(masked(&clean), clean);
        let in_json = masked_arguments(&json!({"content": sample.text()}).to_string());
        assert_eq!(blot_masks(&in_json), json!({"content": sample.blotted()}).to_string());
    }
}

#[test]
fn nearly_all_of_the_later_forms_are_masked() {
    let later = samples(LATER_FORMS, 1);
    let is_masked =
        |sample: &&Sample| sample.secrets().all(|secret| !masked(&sample.text()).contains(secret));
    assert!(later.iter().filter(is_masked).count() * 100 >= later.len() * 97);
}

#[test]
fn ordinary_text_stays() {
    for text in (0..4).flat_map(|seed| samples(ORDINARY, seed)).map(|sample| sample.text()) {
        assert_eq!(masked(&text), text);
    }
}

#[test]
fn no_generated_password_passes() {
    for sample in passwords(1000, 7) {
        // A last `,` or `;` may be the syntax around the value, and stays.
        let clean = blot_masks(&masked(&sample.text()));
        assert_eq!(clean.trim_end_matches([',', ';']), sample.blotted(), "{}", sample.text());
    }
}

#[test]
fn every_key_of_a_vendor_is_masked_under_its_kind() {
    let table = "gitlab-token «glpat-<u20>»\ngoogle-api-key «AQ.Ab8RN6<u44>»\ngithub-token TOKEN=«ghp_<a36>»";
    for sample in (0..300).flat_map(|seed| samples(table, seed)) {
        let clean = Cleaner::default().mask_text(&sample.text());
        assert_eq!(blot_masks(&clean), sample.blotted(), "{}", sample.text());
        assert!(sample.form.starts_with(clean.secrets()[0].kind));
    }
}

#[test]
fn a_word_is_a_secret_in_a_config_file_and_not_in_a_program() {
    let is_masked =
        |path, content| !Cleaner::default().mask_entries(vec![read(path, content)]).secrets().is_empty();
    let (word, generated) = ("password = \"marmot1987\"", "password = \"q7Rk2xVb9TzLm4Wd\"");
    for (path, hides_word) in
        [("app.toml", true), ("settings.py", true), ("src/db.py", false), ("db_test.go", false)]
    {
        assert_eq!((is_masked(path, word), is_masked(path, generated)), (hides_word, true), "{path}");
    }
    assert_eq!(masked("src/db.py:3:password = \"marmot1987\""), "src/db.py:3:password = \"marmot1987\"");
}

#[test]
fn a_projects_name_is_no_secret_in_its_own_conversation() {
    let kinds =
        |path| Cleaner::default().mask_entries(vec![read(path, "DB_PASSWORD=quillmill")]).secrets().len();
    assert_eq!([kinds("/src/quillmill/.env"), kinds("/src/shop/.env")], [0, 1]);
}

#[test]
fn a_value_found_once_is_masked_wherever_it_recurs() {
    let recurrences = [
        "Earlier: k7\"Qz@9/xLm2",
        "k7\"\x1b[01;31mQz\x1b[m@9/xLm2",
        "postgres://app:k7%22Qz%409%2FxLm2@db",
        r#"{"output":"k7\"Qz@9/xLm2"}"#,
    ];
    let mut entries: Vec<_> = recurrences.iter().map(|text| prompt(text, text)).collect();
    entries.insert(1, read(".env", "DB_PASSWORD=k7\"Qz@9/xLm2"));
    entries.push(call("edit", r#"{"old":"k7\"Qz\u00409\/xLm2", "n": 1.50}"#, Vec::new(), ""));
    let clean = Cleaner::default().mask_entries(entries);
    let texts: Vec<_> =
        clean.iter().filter(|entry| entry.is_prompt()).map(|entry| blot_masks(&entry.text())).collect();
    assert_eq!(texts, ["Earlier: █", "█", "postgres://app:█@db", r#"{"output":"█"}"#]);
    assert_eq!(blot_masks(clean[5].calls()[0].input.as_str()), r#"{"old":"█", "n": 1.50}"#);
    assert_eq!((clean.secrets().len(), clean.secrets()[0].turn), (1, Some(1)));
}

#[test]
fn a_value_found_with_a_wrapper_is_masked_where_it_recurs_without() {
    let cases = [
        (r#"Config { password: Some("Zq8Lm3Xv9Kp2Wd7R"), port: 5432 }"#, "Zq8Lm3Xv9Kp2Wd7R"),
        (r#""SecretString": "{\"username\":\"app\",\"password\":\"k3J!9Qp#x7Vm\"}""#, "k3J!9Qp#x7Vm"),
        ("NEO4J_AUTH=neo4j/Bq8Lm3Xv9Kp2Wd7Rk3Jd", "Bq8Lm3Xv9Kp2Wd7Rk3Jd"),
    ];
    for (found, bare) in cases {
        let clean = blot_masks(&masked(&format!("{found}\nSo app and neo4j use {bare}.")));
        assert_eq!(clean.lines().last(), Some("So app and neo4j use █."));
    }
}

#[test]
fn a_short_value_is_not_masked_inside_a_longer_word() {
    assert_eq!(blot_masks(&masked("DB_PASSWORD=hunter2 hunter2, hunter22")), "DB_PASSWORD=█ █, hunter22");
}

#[test]
fn a_title_that_was_cut_inside_a_secret_loses_its_start() {
    let mut cleaner = Cleaner::default();
    cleaner.learn(&[read(".env", "DB_PASSWORD=q7Rk2xVb9TzLm4Wd")]);
    assert_eq!(blot_masks(&cleaner.mask_text("Log in with q7Rk2xVb…")), "Log in with █…");
}

#[test]
fn arguments_are_judged_by_their_keys_and_neighbours() {
    let table = r#"{ "z": 1.50, "password" : "«<p16>»", "a": "\u00e9\ud83d\ude00", "token": 7 }
{"command":["curl","-u","admin:«<a14>»","https://example.com"]}
{"command":["serve","--api-key","«<a30>»"]}
{"headers":{"Authorization":"Bearer «<a30>»"},"secret":{"a":"b"}}
{"env":[{"name":"DB_PASSWORD","value":"«<a14>»"},{"value":"<a14>"}]}
{"pattern":"password","path":"src/auth/login.rs","id":"<a30>"}"#;
    for sample in samples(table, 1) {
        assert_eq!(blot_masks(&masked_arguments(&sample.text())), sample.blotted());
    }
}

#[test]
fn an_edit_from_one_secret_to_another_is_still_an_edit() {
    let edit = masked_arguments(r#"{"old":"DB_PASSWORD=hunter2","new":"DB_PASSWORD=hunter3"}"#);
    let edit: Value = serde_json::from_str(&edit).unwrap();
    assert_ne!(edit["old"], edit["new"]);
    assert_eq!(blot_masks(&edit.to_string()), r#"{"old":"DB_PASSWORD=█","new":"DB_PASSWORD=█"}"#);
}

#[test]
fn a_mask_owes_nothing_to_its_value() {
    let mask = |value: &str| {
        Cleaner::default().mask_entries(vec![prompt("1", &format!("DB_PASSWORD={value}"))])[0]
            .text()
            .into_owned()
    };
    assert_eq!(mask("hunter2"), mask("q7Rk2xVb9TzLm4Wd"));
    // Copies hold masks, so how they are named is a stored format.
    insta::assert_snapshot!(mask("hunter2"), @"DB_PASSWORD=[REDACTED:password-qhqtq]");
}

#[test]
fn an_append_uses_the_masks_that_the_copy_has() {
    let first = vec![prompt("1", "DB_PASSWORD=hunter2")];
    let later = vec![prompt("2", "SMTP_PASSWORD=marmot1987, and not hunter2")];
    let copy = Cleaner::default().mask_entries(first.clone());
    let mut cleaner = Cleaner::default();
    cleaner.learn(&[first, later.clone()].concat());
    let appended = cleaner.mask_entries(later);
    assert!(appended[0].text().ends_with(&copy.secrets()[0].mask));
    assert_eq!(appended.secrets().iter().map(|secret| secret.turn).collect::<Vec<_>>(), [Some(1), Some(2)]);
}

#[test]
fn a_secret_that_an_entry_still_holds_gets_a_mask_of_its_own() {
    let old = Cleaner::default().mask_entries(vec![prompt("1", "DB_PASSWORD=hunter2")]);
    let again =
        Cleaner::default().mask_entries(vec![prompt("1", &format!("{} DB_PASSWORD=hunter3", old[0].text()))]);
    assert_ne!(again.secrets()[0].mask, old.secrets()[0].mask);
}

#[test]
fn having_learned_a_masked_entry_does_not_vouch_for_the_original() {
    let mut cleaner = Cleaner::default();
    cleaner.learn(&[prompt("1", "DB_PASSWORD=[REDACTED:password]")]);
    assert_eq!(cleaner.mask_entries(vec![prompt("1", "DB_PASSWORD=hunter2")]).secrets().len(), 1);
    assert!(!format!("{cleaner:?}").contains("hunter2"));
}

#[test]
fn private_keys_keep_their_lines_and_prefixes() {
    for label in ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let (begin, end) = (format!("-----BEGIN {label}-----"), format!("-----END {label}-----"));
        for joint in ["⏎", "\r⏎", "\\n", "⏎+", "⏎-", "⏎    12⇥", "⏎ 7→", "⏎id.pem-3-", "\\n\"⏎  \"", " "]
        {
            let whole = [&begin, "«M<b63>»", "«A<b63>»", "«aBcd»", &end, "done"].join(joint);
            for sample in samples(&format!("{whole}\n{begin}{joint}«M<b63>»"), 1) {
                let clean = Cleaner::default().mask_text(&sample.text());
                assert_eq!((blot_masks(&clean), clean.secrets().len()), (sample.blotted(), 1));
            }
        }
        let code = format!("if pem.starts_with(\"{begin}\") {{\n    parse\n}}");
        assert_eq!(masked(&code), code);
    }
}

#[test]
fn a_persons_patterns_add_and_allow() {
    let rules = Rules::new(&[r"badge (\d{6})"], &["hunter[0-9]"]).unwrap();
    let clean =
        Cleaner::new(rules).mask_text("badge 481516, or 481516; A_PASSWORD=hunter2 B_PASSWORD=hunter22");
    assert_eq!(blot_masks(&clean), "badge █, or █; A_PASSWORD=hunter2 B_PASSWORD=█");
    let error = Rules::new(&["ok"], &["ok", "hunter2("]).unwrap_err().to_string();
    assert!(error.starts_with("pattern 2 of `allow` is no regular expression") && !error.contains("hunter2"));
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "password=", "password='", "API_KEY=", "token: ", "?token=", "--token ", "Cookie: ", "cookie=a;",
    "sid=", "Authorization: ", "Bearer ", "Basic ", "://", "a:b@", "curl -u ", "mysql -p", " -p", "sk-", "ghp_", "eyJ",
    "AKIA", "8Q~", "-----BEGIN PRIVATE KEY-----", "-----END", "q7Rk2xVb9TzLm4Wd", "hunter2", "name: ", "value: ", "${",
    ":5432:", "@tcp(", "echo ", "chpasswd", " values ", "identified ", "by ", "\"", "'", "`", "\\", "\\n", "\n", " ", "  ",
    "=", ":", ";", ",", "|", ".", "@", "{", "}", "(", ")", "<", ">", "é", "😀", "…", "\x1b[", "\u{202e}", "[REDACTED:token]",
];

#[test]
fn any_text_keeps_its_lines_and_json_stays_json() {
    let pieces = prop::collection::vec((prop::sample::select(PIECES), 0..50), 0..16);
    testkit::generate::check(1500, pieces, |pieces| {
        let text: String =
            pieces.iter().map(|&(piece, n)| piece.repeat(if n == 49 { 130 } else { 1 })).collect();
        assert_eq!(masked(&text).matches('\n').count(), text.matches('\n').count());
        let json = masked_arguments(&json!({"text": text, "password": text}).to_string());
        assert!(serde_json::from_str::<Value>(&json).unwrap()["password"].is_string());
    });
}
