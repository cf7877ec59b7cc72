#![no_main]

use interchange::import::Source;
use segue::{Env, Segue};

// The importer tells the forms apart by content, so this reaches each of them.
libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let segue = interchange::extend(Segue::new(Env::new("/nowhere")));
    let source = Source::stream(segue.env(), "input", data).unwrap();
    source.chats(&segue).ok();
    source.read(&segue, Some("1")).ok();
});
