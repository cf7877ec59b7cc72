//! Sessions made up from the format, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_commandcode::COMMAND_CODE;
use testkit::Fixture;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(COMMAND_CODE.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&COMMAND_CODE)));
        fixture.check_sniffing(&COMMAND_CODE);
    }
}

#[test]
fn obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [
        (Law::Fork, "segue does not fork a session natively"),
        (Law::Diffs, "a session has no place for a diff"),
    ];
    testkit::laws::check_all(&COMMAND_CODE, testkit::Scratch::new, &excused);
}

#[test]
fn deleting_takes_the_sidecars() {
    let fixture = Fixture::named(COMMAND_CODE.id, "tree");
    assert_eq!(fixture.rename_and_delete(&COMMAND_CODE, &fixture.scratch()), [""; 0]);
}

#[test]
fn a_header_alone_does_not_claim_a_file() {
    let head = r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}"#;
    assert_eq!(COMMAND_CODE.sniff(&testkit::Scratch::new().env, "/shop/s1.jsonl".as_ref(), head), None);
}
