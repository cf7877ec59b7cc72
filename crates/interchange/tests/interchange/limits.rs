use crate::{World, zip};

#[test]
fn a_zip_that_claims_to_expand_hugely_is_not_unpacked() {
    let mut bytes = zip(&[("conversations.json", b"[]")]);
    let directory = bytes.windows(4).position(|start| start == b"PK\x01\x02").unwrap();
    bytes[directory + 24..directory + 28].copy_from_slice(&(1u32 << 30).to_le_bytes());
    assert!(World::new().error(bytes).contains("expands over 200-fold"));
}

#[test]
fn a_compressed_export_that_expands_hugely_is_refused() {
    let world = World::new();
    let compress = |text: String| zstd::encode_all(text.as_bytes(), 1).unwrap();
    let padding = compress(format!("{{\"type\":\"pad\",\"x\":\"{}\"}}\n", "x".repeat(1 << 20))).repeat(140);
    let path =
        world.scratch.write("a.jsonl.zst", [compress(world.export(&world.claude("a b"))), padding].concat());
    let error = world.segue.read(&world.segue.open(&path).unwrap()).unwrap_err();
    assert!(error.to_string().contains("expands over 200-fold"), "{error}");
}

#[test]
fn deep_nesting_is_an_error_and_no_crash() {
    let world = World::new();
    let nested = |open: &str, close: &str| open.repeat(50_000) + &close.repeat(50_000);
    assert!(world.error(nested("[", "]")).contains("nested over 128"));
    let content = nested(r#"[{"content":"#, "}]").replacen(":}", ":1}", 1);
    assert!(
        world
            .error(format!(r#"[{{"role":"user",{}"content":{content}}}]"#, " ".repeat(70_000)))
            .contains("recursion limit")
    );
    for tags in ["<div></x>", "<div><!-- </div> -->", "<!-- <script> --><div>", "<path/>"] {
        assert!(world.error(nested(tags, "")).contains("nested over 512"), "{tags}");
    }
}

#[test]
fn a_pages_shared_and_cyclic_values_are_bounded() {
    let page = |rest: String| {
        let table = serde_json::json!(format!(r#"[{{"_1":2}},"mapping",{rest}]"#));
        World::new().error(format!("<script>x.streamController.enqueue({table})</script>"))
    };
    let doubling: Vec<_> = (3..50).map(|next| format!("[{next},{next}]")).collect();
    assert!(page(doubling.join(",")).contains("past a limit"));
    assert!(page(r#"{"_1":2}"#.into()).contains("cannot understand"));
}
