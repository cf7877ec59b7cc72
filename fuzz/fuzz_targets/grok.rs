#![no_main]

segue_fuzz::reader!("grok", "tools", "/chat_history.jsonl");
