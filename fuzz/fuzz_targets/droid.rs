#![no_main]

segue_fuzz::reader!("droid", "tools", File(".jsonl"));
