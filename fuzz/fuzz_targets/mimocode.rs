#![no_main]

segue_fuzz::reader!("mimocode", "tools", ".db", &[("message", "data"), ("part", "data")]);
