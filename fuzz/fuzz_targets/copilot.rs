#![no_main]

segue_fuzz::reader!("copilot", "compacted", File("/events.jsonl"));
