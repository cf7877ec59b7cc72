#![no_main]

segue_fuzz::reader!("qwen", "compacted", File(".jsonl"));
