use segue::{Action, HandOff, Options, Session};
use session_core::env::Process;
use testkit::{FakeSystem, Fixture, Scratch};

use crate::World;

fn add(world: &World, text: &str, session: &Session, dry_run: bool) -> segue::Result<HandOff> {
    world.segue.import_into(world.read(text), session, &Options::default().with_dry_run(dry_run))
}

#[test]
fn adds_each_message_once_and_leaves_what_was_there() {
    for agent in ["claude", "codex", "pi"] {
        let world = World::of(Fixture::named(agent.parse().unwrap(), "tools").scratch());
        let session = world.segue.select(agent).unwrap();
        let bytes = || std::fs::read(&session.locator.path).unwrap();
        let (said, stored, chat) = (world.said(&session), bytes(), "User: a\nAssistant: b");
        add(&world, chat, &session, true).unwrap();
        assert_eq!(bytes(), stored);
        let actions = [chat, chat, "User: a\nAssistant: b\nUser: c\nAssistant: d"]
            .map(|text| add(&world, text, &session, false).unwrap().action);
        assert_eq!(actions, [Action::Appended, Action::Reused, Action::Appended]);
        assert_eq!(world.said(&session), said + " a b c d", "{agent}");
        assert!(bytes().starts_with(&stored));
    }
}

#[test]
fn a_prompt_that_was_said_before_is_added_again() {
    let world = World::new();
    let session = world.claude("a b");
    let texts = ["User: test\nAssistant: red", "User: test\nAssistant: green", "User: test"];
    for text in texts {
        let actions = [(); 2].map(|()| add(&world, text, &session, false).unwrap().action);
        assert_eq!(actions, [Action::Appended, Action::Reused], "{text}");
    }
    assert_eq!(world.said(&session), "a b test red test green test");
}

#[test]
fn another_conversations_summary_hides_nothing() {
    let source = World::of(Fixture::named("pi".parse().unwrap(), "compaction").scratch());
    let world = World::new();
    let session = world.claude("a b");
    add(&world, &source.export(&source.segue.select("pi").unwrap()), &session, false).unwrap();
    assert!(world.said(&session).starts_with("a b "));
}

#[test]
fn refuses_a_session_that_is_open_full_or_only_kept() {
    let running = Process { argv: vec!["pi".into()], ..Process::default() };
    let world = World::of(Scratch::with_system(FakeSystem::default().with_process(running)));
    let refusal = |text: &str, session| add(&world, text, session, false).unwrap_err().to_string();
    let (open, own) = (world.import("User: a\nAssistant: b", "pi").session, world.claude("a b"));
    assert!(refusal("User: c", &open).contains("it is open"));
    assert!(refusal(&format!("User: {}", "many words ".repeat(500_000)), &own).contains("do not fit"));
    interchange::archive::keep(&world.segue, &own).unwrap();
    assert!(refusal("User: c", &world.segue.select("archive:5e55").unwrap()).contains("no safe append"));
    assert_eq!((world.said(&open), world.said(&own)), ("a b".into(), "a b".into()));
}

#[test]
fn restricted_messages_go_only_into_a_session_under_the_same_rule() {
    let scratch = Scratch::new();
    scratch.write(
        ".config/segue/config.toml",
        "[[root]]\nagent = 'claude'\npath = '~/.claude'\nshare_with = ['pi']",
    );
    let world = World::of(scratch);
    let restricted = world.convert(&world.claude("a b"), "pi").session;
    let free = world.import("User: x\nAssistant: y", "pi").session;
    let export = world.export(&world.claude("a b c d"));
    assert!(add(&world, &export, &free, false).unwrap_err().to_string().contains("share_with"));
    add(&world, &export, &restricted, false).unwrap();
    assert_eq!((world.said(&free), world.said(&restricted)), ("x y".into(), "a b c d".into()));
}
