//! The fixtures, whole and damaged.
#![allow(clippy::unwrap_used)]

use adapter_kiro::KIRO;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(KIRO.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&KIRO)));
    }
}

#[test]
fn a_ruined_file_is_named() {
    for fixture in testkit::fixtures(KIRO.id) {
        fixture.check_ruined(&KIRO);
    }
}
