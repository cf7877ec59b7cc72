#![no_main]

segue_fuzz::reader!("mimocode", "compaction", Columns(&[("message", "data"), ("part", "data")]));
