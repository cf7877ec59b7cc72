#![no_main]

use segue::core::{Input, secrets};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let mut masked = text.to_owned();
    secrets::mask(&mut masked);
    assert_eq!(secrets::mask(&mut masked), 0, "masking again finds more");
    if let Input::Json(mut json) = Input::parse(text) {
        secrets::mask_json(&mut json);
        assert!(matches!(Input::parse(json.get()), Input::Json(_)), "masking broke the JSON");
    }
});
