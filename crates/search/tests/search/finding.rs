//! What a query finds, in which order, and what it shows.

use search::{ChangedFile, Query, Role};
use segue::core::agent::RunKind;
use serde_json::json;

use crate::{Home, ids};

#[test]
fn quotes_make_a_phrase() {
    let home = Home::default();
    home.chat("a").ask("an error in rounding, then a rounding\nerror in the TypeScript compiler");
    home.chat("b").ask("an error in rounding");
    assert_eq!(home.find("\"rounding error\""), ["a"]);
    assert_eq!(home.find("\"typescript compiler\""), ["a"]);
    assert_eq!(
        home.matches("\"rounding error\""),
        ["1 prompt: an error in rounding, then a <rounding error> in the TypeScript compiler"]
    );
}

#[test]
fn parts_of_names_and_words_without_spaces_are_found() {
    let home = Home::default();
    home.chat("a")
        .ask("see getUserName, max_retry_count, src/shop/cart.py, Köln, 数据库连接失败 and ログイン画面");
    home.chat("b").ask("a name for the 库数 user");
    let queries = "getUserName getusername UserName retry retry_count shop/cart.py koln 数据库 连接 ログイン";
    for query in queries.split(' ') {
        assert_eq!(home.find(query), ["a"], "{query}");
        assert!(home.matches(query)[0].contains('<'), "{query}");
    }
    assert!(home.matches("user retry")[0].contains("get<User>Name, max_<retry>_count"));
}

#[test]
fn the_word_being_typed_is_a_prefix() {
    let home = Home::default();
    home.chat("long").ask("fix user authentication in getUserName");
    home.chat("exact").ask("fix auth");
    let typing = |text| ids(&home.ask(&Query { is_typing: true, ..Query::new(text) }));
    assert_eq!(typing("fix auth"), ["exact", "long"]);
    assert_eq!(typing("\"user au"), ["long"]);
    assert_eq!(typing("UserNa"), ["long"]);
    assert_eq!(home.find("auth"), ["exact"]);
    assert_eq!(home.find("auth*").len(), 2);
    assert_eq!(home.matches("authent"), ["1 prompt: fix user <authentication> in getUserName"]);
}

#[test]
fn punctuation_is_never_an_error() {
    let home = Home::default();
    home.chat("a").ask("why does foo(bar) fail: x AND y");
    for query in ["foo(", "foo(bar)", "-foo", "fail:", "\"foo", "x AND", "[foo TO", "foo^2~", "\\foo"] {
        assert_eq!(home.find(query), ["a"], "{query}");
    }
    for query in ["", "\"", "*", "((", "\"\""] {
        assert!(home.find(query).is_empty());
    }
}

#[test]
fn said_ranks_above_printed_and_recent_above_old() {
    let home = Home::default();
    home.chat_on("printed", "2027-01-01").ask("go").run("make", &"flaky ".repeat(500)).run("flaky", "flaky");
    home.chat_on("old", "2024-01-01").ask(&format!("it is flaky {}", "indeed ".repeat(500)));
    home.chat_on("recent", "2026-12-01").ask("it is flaky");
    home.chat_on("earlier", "2026-10-01").ask("it is flaky");
    assert_eq!(home.find("flaky"), ["recent", "earlier", "old", "printed"]);
    assert_eq!(ids(&home.ask(&Query { roles: vec![Role::Tool], ..Query::new("flaky") })), ["printed"]);
}

#[test]
fn titles_ids_and_workspaces_are_found_but_not_argument_names() {
    let home = Home::default();
    home.chat("5fca74cf-1").ask("go").run("ls", "a").titled("Checkout rewrite");
    assert_eq!(home.matches("checkout"), ["0 title: <Checkout> rewrite"]);
    assert_eq!(home.matches("5fca7"), ["0 id: <5fca74cf>-1"]);
    assert!(home.matches("shop")[0].starts_with("0 workspace"));
    assert!(home.find("command").is_empty());
}

#[test]
fn compacted_turns_are_found_but_not_the_words_around_their_summary() {
    let home = Home(testkit::Fixture::named("claude".parse().unwrap(), "compaction").scratch());
    let ask = |text: &str| {
        home.ask(&Query { filter: segue::Filter { all: true, ..Default::default() }, ..Query::new(text) })
    };
    let first_prompt = home.catalog().sessions().next().unwrap().row.first_message.clone();
    assert_eq!(ask(&first_prompt).hits[0].matches[0].turn, 1);
    assert!(ask("\"being continued\"").hits.is_empty());
}

#[test]
fn an_excerpt_comes_from_anywhere_in_a_long_output() {
    let home = Home::default();
    let filler = "lorem ipsum\n".repeat(5000);
    home.chat("a")
        .ask("go")
        .run("cat log", &format!("{filler}\x1b[31mpanicked\x1b[0m at\n\n  main.rs {filler}"));
    insta::assert_snapshot!(home.matches("panicked").join("\n"), @"1 tool: …lorem ipsum lorem ipsum lorem ipsum <panicked> at main.rs lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum lorem ipsum…");
}

