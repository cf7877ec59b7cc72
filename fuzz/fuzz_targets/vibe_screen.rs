#![no_main]

// The chunk with what the screen shows.
segue_fuzz::reader!("vibe", "compacted", File("f088.json"));
