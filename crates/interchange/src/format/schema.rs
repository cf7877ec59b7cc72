//! Keeps `docs/export.schema.json` true to the types.

use super::records::{Entry, Header};

/// One line of a segue export.
#[derive(schemars::JsonSchema)]
#[schemars(untagged, title = "segue export, version 1")]
#[allow(dead_code, clippy::large_enum_variant, reason = "only its schema is used")]
enum Line {
    Header(Header),
    Entry(Entry),
}

#[test]
fn the_published_schema_is_current() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/export.schema.json");
    let schema = serde_json::to_string_pretty(&schemars::schema_for!(Line)).unwrap() + "\n";
    if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
        std::fs::write(path, &schema).unwrap();
    }
    assert!(std::fs::read_to_string(path).unwrap() == schema, "run this test with INSTA_UPDATE=always");
}
