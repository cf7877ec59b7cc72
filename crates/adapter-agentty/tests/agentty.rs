//! Sessions made up from the format, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_agentty::AGENTTY;
use testkit::Fixture;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(AGENTTY.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&AGENTTY)));
        fixture.check_sniffing(&AGENTTY);
    }
}

#[test]
fn obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [
        (Law::Append, "agentty rewrites a thread whole"),
        (Law::Fork, "segue does not fork a thread natively"),
        (Law::Diffs, "a thread has no place for a diff"),
    ];
    testkit::laws::check_all(&AGENTTY, testkit::Scratch::new, &excused);
}

#[test]
fn deleting_leaves_only_the_indexes() {
    let fixture = Fixture::named(AGENTTY.id, "tools");
    let scratch = fixture.scratch();
    assert_eq!(fixture.rename_and_delete(&AGENTTY, &scratch), ["acp_sessions.json", "index.json"]);
    assert_eq!(std::fs::read(scratch.env.home().join(".agentty/threads/acp_sessions.json")).unwrap(), b"{}");
}

#[test]
fn deleting_a_log_leaves_the_shared_blobs() {
    let fixture = Fixture::named(AGENTTY.id, "log");
    assert_eq!(fixture.rename_and_delete(&AGENTTY, &fixture.scratch()), ["00000000000000aa-9"]);
}
