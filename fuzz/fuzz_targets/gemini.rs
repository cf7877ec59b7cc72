#![no_main]

segue_fuzz::reader!("gemini", "tools", File(".jsonl"));