#[test]
fn a_phrase_is_found_where_a_long_output_is_cut() {
    let home = Home::default();
    let words: Vec<_> = (0..3000).map(|number| format!("w{number:06}")).collect();
    home.chat("a").ask("go").run("cat log", &words.join(" "));
    for phrase in words[1000..1050].windows(10) {
        assert_eq!(home.find(&format!("\"{}\"", phrase.join(" "))), ["a"]);
    }
}

#[test]
fn secrets_are_neither_shown_nor_findable() {
    let (home, key) = (Home::default(), "ghp_Zx8Qw3Er5Ty7Ui9Op1As2Df4Gh6Jk8Lz0XcV");
    home.chat("a").ask(&format!("deploy with {key}")).call(
        "login",
        json!({"password": "correcthorse9"}),
        "DB_PASSWORD=hunter2hunter2",
    );
    assert!(home.matches("deploy")[0].contains("[REDACTED:"));
    for query in [key, &key[4..], "correcthorse9", "hunter2hunter2", "hunter2hunter3"] {
        let found = home.ask(&Query::new(query));
        assert!(found.hits.is_empty() && found.respelled.is_none(), "{query}");
    }
}

#[test]
fn a_file_is_found_by_who_changed_it() {
    let home = Home::default();
    let write = json!({"path": "./src/../src/cart.py", "content": "x"});
    home.chat("wrote").ask("fix totals").call("write", write, "ok");
    home.chat("read").ask("fix totals").call("read", json!({"path": "src/cart.py"}), "x");
    home.chat("other").ask("go").call("write", json!({"path": "/else/README.md", "content": "x"}), "ok");
    home.0.write("shop/README.md", "");
    let changed = |path: &str, text| {
        ids(&home.ask(&Query { file: Some(ChangedFile::new(&home.0.env, path)), ..Query::new(text) }))
    };
    for path in ["src/cart.py", "cart.py", "./src/cart.py", "~/shop/src/cart.py"] {
        assert_eq!(changed(path, ""), ["wrote"], "{path}");
    }
    assert_eq!(changed("cart.py", "totals"), ["wrote"]);
    assert!(changed("art.py", "").is_empty() && changed("README.md", "").is_empty());
}

#[cfg(unix)]
#[test]
fn a_file_that_is_gone_is_found_through_a_link_to_its_folder() {
    let home = Home::default();
    home.chat("a").ask("go").call("write", json!({"path": "gone.py", "content": "x"}), "ok");
    std::os::unix::fs::symlink(home.0.env.cwd(), home.0.env.home().join("link")).unwrap();
    let file = Some(ChangedFile::new(&home.0.env, "~/link/gone.py"));
    assert_eq!(ids(&home.ask(&Query { file, ..Query::new("") })), ["a"]);
}

#[test]
fn a_path_that_no_file_can_have_is_not_indexed_as_one() {
    let home = Home::default();
    home.chat("a").ask("go").call("write", json!({"path": "d/".repeat(3000) + "x.py", "content": "x"}), "ok");
    let file = Some(ChangedFile::new(&home.0.env, "x.py"));
    assert!(home.ask(&Query { file, ..Query::new("") }).hits.is_empty());
}

#[test]
fn a_conversation_is_one_hit_and_segues_notes_are_none() {
    let home = Home::default();
    home.chat("a").ask("the cart").say("ok");
    let segue = home.segue();
    let mut options = segue::Options::default();
    options.copy.scope = Some(1);
    let copy = segue.convert(&segue.select("pi:a").unwrap(), segue.agent("pi").unwrap(), &options).unwrap();
    let found = home.ask(&Query::new("cart"));
    assert_eq!((ids(&found), found.hidden_copies), (vec![copy.row.session.id.to_string()], 1));
    assert!(home.find("segue").is_empty());
}

#[test]
fn a_match_in_a_subagent_leads_to_its_parent() {
    for agent in ["claude", "codex", "gemini", "opencode"] {
        let fixture = testkit::Fixture::named(agent.parse().unwrap(), "subagent");
        let home = Home(fixture.scratch());
        let catalog = home.catalog();
        let parent = catalog.sessions().find(|each| each.row.kind != RunKind::Subagent).unwrap();
        let unlisted = parent.session.installation.agent.store.subagents(&parent.session.locator);
        let child = match unlisted.into_iter().next() {
            Some(locator) => parent.session.installation.session(locator),
            None => catalog.sessions().find(|each| each.row.parent.is_some()).unwrap().session.clone(),
        };
        let entries = child.read_stored().unwrap().entries;
        let said = entries.iter().rev().map(|entry| entry.text()).find(|text| !text.is_empty()).unwrap();
        let query =
            Query { roles: vec![Role::Subagent], ..Query::new(format!("\"{}\"", said.replace('"', " "))) };
        let found = home.ask(&query);
        // The recorded parents were run without a terminal, so some are hidden like any headless session.
        if let [hit] = &found.hits[..] {
            assert_eq!((&hit.row, hit.matches[0].role), (&parent.row, Role::Subagent), "{agent}");
            assert!(hit.matches[0].turn > 0, "{agent}");
        } else {
            assert_eq!((parent.row.kind, found.hidden_runs), (RunKind::Headless, 1), "{agent}");
        }
    }
}
