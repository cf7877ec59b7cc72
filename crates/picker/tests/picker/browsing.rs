use insta::assert_snapshot;
use ratatui::crossterm::event::Event;
use ratatui::style::{Color, Modifier};
use testkit::{Chat, Scratch};

use crate::desk::{Desk, home, with_programs};

#[test]
fn the_first_frame_needs_no_job() {
    Desk::at(home(with_programs(&[])), 80, 24)
        .shows("Looking for sessions")
        .press(&["cart"])
        .shows("off by a cent");
}

#[test]
fn small_and_large_screens() {
    let mut desk = Desk::new();
    assert_snapshot!("small", desk.press(&["down", "down"]).screen());
    assert_snapshot!("large", desk.resize(200, 60).screen());
    assert_snapshot!("reading", desk.resize(80, 24).press(&["^V", "up", "up"]).screen());
    assert_snapshot!("keys", desk.press(&["esc", "^Y", "?"]).screen());
}

#[test]
fn no_screen_is_too_small() {
    let mut desk = Desk::new();
    for keys in [
        &["^Y"][..],
        &["?"],
        &["esc", "^T"],
        &["esc", "^O"],
        &["esc", "^E"],
        &["esc", "^X"],
        &["esc", "o"],
        &["verfl"],
    ] {
        desk.press(keys);
        for (width, height) in [(1, 1), (2, 30), (5, 3), (12, 14), (30, 2), (40, 15), (130, 1), (130, 4)] {
            assert_eq!(desk.resize(width, height).screen().lines().count(), usize::from(height));
        }
    }
}

#[test]
fn folders_fold_and_the_scope_narrows() {
    let mut desk = Desk::new();
    desk.resize(130, 30)
        .press(&["left"])
        .shows("▸ ~/blog")
        .lacks("Atom feed")
        .press(&["enter"])
        .shows("Atom feed");
    desk.lacks("Chore 11").press(&["end", "up", "enter"]).shows("Chore 11");
    desk.press(&["tab"])
        .shows("9 sessions")
        .lacks("Atom feed")
        .press(&["feed"])
        .shows("Tab looks in every folder");
    assert!(desk.press(&["tab"]).selected().contains("Atom feed"));
    assert!(desk.picker.outcome().is_none());
}

#[test]
fn agents_and_copies_are_toggled() {
    let mut desk = Desk::new();
    assert_snapshot!("agents", desk.press(&["^T", " "]).screen());
    desk.press(&["enter", "feed"]).shows("1 of 12").lacks("← pi");
    desk.press(&["^T", "left", "up", " ", "enter"]).shows("2 of 13");
}

#[test]
fn typing_finds_titles_ids_paths_and_text() {
    let mut desk = Desk::new();
    let cases = [
        ("CART cent", "off by"),
        ("prt imprtr", "importer"),
        ("gone-1", "importer"),
        ("claude", "Atom"),
        ("blog pi", "買い物"),
        ("合計", "買い物"),
        ("truncat", "off by"),
    ];
    for (query, title) in cases {
        assert!(desk.press(&["^U", query]).selected().contains(title), "{query}: {}", desk.screen());
    }
    assert_snapshot!("match_in_folded_output", desk.press(&["^U", "overflow"]).screen());
    desk.press(&["^U", "hunter2"]).shows("Nothing matches");
    desk.press(&["^U", "trumcated"]).shows("as “truncated”").shows("reply: ");
}

#[test]
fn a_question_is_answered_and_a_row_says_what_it_lacks() {
    let mut desk = Desk::new();
    assert!(desk.press(&["why was the invoice sum truncated"]).selected().contains("off by a cent"));
    desk.shows("reply: The sum is").shows("no invoice");
}

