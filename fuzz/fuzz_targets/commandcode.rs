#![no_main]

segue_fuzz::reader!("commandcode", "tree", "9d10.jsonl");
