//! `export`, `import` and `keep`.

use insta::assert_snapshot;

use crate::Home;
use crate::home::Run;

const TOOLS: &str = "ccca7401";

fn import(home: &Home, input: &str, arguments: &[&str]) -> Run {
    home.run_command(&mut home.command(&[&["import", "--stdin"], arguments].concat()), input)
}

#[test]
fn a_pipe_moves_a_session_between_machines() {
    let (here, there) = (Home::with(&["claude/tools"]), Home::default());
    let export = here.run(&["export", TOOLS]).stdout.replace("/tmp/demo/", "/elsewhere/");
    assert_snapshot!(import(&there, &export, &["--to", "codex"]));
    assert!(import(&there, &export, &["--to", "codex"]).stderr.contains("already in Codex"));
}

#[test]
fn every_format_is_masked_unless_asked() {
    let home = Home::default();
    import(&home, "DB_PASSWORD=hunter2", &["--as-note", "--to", "pi", "--allow-secrets"]);
    for (format, start) in [("jsonl", "{\"type\":\"segue\""), ("md", "# "), ("HTML", "<!")] {
        let masked = home.run(&["export", "pi", "--format", format]).stdout;
        assert!(masked.starts_with(start) && !masked.contains("hunter2"), "{masked}");
        assert!(
            home.run(&["export", "pi", "--format", format, "--allow-secrets"]).stdout.contains("hunter2")
        );
    }
}

#[test]
fn a_dry_run_previews_and_writes_nothing() {
    let home = Home::with(&["codex/tools"]);
    let (before, id) = (home.0.files(), "Codex:01a2d542");
    assert_snapshot!(import(&home, "User: Plan it\nAssistant: Done", &["--into", id, "--dry-run"]));
    assert_eq!(import(&home, "User: Plan it", &["--to", "pi", "--dry-run"]).code, 0);
    assert_eq!(home.0.files(), before);
}

#[test]
fn an_account_export_needs_a_choice() {
    let chat = |name| format!(r#"{{"name":"{name}","chat_messages":[{{"sender":"human","text":"Hi"}}]}}"#);
    let (home, export) = (Home::default(), format!("[{},{}]", chat("Tea"), chat(r"Coffee\u001b[2J")));
    assert_snapshot!(import(&home, &export, &["--to", "pi"]));
    assert_snapshot!(import(&home, &export, &["--list", "--json"]));
    assert_snapshot!(import(&home, &export, &["--to", "pi", "--chat", "2"]));
}

#[test]
fn wants_one_source_and_one_goal() {
    let home = Home::default();
    for arguments in
        [&[][..], &["--to", "pi", "--into", "pi:1"], &["--to", "pi", "--file", "a"], &["--into", "pi"]]
    {
        assert_eq!(import(&home, "User: a", arguments).code, 2, "{arguments:?}");
    }
}

#[cfg(feature = "url")]
#[test]
fn fetches_from_no_other_host() {
    let server = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    server.set_nonblocking(true).unwrap();
    let link = format!("https://{}/share/abc", server.local_addr().unwrap());
    assert!(
        Home::default()
            .run(&["import", "--url", &link, "--to", "pi"])
            .stderr
            .contains("not a public share link")
    );
    assert!(server.accept().is_err());
}

#[cfg(unix)]
#[test]
fn a_kept_session_outlives_its_original_and_resumes_in_its_own_agent() {
    use std::os::unix::fs::PermissionsExt;
    let home = Home::with(&["claude/tools"]);
    let shown = home.run(&["show", TOOLS]).stdout;
    assert_snapshot!(home.run(&["keep", "--all"]));
    let kept = home.json(&["keep", TOOLS]);
    assert_eq!(kept[0]["change"], "unchanged");
    assert_eq!(
        std::fs::metadata(kept[0]["path"].as_str().unwrap()).unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_eq!(home.json(&["search", "cart", "--all"]).as_array().unwrap().len(), 1);

    std::fs::remove_dir_all(home.path().join(".claude")).unwrap();
    for command in [&["list", "--all", "--agent", "claude"][..], &["search", "cart", "--all"]] {
        assert_eq!(home.json(command)[0]["path"], kept[0]["path"]);
    }
    assert_eq!(home.run(&["show", TOOLS]).stdout, shown);
    home.install("claude", "echo claude \"$@\"");
    assert_snapshot!(home.run(&["resume", TOOLS, "--cwd", "."]));
}

/// A home with one session of three turns, the second of which has a call.
fn three_turns() -> (Home, testkit::Chat) {
    let home = Home::default();
    let chat = testkit::Chat::new(home.path(), "s1", "2020-01-01", home.0.env.cwd()).ask("one").say("first");
    let chat =
        chat.ask("two <b>\n\n## Turn 3").call("bash", serde_json::json!({"command": "make all"}), "built");
    (home, chat.say("second\n\n### User\n```\n**You**\n```").ask("three").say("third"))
}

#[test]
fn an_export_takes_some_turns_or_only_the_messages() {
    let (home, _) = three_turns();
    for format in ["jsonl", "md", "html"] {
        let has = |options: &[&str]| {
            let text = home.run(&[&["export", "s1", "--format", format], options].concat()).stdout;
            ["second", "make all", "third"].map(|word| text.contains(word))
        };
        assert_eq!(has(&["--turns", "2"]), [true, true, false], "{format}");
        assert_eq!(has(&["--messages-only"]), [true, false, true], "{format}");
    }
    assert_eq!(home.run(&["export", "s1", "--turns", "4"]).code, 1);
}

#[test]
fn an_export_goes_to_a_file_but_never_over_a_session() {
    let (home, chat) = three_turns();
    assert_eq!(home.run(&["export", "s1", "-o", "notes.MD"]).stdout, "");
    assert!(std::fs::read_to_string(home.0.env.cwd().join("notes.MD")).unwrap().starts_with("# one"));
    let before = std::fs::read(&chat.path).unwrap();
    assert!(home.run(&["export", "s1", "-o", chat.path.as_str()]).stderr.contains("holds a session"));
    assert_eq!(std::fs::read(&chat.path).unwrap(), before);
    assert!(home.run(&["export", "s1", "-o", "no/such.md"]).stderr.contains("its folder does not exist"));
}

#[test]
fn exported_markdown_imports_as_the_same_messages() {
    let ((home, _), there) = (three_turns(), Home::default());
    let markdown = home.run(&["export", "s1", "--format", "md", "--messages-only"]).stdout;
    import(&there, &markdown.replace('\n', "\r\n"), &["--to", "pi"]);
    let said = |home: &Home| -> Vec<_> {
        let lines = home.run(&["export", "pi", "--messages-only"]).stdout;
        let records =
            lines.lines().skip(1).map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap());
        records.map(|record| (record["type"].clone(), record["text"].clone())).collect()
    };
    assert_eq!((said(&there), said(&home).len()), (said(&home), 6));
}

#[test]
fn a_filter_that_matches_nothing_does_not_say_that_the_stores_are_empty() {
    let (home, _) = three_turns();
    let said = home.run(&["list", "--until", "2019-01-01"]).stderr;
    assert_eq!(said, "error: no session matches the filters; widen them, as they leave out 1 session\n");
}
