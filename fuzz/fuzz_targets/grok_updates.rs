#![no_main]

segue_fuzz::reader!("grok", "tools", "/updates.jsonl");
