#![no_main]

segue_fuzz::reader!("crush", "tools", Columns(&[("messages", "parts")]));
