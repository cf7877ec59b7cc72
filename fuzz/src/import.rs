//! The importers. Each target starts from samples of its own form, as the forms are told apart by content.

use camino::Utf8Path;
use interchange::import::Source;
use segue::{Env, Segue};

/// The importers' test samples of these names.
pub fn samples<const N: usize>(names: [&str; N]) -> [Vec<u8>; N] {
    let folder = Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/interchange/tests/samples");
    names.map(|name| std::fs::read(folder.join(name)).unwrap())
}

/// Lists and reads `data`. What was read must survive an export and an import.
pub fn check(data: &[u8]) {
    let segue = interchange::extend(Segue::new(Env::new("/nowhere")));
    let source = |data: &[u8]| Source::stream(segue.env(), "input", data).unwrap();
    let input = source(data);
    input.chats(&segue).ok();
    let Ok(snapshot) = input.read(&segue, Some("1")) else { return };
    let (expected, mut export) = (testkit::model_view(&snapshot.transcript.entries), Vec::new());
    interchange::format::write(segue.cleaner(true).mask(snapshot.transcript), &mut export).unwrap();
    let again = source(&export).read(&segue, None).unwrap();
    assert_eq!(testkit::model_view(&again.transcript.entries), expected);
}
