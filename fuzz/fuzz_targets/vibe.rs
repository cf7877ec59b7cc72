#![no_main]

// The chunk with what the model gets.
segue_fuzz::reader!("vibe", "compacted", File("36e7.json"));
