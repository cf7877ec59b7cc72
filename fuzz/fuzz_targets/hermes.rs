#![no_main]

segue_fuzz::reader!("hermes", "tools", Columns(&[("messages", "content"), ("messages", "tool_calls")]));
