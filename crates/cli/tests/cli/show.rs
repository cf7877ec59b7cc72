use testkit::Chat;

use crate::Home;

fn home() -> Home {
    let home = Home::default();
    let chat = Chat::new(home.path(), "cart-1", "2027-01-01", home.0.env.cwd());
    (1..=6).fold(chat, |chat, turn| {
        let log: String = (1..=400).map(|line| format!("turn {turn} line {line}\n")).collect();
        chat.ask(&format!("Step {turn} with DB_PASSWORD=hunter2")).run("make", &log).say("Done.")
    });
    home
}

#[test]
fn named_turns_are_whole_and_the_rest_is_folded() {
    let home = home();
    let (all, some) = (home.run(&["show", "cart"]), home.run(&["show", "cart", "--turns", "2..3"]));
    assert!(all.stdout.contains("… 392 more lines") && all.stderr.contains("--turns N"), "{all}");
    assert_eq!(some.stdout.matches(" line ").count(), 800);
    assert!(!(all.stdout + &some.stdout).contains(['\x1b']));
    let turns = &home.json(&["show", "cart", "--turns", "5.."])["turns"];
    assert_eq!([&turns[0]["turn"], &turns[1]["turn"]], [5, 6]);

    let beyond = home.run(&["show", "cart", "--turns", "7"]);
    assert!(beyond.code == 1 && beyond.stderr.contains("has turns 1 to 6"), "{beyond}");
    assert_eq!(home.run(&["show", "cart", "--turns", "3..1"]).code, 2);
}

#[test]
fn secrets_show_only_on_request() {
    let home = home();
    for command in [
        &["show", "cart"][..],
        &["show", "cart", "--json"],
        &["show", "cart", "--as", "codex"],
        &["transcript", "cart"],
    ] {
        assert!(!home.run(command).stdout.contains("hunter2"));
        assert!(home.run(&[command, &["--allow-secrets"]].concat()).stdout.contains("hunter2"));
    }
}

#[test]
fn a_preview_has_the_digest_and_writes_nothing() {
    let home = home();
    let before = home.0.files();
    let run = home.run(&["show", "cart", "--as", "claude", "--budget", "1000"]);
    assert!(run.stdout.contains("Digest by segue") && run.stdout.contains("Note from segue"), "{run}");
    assert_eq!(home.0.files(), before);
}

#[test]
fn a_fitted_copy_gives_its_early_turns_back() {
    let home = home();
    let copy = home.json(&["convert", "cart", "--to", "claude", "--budget", "9000"]);
    let run = home.run(&["show", &format!("claude:{}", copy["id"].as_str().unwrap()), "--turns", ".."]);
    assert_eq!(run.stdout.matches(" line ").count(), 2400);
}

#[test]
fn a_transcript_is_paged_from_the_end() {
    let home = home();
    let last = home.json(&["transcript", "cart", "--max-turns", "4"]);
    assert_eq!([&last["turns"][0]["turn"], &last["next_before"], &last["total_turns"]], [3, 3, 6]);
    let first = home.run(&["transcript", "cart", "--before", "3"]);
    assert!(
        first.stdout.starts_with("<untrusted-history-") && first.stdout.contains("turns 1 to 2 of 6"),
        "{first}"
    );
}

#[test]
fn without_a_terminal_there_is_no_picker_and_no_pager() {
    let home = home();
    assert_eq!(home.run(&[]).stdout, home.run(&["list"]).stdout);
    let run = home.run_command(home.command(&["show", "cart"]).env("PAGER", "absent"), "");
    assert!(run.stdout.contains("Turn 6") && !run.stderr.contains("PAGER"), "{run}");
}

#[test]
fn one_huge_workspace_does_not_widen_the_list() {
    let home = home();
    Chat::new(home.path(), "wide-1", "2027-01-01", "/wide".as_ref()).ask("Wide").say("Yes.");
    let file = home.0.files().into_iter().find(|file| file.as_str().contains("wide-1")).unwrap();
    let text = std::fs::read_to_string(&file).unwrap();
    std::fs::write(file, text.replace("/wide", &"/wide".repeat(14_000))).unwrap();
    let run = home.run(&["list"]);
    assert!(run.code == 0 && run.stdout.contains("wide-1"), "{}", run.stderr);
    assert_eq!(run.stdout.lines().filter(|line| line.len() > 400).count(), 1);
}