#[test]
fn the_preview_opens_at_the_best_match_and_steps_through_the_rest() {
    let scratch = Scratch::new();
    let filler = "Nothing here.\n".repeat(40);
    let chat = Chat::new(scratch.env.home(), "a", "2027-01-01", scratch.env.cwd()).ask("Go");
    let replies = ["The clock is first.", "The clock needs leeway.", "Leeway is last."];
    replies.iter().fold(chat, |chat, reply| chat.say(&format!("{filler}{reply}\n{filler}")).ask("More"));
    let mut desk = Desk::at(scratch, 140, 20);
    desk.press(&["clock leeway"]).shows("match 2 of 3").lacks("is last").lacks("is first");
    desk.press(&["f3"]).shows("match 3 of 3").shows("Leeway is last.");
    desk.press(&["f3"]).shows("match 1 of 3").shows("The clock is first.");
    desk.press(&["shift-left"]).shows("match 3 of 3").press(&[" "]).shows("match 2 of 3");
}

#[test]
fn a_repositorys_worktrees_are_one_group() {
    let scratch = Scratch::new();
    scratch.write("shop/.git/worktrees/auth/commondir", "../..");
    scratch.write("shop-auth/.git", "gitdir: ../shop/.git/worktrees/auth");
    let home = scratch.env.home();
    for (id, folder) in [("main", "shop"), ("auth", "shop-auth"), ("removed", "shop/.worktrees/old")] {
        Chat::new(home, id, "2027-01-01", &home.join(folder)).ask(id).say("Done.");
    }
    let mut desk = Desk::at(scratch, 100, 20);
    desk.settle().shows("▾ ~/shop  3").lacks("gone").shows("shop-auth");
    desk.press(&["left"]).shows("▸ ~/shop  3").lacks("shop-auth");
}

#[test]
fn loose_matches_are_marked_after_wide_characters() {
    let scratch = Scratch::new();
    Chat::new(scratch.env.home(), "a", "2027-01-01", scratch.env.cwd()).ask("日本語 rounding").say("Yes.");
    let buffer = Desk::at(scratch, 80, 10).press(&["rndng"]).buffer();
    let marked = buffer.content.iter().filter(|cell| cell.modifier.contains(Modifier::UNDERLINED));
    assert_eq!(marked.map(|cell| cell.symbol()).collect::<String>(), "rndng");
}

#[test]
fn no_plain_character_or_paste_is_an_action() {
    let mut desk = Desk::new();
    let before = desk.stored();
    desk.press(&[&('!'..='~').rev().collect::<String>(), "^U"])
        .picker
        .input(&Event::Paste("cart\r\ncent\x18\x18\n".into()));
    assert!(desk.settle().selected().contains("off by a cent"));
    assert!(desk.picker.outcome().is_none());
    assert_eq!(desk.stored(), before);
}

#[test]
fn the_cursor_keeps_its_session_through_a_rescan() {
    let mut desk = Desk::new();
    desk.press(&["down", "down"]);
    Chat::new(desk.scratch.env.home(), "new-1", "2027-01-02", desk.scratch.env.cwd())
        .ask("Brand new")
        .say("Yes.");
    assert!(desk.press(&["^R"]).shows("Brand new").selected().contains("off by a cent"));
}

#[test]
fn no_color_leaves_the_selection_visible() {
    let mut scratch = home(with_programs(&[]));
    scratch.env = scratch.env.clone().with_var("NO_COLOR", "1");
    let cells = Desk::at(scratch, 80, 24).settle().buffer().content;
    assert!(cells.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    assert_eq!(cells.iter().filter(|cell| cell.modifier.contains(Modifier::REVERSED)).count(), 80);
}

#[test]
fn an_empty_home_says_where_it_looked() {
    let mut desk = Desk::at(Scratch::new(), 80, 24);
    desk.press(&["down", "^X", "^X", "^O", "enter"]).shows("No sessions found").shows("~/.pi/agent/sessions");
    assert!(matches!(desk.press(&["esc"]).picker.outcome(), Some(None)));
}
