use serde_json::json;
use testkit::Chat;

use crate::Home;

fn shop() -> Home {
    let home = Home::default();
    let chat = |id, date| Chat::new(home.path(), id, date, home.0.env.cwd());
    chat("aaaa", "2020-01-01")
        .ask("Why is the cart total wrong?")
        .run("pytest", "FAILED test_cart_total: 9.99 != 10.00")
        .call("write", json!({"path": "cart.py", "content": "round(x, 2)"}), "ok")
        .say("The total was rounded twice.");
    chat("bbbb", "2020-02-01").ask("Tidy the README").run("ls", "cart.py \x1b]0;title\x07README.md");
    home
}

#[test]
fn shows_each_session_with_its_matches() {
    insta::assert_snapshot!(shop().run(&["search", "cart"]));
}

#[test]
fn json_is_the_rows_of_list_with_matches() {
    let home = shop();
    let mut hits = home.json(&["search", "total", "--in", "Replies"]);
    let matches = hits[0].as_object_mut().unwrap().remove("matches").unwrap();
    assert_eq!(matches, json!([{"turn": 1, "role": "reply", "excerpt": "The total was rounded twice."}]));
    assert_eq!(hits, home.json(&["list", "--until", "2020-01-01"]));
}

#[test]
fn a_question_with_a_slip_finds_its_session_and_says_what_that_lacks() {
    let home = shop();
    let question = ["search", "why", "were", "the", "invoice", "totals", "roudned"];
    insta::assert_snapshot!(home.run(&question));
    assert_eq!(home.json(&question)[0]["missing"], json!(["invoice"]));
    assert_eq!(home.json(&["search", "totals"])[0].get("missing"), None);
}

#[test]
fn show_marks_the_matches_of_a_query() {
    let home = shop();
    Chat::new(home.path(), "cccc", "2020-03-01", home.0.env.cwd())
        .ask("Is the login test flaky?")
        .say("Yes.")
        .ask("Something else")
        .say("Done.")
        .ask("Go on")
        .run("pytest", "ok")
        .say("First the clock.\nLeeway fixes the flaky login test.");
    let find = |query| home.run(&["show", "cccc", "--find", query]).to_string();
    insta::assert_snapshot!([find("what fixed the flaky login test"), find("zebra")].join("\n"));
    assert_eq!(
        home.json(&["show", "cccc", "--find", "leeway"]),
        home.json(&["show", "cccc", "--turns", "3"])
    );
}

#[test]
fn what_the_shell_leaves_of_a_query_is_understood() {
    let home = shop();
    let code = |query: &[&str]| home.run(&[&["search"], query, &["--json"]].concat()).code;
    assert_eq!([code(&["--cart"]), code(&["-> total cart"]), code(&["why", "cart total"])], [0, 0, 0]);
    assert_eq!([code(&["why", "wrong total"]), code(&["cart", "--jsno"])], [1, 2]);
}

#[test]
fn finding_nothing_says_what_to_try() {
    let home = shop();
    let runs = [
        &["search", "zebra", "--json"][..],
        &["search", "how", "did", "we"],
        &["search", "(("],
        &["list", "--agent", "pi", "--since", "1d"],
    ];
    insta::assert_snapshot!(runs.map(|arguments| home.run(arguments).to_string()).join("\n"));
}

#[test]
fn file_lists_the_sessions_that_changed_it_and_only_that_needs_the_index() {
    let home = shop();
    assert_eq!(home.json(&["list"]).as_array().unwrap().len(), 2);
    assert!(!home.0.files().iter().any(|file| file.ends_with("manifest")));
    for command in ["list", "search"] {
        let rows = home.json(&[command, "--file", "cart.py"]);
        assert_eq!((rows.as_array().unwrap().len(), &rows[0]["id"]), (1, &json!("aaaa")));
    }
}
