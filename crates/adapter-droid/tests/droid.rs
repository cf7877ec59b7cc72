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
        fixture.check_ruined(&DROID);
    }
}
