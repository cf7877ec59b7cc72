#![no_main]

segue_fuzz::reader!("claude", "tools", File(".jsonl"));
