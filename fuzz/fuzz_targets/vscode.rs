#![no_main]

segue_fuzz::reader!("vscode", "tools", File(".jsonl"));
