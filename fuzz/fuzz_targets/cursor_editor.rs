#![no_main]

segue_fuzz::reader!("cursor", "editor", Columns(&[("cursorDiskKV", "value")]));
