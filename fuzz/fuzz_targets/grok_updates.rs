#![no_main]

segue_fuzz::reader!("grok", "tools", File("/updates.jsonl"));
