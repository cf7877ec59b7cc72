#![no_main]

use segue_fuzz::import::{check, samples};

segue_fuzz::target!(samples(["chatgpt-share.html", "claude-saved.html"]), check);
