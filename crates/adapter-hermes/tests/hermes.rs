//! Hermes' recorded sessions, its compactions, profiles and edits, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_hermes::HERMES;
use rusqlite::{Connection, params};
use session_core::agent::{IdQuery, Locator};
use session_core::write::{Plan, Step, WriteLock};
use session_core::{Effect, Entry, Transcript};
use testkit::{Fixture, Scratch, fixtures, laws, model_view, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(HERMES.id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&HERMES)));
    }
}

#[test]
fn obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [
        (Law::InMemory, "a session is rows of a database"),
        (Law::Diffs, "a diff could only go where the model would get it"),
    ];
    laws::check_all(&HERMES, Scratch::new, &excused);
}

/// The recorded database, with one more session, `s`, of these rows: role, content, and whether it is
/// active (1), compacted (0) or rewound (-1).
fn home(rows: &[(&str, &str, i8)]) -> (Scratch, Connection) {
    let scratch = Fixture::named(HERMES.id, "tools").scratch();
    let db = Connection::open(scratch.env.home().join(".hermes/state.db")).unwrap();
    add(&db, "s", None, "cli", rows);
    (scratch, db)
}

fn add(db: &Connection, id: &str, parent: Option<&str>, source: &str, rows: &[(&str, &str, i8)]) {
    let session = "INSERT INTO sessions (id, parent_session_id, source, started_at) VALUES (?, ?, ?, 1)";
    db.execute(session, params![id, parent, source]).unwrap();
    for (role, content, state) in rows {
        let message = "INSERT INTO messages (session_id, role, content, active, compacted, timestamp)
            VALUES (?, ?, ?, ?, ?, (SELECT max(timestamp) + 1 FROM messages))";
        db.execute(message, params![id, role, content, *state == 1, *state == 0]).unwrap();
    }
}

fn find(scratch: &Scratch, id: &str) -> Option<Locator> {
    HERMES.store.find(&scratch.env, IdQuery::Prefix(id)).unwrap().pop()
}

fn read(scratch: &Scratch, id: &str) -> Transcript {
    HERMES.store.read(&scratch.env, &find(scratch, id).unwrap()).unwrap()
}

fn commit(scratch: &Scratch, plan: Plan<'_>) {
    WriteLock::acquire(&scratch.env).unwrap().commit(plan).unwrap();
}

fn texts(transcript: &Transcript) -> Vec<String> {
    transcript.entries.iter().map(Entry::text).map(Into::into).collect()
}

#[test]
fn two_compactions_give_each_message_once_under_its_first_id() {
    let turns = [
        ("user", "p1"),
        ("user", "p1b"),
        ("assistant", "r1"),
        ("user", "p2"),
        ("assistant", "r2"),
        ("user", "p3"),
        ("assistant", "r3"),
    ];
    let original = read(&home(&turns.map(|(role, text)| (role, text, 1))).0, "s");
    let merged = "[PRIOR CONTEXT]\nr4\n\n[END OF PRIOR CONTEXT]\n\n[CONTEXT COMPACTION] b";
    let later = [
        ("user", "p1\n\np1b", 0),
        ("assistant", "[CONTEXT COMPACTION] a", 0),
        ("user", "p3", 0),
        ("assistant", "r3", 0),
        ("user", "undone", -1),
        ("user", "p4", 0),
        ("assistant", "r4", 0),
        ("user", "p1\n\np1b", 1),
        ("assistant", merged, 1),
        ("user", "p5", 1),
    ];
    let transcript = read(&home(&[&turns.map(|(role, text)| (role, text, 0))[..], &later].concat()).0, "s");
    let (first, second) = ("[CONTEXT COMPACTION] a", "[CONTEXT COMPACTION] b");
    assert_eq!(
        texts(&transcript),
        ["r1", "p2", "r2", first, "p3", "r3", "p4", "p1", "p1b", second, "r4", "p5"]
    );
    assert_eq!(transcript.model_view().len(), 5);
    assert!(original.entries.iter().all(|old| transcript.entries.iter().any(|new| new.id == old.id)));
}

#[test]
fn a_chain_of_compressions_is_one_session() {
    let (scratch, db) = home(&[("user", "p1", 1), ("assistant", "r1", 1), ("user", "p2", 1)]);
    db.execute("UPDATE sessions SET end_reason = 'compression' WHERE id = 's'", []).unwrap();
    add(&db, "next", Some("s"), "cli", &[("assistant", "[CONTEXT SUMMARY]: a", 1), ("user", "p2", 1)]);
    assert_eq!(HERMES.store.scan(&scratch.env).unwrap().len(), 2);
    assert_eq!(texts(&read(&scratch, "s")), ["p1", "r1", "[CONTEXT SUMMARY]: a", "p2"]);
    assert_eq!(model_view(&read(&scratch, "next").entries), ["user: [CONTEXT SUMMARY]: a", "user: p2"]);
}

#[test]
fn an_argument_tells_what_two_tools_do() {
    let (scratch, db) = home(&[("user", "p1", 1), ("assistant", "calls", 1)]);
    let patch = "*** Begin Patch\n*** Delete File: old\n*** End Patch";
    let calls = serde_json::json!([
        {"id": "a", "function": {"name": "search_files", "arguments": {"pattern": "*.py", "target": "files"}}},
        {"id": "b", "function": {"name": "patch", "arguments": {"mode": "patch", "patch": patch}}},
    ]);
    db.execute("UPDATE messages SET tool_calls = ? WHERE content = 'calls'", [calls.to_string()]).unwrap();
    let effects: Vec<_> =
        read(&scratch, "s").entries[1].calls().iter().flat_map(|call| call.effects.clone()).collect();
    assert_eq!(
        effects,
        [Effect::Glob { pattern: "*.py".into(), path: None }, Effect::Delete { path: "old".into() }]
    );
}

