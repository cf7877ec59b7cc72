#![no_main]

segue_fuzz::reader!("antigravity", "tools", File("_full.jsonl"));
