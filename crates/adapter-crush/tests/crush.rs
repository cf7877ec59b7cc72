//! The fixtures, whole and damaged.
#![allow(clippy::unwrap_used)]

use adapter_crush::CRUSH;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(CRUSH.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&CRUSH)));
    }
}

#[test]
fn a_ruined_file_is_named() {
    for fixture in testkit::fixtures(CRUSH.id) {
        fixture.check_ruined(&CRUSH);
    }
}
