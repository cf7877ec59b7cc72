#![no_main]

segue_fuzz::reader!("grok", "tools", File("/chat_history.jsonl"));
