//! The fixtures, whole and damaged.
#![allow(clippy::unwrap_used)]

use adapter_vscode::VSCODE;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(VSCODE.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&VSCODE)));
        fixture.check_sniffing(&VSCODE);
    }
}

#[test]
fn a_ruined_file_is_named() {
    for fixture in testkit::fixtures(VSCODE.id) {
        fixture.check_ruined(&VSCODE);
    }
}
