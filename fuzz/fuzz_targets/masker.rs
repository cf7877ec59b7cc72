#![no_main]

use segue::core::secrets::Cleaner;
use segue::core::{AgentId, Body, Call, Entry, EntryId, Input, Reply};

fn check(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let masked = Cleaner::default().mask_text(&text);
    assert_eq!(masked.secrets().is_empty(), *masked == text, "the report and the text disagree");

    let input = Input::parse(&text);
    let was_json = matches!(input, Input::Json(_));
    let reply = Body::Reply(Reply { calls: vec![Call::opaque("1", "tool", input)], ..Reply::default() });
    let entry = Entry::new(EntryId::new(AgentId::SEGUE, b"1"), AgentId::SEGUE, reply);
    let entries = Cleaner::default().mask_entries(vec![entry]);
    let input = Input::parse(entries[0].calls()[0].input.as_str());
    assert!(!was_json || matches!(input, Input::Json(_)), "masking broke the JSON");
}

segue_fuzz::target!(
    testkit::secrets::samples(testkit::secrets::FORMS, 1).iter().map(|sample| sample.text().into_bytes()),
    check
);
