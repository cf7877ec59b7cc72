#![no_main]

segue_fuzz::reader!("jcode", "journal", ".journal.jsonl");
