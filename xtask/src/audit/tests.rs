use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use super::ledger::{Ledger, Verdict};
use super::{audit, claude};

fn fixture(name: &str) -> Utf8PathBuf {
    Utf8Path::new(env!("CARGO_MANIFEST_DIR")).join("../fixtures").join(name)
}

#[test]
fn recorded_sessions_are_all_explained() {
    for agent in ["claude", "codex", "gemini", "pi"] {
        for name in ["tools", "rewind", "compaction", "image", "interrupted"] {
            let summary = audit(&fixture(&format!("{agent}/{name}"))).unwrap();
            assert_eq!(summary.places, [""; 0], "{agent}/{name}");
            assert!(summary.count(Verdict::Carried) > 0, "{agent}/{name}");
        }
    }
}

#[test]
fn a_prompt_that_was_not_read_is_unexplained() {
    let prompt = json!({"type": "user", "uuid": "1", "message": {"content": "Oil the gears."}});
    let judged = Ledger::default().judge(claude::facts(&[prompt]));
    assert!(matches!(judged.as_slice(), [(_, Verdict::Unexplained)]));
}

#[test]
fn an_unknown_record_is_named_without_its_text() {
    let home = tempfile::tempdir().unwrap();
    let folder = Utf8Path::from_path(home.path()).unwrap().join(".claude/projects/-mill");
    let records = [
        json!({"type": "user", "uuid": "1", "message": {"content": "Oil the gears."}}),
        json!({"type": "memo", "text": "The gears squeak."}),
        json!({"type": "The gears are oiled."}),
    ];
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("s.jsonl"), records.map(|record| format!("{record}\n")).concat()).unwrap();
    let summary = audit(Utf8Path::from_path(home.path()).unwrap()).unwrap();
    assert_eq!(summary.count(Verdict::Unexplained), 2);
    let printed = summary.to_string();
    assert!(printed.contains("claude: memo") && !printed.contains("gears"), "{printed}");
}
