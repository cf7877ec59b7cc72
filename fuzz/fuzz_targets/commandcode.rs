#![no_main]

segue_fuzz::reader!("commandcode", "tree", File(".jsonl"));
