//! Models, times, forks and deletion.

use adapter_opencode::{MIMOCODE, OPENCODE};
use jiff::Timestamp;
use rusqlite::Connection;
use session_core::agent::{Batch, Fork, Locator};
use session_core::marks::Origin;
use session_core::write::{Plan, WriteLock};
use session_core::{AgentId, Body, Entry, EntryId, Part, Prompt, Reply, Transcript};
use testkit::{FakeSystem, Fixture, Scratch};

fn home() -> Scratch {
    Scratch::with_system(FakeSystem::default().with_opencode().with_mimocode())
}

fn origin() -> Origin {
    let origin = r#"{"v":1,"root":"pi:1","from":"pi:1","created":"2027-01-01T00:00:00Z","generation":1}"#;
    serde_json::from_str(origin).unwrap()
}

fn commit(scratch: &Scratch, plan: Plan<'_>) -> Locator {
    let session = plan.session.clone();
    WriteLock::acquire(&scratch.env).unwrap().commit(plan).unwrap();
    session
}

fn read(scratch: &Scratch, session: &Locator) -> Transcript {
    OPENCODE.store.read(&scratch.env, session).unwrap()
}

/// Writes a turn whose prompt is from the future and whose reply is from 1970.
fn write_turn(scratch: &Scratch, key: &str, onto: Option<&Locator>) -> Locator {
    let (env, writer, author) = (&scratch.env, OPENCODE.writer.unwrap(), AgentId::new("pi"));
    let id = EntryId::new(author, key.as_bytes());
    let prompt = Entry::new(id, author, Body::Prompt(Prompt { parts: vec![Part::text(key)] }));
    let reply = Entry::new(id.derive(1), author, Body::Reply(Reply::saying("Done.")));
    let cursor = onto.and_then(|session| read(scratch, session).meta.cursor);
    let batch = Batch {
        id: &onto.map_or_else(|| writer.new_id(env, None), |session| session.id.clone()),
        after: onto.zip(cursor.as_ref()),
        workspace: env.cwd(),
        title: "Title",
        git_branch: None,
        origin: &origin(),
        receipt: &[id].into_iter().collect(),
        notice: "Notice",
        entries: &session_core::secrets::Cleaner::default().mask_entries(vec![
            Entry { time: Some(Timestamp::MAX), ..prompt },
            Entry { time: Some(Timestamp::UNIX_EPOCH), ..reply },
        ]),
        now: env.now(),
    };
    commit(scratch, writer.encode(env, batch).unwrap())
}

fn column<T: rusqlite::types::FromSql>(session: &Locator, query: &str) -> Vec<T> {
    let database = Connection::open(&session.path).unwrap();
    database.prepare(query).unwrap().query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
}

#[test]
fn prompts_name_the_model_that_the_agent_would_choose() {
    let scratch = home();
    let chosen = || {
        let session = write_turn(&scratch, "a", None);
        let query = format!(
            "SELECT DISTINCT data->>'$.model.modelID' FROM message WHERE session_id = '{}' AND data->>'role' = 'user'",
            session.id
        );
        column::<String>(&session, &query).concat()
    };
    assert_eq!(chosen(), "claude-sonnet-4-5");
    scratch
        .write(".local/state/opencode/model.json", r#"{"recent":[{"providerID":"a","modelID":"recent"}]}"#);
    assert_eq!(chosen(), "recent");
    scratch.write(".config/opencode/opencode.jsonc", "\u{feff}// mine\r\n{\"model\": \"a/b/global\",}");
    assert_eq!(chosen(), "b/global");
    scratch.write("shop/opencode.json", r#"{"model":"google/gemini-3-pro"}"#);
    assert_eq!(chosen(), "gemini-3-pro");
}

#[test]
fn times_ascend_to_now_and_a_receipt_outlives_an_undo() {
    let scratch = home();
    let session = write_turn(&scratch, "a", None);
    write_turn(&scratch, "b", Some(&session));
    let times: Vec<i64> = column(&session, "SELECT time_created FROM message ORDER BY rowid");
    assert!(times.is_sorted_by(|a, b| a < b) && times[6] < scratch.env.now().as_millisecond(), "{times:?}");

    let undo = "DELETE FROM part WHERE message_id IN (SELECT id FROM message WHERE rowid > 4); DELETE FROM message WHERE rowid > 4";
    Connection::open(&session.path).unwrap().execute_batch(undo).unwrap();
    let transcript = read(&scratch, &session);
    assert_eq!((transcript.turns().count(), transcript.received.len()), (1, 2));
}

#[test]
fn a_copy_that_version_2_took_over_keeps_its_marks() {
    let scratch = home();
    let session = write_turn(&scratch, "a", None);
    let before = read(&scratch, &session);
    let migration = "CREATE TABLE session_v2 AS SELECT * FROM session;
        CREATE TABLE session_message AS SELECT id, session_id, data->>'role' AS type, rowid AS seq, time_created,
        '{\"text\":\"a\",\"content\":[{\"text\":\"Done.\"}]}' AS data FROM message WHERE rowid IN (2, 3)";
    Connection::open(&session.path).unwrap().execute_batch(migration).unwrap();
    let after = read(&scratch, &session);
    let ids =
        |transcript: &Transcript| -> Vec<_> { transcript.entries.iter().map(|entry| entry.id).collect() };
    assert_eq!((ids(&after), after.received,), (ids(&before), before.received));
    assert!(after.meta.cursor.is_none());
}

#[test]
fn a_fork_of_a_fork_keeps_ids_compactions_and_signed_reasoning() {
    for name in ["tools", "compaction", "undo-part"] {
        let (scratch, fixture) = (home(), Fixture::named(OPENCODE.id, name));
        scratch.copy_in(&fixture.folder);
        let env = &scratch.env;
        let mut session = fixture.locate(&OPENCODE, &scratch);
        // The recordings are later than the clock of the tests.
        Connection::open(&session.path)
            .unwrap()
            .execute("UPDATE message SET time_created = time_created - 86400000", [])
            .unwrap();
        let identities = |transcript: &Transcript| -> Vec<_> {
            transcript.entries.iter().map(|entry| (entry.id, entry.audience, entry.trace.copied)).collect()
        };
        let original = identities(&read(&scratch, &session));
        for _ in 0..2 {
            let (transcript, id) = (&read(&scratch, &session), &OPENCODE.writer.unwrap().new_id(env, None));
            let fork = Fork {
                source: &session.clone(),
                transcript,
                before: None,
                id,
                title: "Fork",
                origin: &origin(),
            };
            session = commit(&scratch, OPENCODE.editor.unwrap().fork(env, fork).unwrap().unwrap().0);
        }
        assert_eq!(identities(&read(&scratch, &session)), original, "{name}");
        let signed: Vec<i64> =
            column(&session, "SELECT count(*) FROM part WHERE data LIKE '%signature%' GROUP BY session_id");
        assert_eq!(signed.len(), if name == "compaction" { 0 } else { 3 });
    }
}

#[test]
fn renames_and_deletes() {
    for (agent, name) in [(OPENCODE, "subagent"), (MIMOCODE, "tools")] {
        let (scratch, fixture) = (home(), Fixture::named(agent.id, name));
        scratch.copy_in(&fixture.folder);
        assert_eq!(fixture.rename_and_delete(&agent, &scratch), [format!("{}.db", agent.id)]);
        assert_eq!(agent.store.scan(&scratch.env).unwrap(), []);
    }
}
