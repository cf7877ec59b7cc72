#![no_main]

use segue::core::{Input, secrets};

fn check(data: &[u8]) {
    let text = String::from_utf8_lossy(data);
    let mut masked = text.to_string();
    secrets::mask(&mut masked);
    assert_eq!(secrets::mask(&mut masked), 0, "masking again finds more");
    if let Input::Json(mut json) = Input::parse(&text) {
        secrets::mask_json(&mut json);
        assert!(matches!(Input::parse(json.get()), Input::Json(_)), "masking broke the JSON");
    }
}

/// The masker's tests have an example of every kind of credential.
const EXAMPLES: &str = include_str!("../../crates/session-core/src/secrets/tests.rs");

segue_fuzz::target!(EXAMPLES.lines().map(Into::into), check);
