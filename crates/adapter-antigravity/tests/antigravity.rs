//! Sessions made up from the format.
#![allow(clippy::unwrap_used)]

use adapter_antigravity::ANTIGRAVITY;
use testkit::Fixture;

#[test]
fn reads_every_fixture() {
    for fixture in testkit::fixtures(ANTIGRAVITY.id) {
        insta::assert_snapshot!(fixture.name.as_str(), testkit::outline(&fixture.read(&ANTIGRAVITY)));
        fixture.check_sniffing(&ANTIGRAVITY);
    }
}

#[test]
fn each_index_can_give_the_workspace() {
    const ID: &str = "3e8d5a70-1c2b-4d9f-a6e3-7f0b9c8d2a41";
    let field = |number: u8, value: &[u8]| [&[number << 3 | 2, value.len() as u8], value].concat();
    let summary = [&[0x10, 0x96, 0x01][..], &field(9, &field(1, b"file:///my%20shop"))].concat();
    let metadata =
        format!(r#"{{"conversations":{{"{ID}":{{"summary":{{"WorkspaceURIs":["file:///my%20shop"]}}}}}}}}"#);
    let indexes = [
        ("jetbox_summaries_proto.pb", field(1, &[field(1, ID.as_bytes()), field(2, &summary)].concat())),
        ("cache/last_conversations.json", format!(r#"{{"/my shop":"{ID}"}}"#).into()),
        ("cache/conversation_metadata.json", metadata.into()),
        ("history.jsonl", format!(r#"{{"workspace":"/my shop","conversationId":"{ID}"}}"#).into()),
    ];
    let fixture = Fixture::named(ANTIGRAVITY.id, "tools");
    for (name, content) in indexes {
        let scratch = fixture.scratch();
        scratch.write(".gemini/antigravity-cli/conversation_summaries.db", "damaged");
        scratch.write(format!(".gemini/antigravity-cli/{name}"), content);
        let row = ANTIGRAVITY.store.peek(&scratch.env, &fixture.locate(&ANTIGRAVITY, &scratch)).unwrap();
        assert_eq!(row.workspace.unwrap(), "/my shop", "{name}");
    }
}
