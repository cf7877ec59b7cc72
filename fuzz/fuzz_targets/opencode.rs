#![no_main]

segue_fuzz::reader!("opencode", "tools", Columns(&[("message", "data"), ("part", "data")]));
