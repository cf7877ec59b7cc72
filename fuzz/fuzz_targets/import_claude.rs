#![no_main]

use segue_fuzz::import::{check, samples};

segue_fuzz::target!(samples(["claude-snapshot.json"]), check);
