#![no_main]

segue_fuzz::reader!("agentty", "tools", "cdef.json");
