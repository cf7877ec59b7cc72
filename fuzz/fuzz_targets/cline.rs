#![no_main]

segue_fuzz::reader!("cline", "compacted", File(".messages.json"));
