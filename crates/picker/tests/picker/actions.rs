use insta::assert_snapshot;
use picker::Purpose;
use ratatui::crossterm::event::Event;
use segue::core::env::Process;

use crate::desk::{Desk, home, with_programs};

#[test]
fn enter_waits_for_the_search_that_it_was_meant_for() {
    let mut desk = Desk::at(home(with_programs(&["pi"])), 80, 24);
    desk.settle().hurry(&["^Y", "overflowed", "enter"]);
    assert!(desk.picker.outcome().is_none());
    let choice = desk.settle().choice();
    assert_eq!((choice.session.reference().to_string().as_str(), choice.yolo), ("pi:cart-1", true));
    assert!(choice.target.is_none() && choice.options.cwd.is_none());
}

#[test]
fn a_paste_cancels_an_enter_that_was_waiting() {
    let mut desk = Desk::new();
    desk.hurry(&["overflo", "enter"]).picker.input(&Event::Paste("wed".into()));
    assert!(desk.settle().picker.outcome().is_none());
}

#[test]
fn continuing_elsewhere_is_previewed_and_writes_nothing() {
    let mut desk = Desk::new();
    let before = desk.stored();
    assert_snapshot!("continue_in", desk.press(&["cart", "^O", "down"]).screen());
    desk.press(&["right"]).shows("the last 1 turn").shows("1 earlier turn left out");
    let choice = desk.press(&["enter"]).choice();
    assert_eq!((choice.target.unwrap().name(), choice.options.copy.scope), ("Codex", Some(1)));
    assert!(!choice.options.dry_run);
    assert_eq!(desk.stored(), before);
}

#[test]
fn only_installed_agents_that_may_have_it_are_offered() {
    let mut desk = Desk::at(home(with_programs(&["pi", "codex"])), 80, 24);
    desk.press(&["cart", "^O"]).shows("Codex").lacks("Claude Code");

    let scratch = home(with_programs(&["pi", "claude", "codex"]));
    scratch.write(".config/segue/config.toml", "[[folder]]\npath = \"~/shop\"\nshare_with = [\"claude\"]\n");
    let mut desk = Desk::at(scratch, 80, 24);
    desk.press(&["cart", "^O"]).shows("Claude Code").lacks("Codex");
    desk.press(&["esc", "^U", "合計", "^O"]).shows("Codex");
}

#[test]
fn a_gone_folder_or_agent_is_asked_about() {
    let mut desk = Desk::new();
    desk.press(&["importer", "enter"]).shows("~/shop, as its own is gone");
    let choice = desk.press(&["enter"]).choice();
    assert_eq!(
        (choice.target.unwrap().name(), choice.options.cwd.as_deref()),
        ("Pi", Some(desk.scratch.env.cwd()))
    );

    let mut desk = Desk::at(home(with_programs(&[])), 80, 24);
    desk.press(&["cart", "enter", "enter"]).shows("Pi cannot be started").shows("No agent");
    assert!(desk.picker.outcome().is_none());
}

#[test]
fn compounding_asks_first_and_prefers_its_own_agent() {
    let choice = Desk::new().press(&["cart", "^S"]).shows("Compound in").press(&["enter"]).choice();
    assert_eq!((choice.purpose, choice.target.unwrap().name()), (Purpose::Compound, "Pi"));
}

#[test]
fn a_branch_is_selected_and_any_session_can_be_renamed() {
    let mut desk = Desk::new();
    assert!(desk.press(&["cart", "^E", "^U", "My cart", "enter"]).selected().contains("My cart"));
    desk.press(&["^F", "left"]).shows("Branch after turn 1 of 2?").press(&["enter"]);
    assert!(desk.selected().contains("(branch)") && desk.selected().contains("1 turn"), "{}", desk.screen());
    desk.press(&["^E", "^U", "enter"]).shows("the title is empty");
    assert!(desk.press(&["^E", "^U", "Cart, take two", "enter"]).selected().contains("Cart, take two"));
}

#[test]
fn deleting_takes_two_presses_in_a_row() {
    let mut desk = Desk::new();
    let mut expected = desk.stored();
    assert_snapshot!("delete", desk.press(&["down", "down", "^X"]).screen());
    desk.press(&["down", "up", "^X", "enter", "^X", "^Y", "^X", "^L", "^X", "esc"]);
    assert!(desk.picker.outcome().is_none());
    assert_eq!(desk.stored(), expected);

    desk.press(&["^X", "^X"]).shows("Moved pi:cart-1 to the trash").lacks("off by a cent");
    expected.retain(|each| each != "pi:cart-1");
    assert_eq!(desk.stored(), expected);
}

#[test]
fn deleting_a_copy_leaves_its_original() {
    let mut desk = Desk::new();
    let selected = desk.press(&["feed", "^X"]).shows("from Claude Code?").press(&["^X"]).selected();
    assert!(selected.starts_with(" › pi") && selected.contains("Atom feed"), "{selected}");
}

#[test]
fn tab_widens_a_deletion_to_the_whole_conversation() {
    let mut desk = Desk::new();
    let before = desk.stored().len();
    desk.press(&["feed", "^X", "tab"]).shows("from every agent?").press(&["^X"]).shows("Moved 2 sessions");
    assert_eq!(desk.lacks("Atom feed").stored().len(), before - 2);
}

#[test]
fn a_host_that_is_down_is_marked_and_hides_nothing() {
    let scratch = home(with_programs(&["pi"]));
    scratch.write(".config/segue/config.toml", "hosts = ['box']");
    let mut desk = Desk::at(scratch, 80, 24);
    desk.shows("box… ").settle().shows("box is down").shows("off by a cent");
}

#[test]
fn a_running_session_is_not_deleted() {
    let pi = Process { pid: 7, parent: None, argv: vec!["pi".into()], cwd: None };
    let mut desk = Desk::at(home(with_programs(&["pi"]).with_process(pi)), 80, 24);
    let before = desk.stored();
    desk.press(&["cart", "^X", "^X"]).shows("may be open in Pi");
    assert_eq!(desk.stored(), before);
}

#[test]
fn a_kept_session_stands_in_and_is_deleted_from_the_archive() {
    let mut desk = Desk::new();
    interchange::archive::keep(&desk.segue, &desk.segue.select("cart-1").unwrap()).unwrap();
    desk.press(&["cart", "^X"]).shows("from Pi?").press(&["^X"]);
    assert!(desk.selected().contains("kept"), "{}", desk.screen());
    desk.press(&["^X"]).shows("from the archive?").press(&["^X"]).lacks("off by a cent");
    assert!(!desk.stored().contains(&"pi:cart-1".into()));
}
