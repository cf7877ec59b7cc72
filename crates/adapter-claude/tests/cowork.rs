//! A Cowork session made up from the format.

use adapter_claude::COWORK;

#[test]
fn has_the_apps_title_and_no_workspace() {
    let transcript = testkit::Fixture::named(COWORK.id, "tools").read(&COWORK);
    assert_eq!(transcript.session.agent, COWORK.id);
    assert_eq!((transcript.title().as_str(), transcript.meta.workspace), ("Sort receipts", None));
}
