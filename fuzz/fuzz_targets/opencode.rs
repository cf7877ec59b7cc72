#![no_main]

segue_fuzz::reader!("opencode", "tools", ".db", &[("message", "data"), ("part", "data")]);
