#![no_main]

segue_fuzz::reader!("deepseek", "compacted", Compressed(".zstd"));
