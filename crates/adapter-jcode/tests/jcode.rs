//! Recorded sessions, one made up from the format, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_jcode::JCODE;
use testkit::Fixture;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(JCODE.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&JCODE)));
        fixture.check_sniffing(&JCODE);
    }
}

#[test]
fn obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [
        (Law::Fork, "segue does not fork a session natively"),
        (Law::Diffs, "a session has no place for a diff"),
    ];
    testkit::laws::check_all(&JCODE, testkit::Scratch::new, &excused);
}

#[test]
fn deleting_takes_the_journal_and_the_to_do_list() {
    let fixture = Fixture::named(JCODE.id, "journal");
    let scratch = fixture.scratch();
    scratch.write(".jcode/sessions/session_owl_1_a.bak", "{}");
    assert_eq!(fixture.rename_and_delete(&JCODE, &scratch), ["session_owl_1_a.bak"]);
}

#[test]
fn a_torn_snapshot_falls_back_on_the_one_before() {
    let fixture = Fixture::named(JCODE.id, "journal");
    let scratch = fixture.scratch();
    let session = fixture.locate(&JCODE, &scratch);
    let whole = std::fs::read(&session.path).unwrap();
    scratch.write(&session.path, &whole[..200]);
    assert!(JCODE.store.read(&scratch.env, &session).unwrap_err().to_string().contains("backup"));
    scratch.write(session.path.with_extension("bak"), whole);
    assert_eq!(JCODE.store.read(&scratch.env, &session).unwrap().turns().count(), 2);
}

#[test]
fn the_stamp_follows_the_journal() {
    let scratch = Fixture::named(JCODE.id, "journal").scratch();
    let (session, before) = JCODE.store.scan(&scratch.env).unwrap().remove(0);
    scratch.write(session.path.with_extension("journal.jsonl"), "");
    assert_ne!(JCODE.store.scan(&scratch.env).unwrap()[0].1, before);
}

#[test]
fn the_window_is_the_one_declared_for_the_default_model() {
    let scratch = testkit::Scratch::new();
    let settings = "[provider]\ndefault_provider = 'own'\ndefault_model = 'm'\n[[providers.own.models]]\nid = 'm'\ncontext_window = 32000";
    scratch.write(".jcode/config.toml", settings);
    assert_eq!(JCODE.writer.unwrap().profile(&scratch.env, scratch.env.cwd()).window, 32_000);
}

#[test]
fn the_current_session_is_the_only_one_that_a_parent_has_open() {
    use session_core::env::Process;
    let own = Process { pid: std::process::id(), parent: Some(7), ..Process::default() };
    let scratch = testkit::Scratch::with_system(testkit::FakeSystem::default().with_process(own));
    let open = |id: &str, holder: &str| {
        let messages = serde_json::json!([{"id": "m", "role": "user", "content": "Hi"}]);
        let snapshot = serde_json::json!({"id": id, "working_dir": scratch.env.cwd(), "messages": messages});
        scratch.write(format!(".jcode/sessions/{id}.json"), snapshot.to_string());
        scratch.write(format!(".jcode/active_pids/{id}"), holder);
        JCODE.current.unwrap().session(&scratch.env).unwrap().map(|id| id.to_string())
    };
    assert_eq!([open("a", "8"), open("b", "7"), open("c", "7")], [None, Some("b".into()), None]);
}
