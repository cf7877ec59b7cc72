//! The fixtures, whole and damaged, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_cursor::CURSOR;
use testkit::Fixture;
use testkit::laws::Law;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(CURSOR.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&CURSOR)));
    }
}

#[test]
fn a_ruined_file_is_named() {
    for fixture in testkit::fixtures(CURSOR.id) {
        fixture.check_ruined(&CURSOR);
    }
}

#[test]
fn obeys_the_laws() {
    let excused = [
        (Law::InMemory, "a session is a database and two more files"),
        (Law::Append, "nothing is added to a database that Cursor has written to"),
        (Law::Fork, "segue does not fork a session natively"),
        (Law::Diffs, "a message has no place for a diff"),
    ];
    testkit::laws::check_all(&CURSOR, testkit::Scratch::new, &excused);
}

#[test]
fn deleting_takes_the_whole_folder() {
    let fixture = Fixture::named(CURSOR.id, "tools");
    let scratch = fixture.scratch();
    scratch.write(fixture.locate(&CURSOR, &scratch).path.with_file_name("meta.json"), "{}");
    assert_eq!(fixture.rename_and_delete(&CURSOR, &scratch), [""; 0]);
}

#[test]
fn the_editors_database_is_never_changed() {
    let (fixture, editor) = (Fixture::named(CURSOR.id, "editor"), CURSOR.editor.unwrap());
    let scratch = fixture.scratch();
    let session = fixture.locate(&CURSOR, &scratch);
    assert!(editor.delete(&scratch.env, &session).is_err());
    assert!(editor.retitle(&scratch.env, &session, "Renamed").is_err());
}
