#![no_main]

segue_fuzz::reader!("kimi", "compacted", File("/wire.jsonl"));
