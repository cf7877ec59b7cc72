#![no_main]

segue_fuzz::reader!("kiro", "tools", File(".jsonl"));
