#![no_main]

segue_fuzz::reader!(
    "opencode",
    "version-2",
    Columns(&[("session_message", "data"), ("session_part", "data")])
);
