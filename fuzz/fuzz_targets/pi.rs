#![no_main]

segue_fuzz::reader!("pi", "tools", File(".jsonl"));
