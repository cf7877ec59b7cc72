#![no_main]

segue_fuzz::reader!("cursor", "tools", Columns(&[("blobs", "data")]));