#[test]
fn a_deleted_session_is_restored_by_what_goes_to_the_trash() {
    let image = "\0json:[{\"type\":\"text\",\"text\":\"it's\"},{\"image_url\":{\"url\":\"data:image/png;base64,AA\"}}]";
    let (scratch, db) = home(&[("user", image, 1), ("assistant", "a\r\n.quit", 1)]);
    add(&db, "helper", Some("s"), "subagent", &[("user", "task", 1)]);
    add(&db, "branch", Some("s"), "cli", &[("user", "own", 1)]);
    let before = read(&scratch, "s");

    let mut plan = HERMES.editor.unwrap().delete(&scratch.env, &find(&scratch, "s").unwrap()).unwrap();
    let Step::Trash(script) = plan.steps.remove(1) else {
        panic!("the script is not trashed before the rows go")
    };
    commit(&scratch, plan);
    assert_eq!(["s", "helper", "branch"].map(|id| find(&scratch, id).is_some()), [false, false, true]);

    db.execute_batch(&std::fs::read_to_string(script).unwrap()).unwrap();
    assert_eq!(outline(&read(&scratch, "s")), outline(&before));
    assert!(find(&scratch, "helper").is_some());
}

#[test]
fn a_title_that_is_taken_gets_a_number() {
    let (scratch, _db) = home(&[("user", "p1", 1)]);
    for id in ["2027", "s"] {
        commit(
            &scratch,
            HERMES.editor.unwrap().retitle(&scratch.env, &find(&scratch, id).unwrap(), "Named").unwrap(),
        );
    }
    assert_eq!([read(&scratch, "2027").title(), read(&scratch, "s").title()], ["Named", "Named #2"]);
}

#[test]
fn profiles_have_their_own_sessions_and_settings() {
    let (scratch, _db) = home(&[("user", "p1", 1)]);
    let resume = || HERMES.launcher.unwrap().resume(&scratch.env, &find(&scratch, "s").unwrap()).join(" ");
    assert_eq!(resume(), "--resume s");
    scratch.write(".hermes/active_profile", "Work\r\n");
    scratch.write(".hermes/profiles/work/config.yaml", "\u{feff}model:\r\n  context_length: 100000\r\n");
    assert_eq!(resume(), "--profile default --resume s");
    assert_eq!(HERMES.writer.unwrap().profile(&scratch.env, scratch.env.cwd()).window, 80_000);
}

#[test]
fn a_database_from_before_compaction_in_place_is_read() {
    let scratch = Scratch::new();
    let old = "CREATE TABLE sessions (id, source, parent_session_id, started_at);
        CREATE TABLE messages (id, session_id, role, content, tool_calls, tool_call_id, timestamp);
        INSERT INTO sessions VALUES ('s', 'cli', NULL, 1);
        INSERT INTO messages VALUES (1, 's', 'user', 'p1', NULL, NULL, 1)";
    Connection::open(scratch.write(".hermes/state.db", "")).unwrap().execute_batch(old).unwrap();
    assert_eq!(texts(&read(&scratch, "s")), ["p1"]);
    assert_eq!(HERMES.store.scan(&scratch.env).unwrap().len(), 1);
}

#[test]
fn knows_when_hermes_cleans_up() {
    let (scratch, db) = home(&[]);
    let days = || HERMES.retention(&scratch.env).map(|retention| retention.period.as_hours() / 24);
    assert_eq!(days(), None);
    db.execute("UPDATE schema_version SET version = 33", []).unwrap();
    assert_eq!(days(), Some(90));
    scratch.write(".hermes/config.yaml", "sessions:\n  retention_days: 7\n");
    assert_eq!(days(), Some(7));
    scratch.write(".hermes/config.yaml", "sessions:\n  auto_prune: false\n");
    assert_eq!(days(), None);
}

#[test]
fn leaves_a_guarded_delete_to_hermes() {
    let (scratch, db) = home(&[("user", "p1", 1)]);
    db.execute_batch("CREATE TRIGGER guard BEFORE DELETE ON sessions BEGIN SELECT RAISE(ABORT, 'no'); END")
        .unwrap();
    let (editor, session) = (HERMES.editor.unwrap(), find(&scratch, "s").unwrap());
    assert!(matches!(editor.delete(&scratch.env, &session), Err(session_core::Error::NotInstalled { .. })));

    let system = testkit::FakeSystem::default().with_program("hermes", |_, _| Default::default());
    let steps = editor.delete(&scratch.env.clone().with_system(system), &session).unwrap().steps;
    assert!(
        matches!(&steps[2], Step::Run(command) if command.argv.join(" ") == "hermes sessions delete --yes s")
    );
}

#[test]
fn an_unknown_role_or_block_is_reported() {
    use session_core::Loss;
    let blocks = "\0json:[{\"type\":\"hologram\"},{\"type\":\"text\",\"text\":\"r1\"}]";
    let read = read(&home(&[("user", "p1", 1), ("oracle", "Beware.", 1), ("assistant", blocks, 1)]).0, "s");
    assert_eq!(texts(&read), ["p1", "r1"]);
    assert_eq!([Loss::UnknownRecord, Loss::UnknownBlock].map(|loss| read.report.count(loss)), [1, 1]);
}
