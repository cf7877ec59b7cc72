#![no_main]

segue_fuzz::reader!("hermes", "tools", ".db", &[("messages", "content"), ("messages", "tool_calls")]);
