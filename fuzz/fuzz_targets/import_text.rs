#![no_main]

use segue_fuzz::import::{check, samples};

segue_fuzz::target!(samples(["pasted.txt", "messages.json"]), check);
