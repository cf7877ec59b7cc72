#![no_main]

segue_fuzz::reader!("jcode", "journal", File(".journal.jsonl"));
