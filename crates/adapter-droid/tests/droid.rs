//! The fixtures, whole and damaged.
#![allow(clippy::unwrap_used)]

use adapter_droid::DROID;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(DROID.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&DROID)));
        fixture.check_sniffing(&DROID);
    }
}

#[test]
fn a_ruined_file_is_named() {
    for fixture in testkit::fixtures(DROID.id) {
        let (scratch, store) = (fixture.scratch(), DROID.store);
        let path = fixture.locate(&DROID, &scratch).path;
        scratch.write(&path, "{ ruined ".repeat(100));
        let all = store.scan(&scratch.env).unwrap();
        let (session, _) = all.iter().find(|(session, _)| session.path == path).unwrap();
        let error = store.read(&scratch.env, session).unwrap_err().to_string();
        assert!(error.contains(path.as_str()), "{error}");
    }
}
