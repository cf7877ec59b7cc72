#![no_main]

segue_fuzz::reader!("cowork", "tools", File(".jsonl"));
