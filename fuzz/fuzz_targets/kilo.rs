#![no_main]

segue_fuzz::reader!("kilo", "compacted", Columns(&[("message", "data"), ("part", "data")]));
