#![no_main]

segue_fuzz::reader!("codex", "tools", File(".jsonl"));
