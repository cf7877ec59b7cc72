#![no_main]

segue_fuzz::reader!("kiro", "database", Columns(&[("conversations_v2", "value")]));
