#![no_main]

segue_fuzz::reader!("agentty", "tools", File("cdef.json"));
