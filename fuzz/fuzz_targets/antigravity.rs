#![no_main]

segue_fuzz::reader!("antigravity", "tools", "_full.jsonl");
