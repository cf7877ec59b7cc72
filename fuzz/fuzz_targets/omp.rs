#![no_main]

segue_fuzz::reader!("omp", "tools", File(".jsonl"));
