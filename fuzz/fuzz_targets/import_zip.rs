#![no_main]

use std::io::{Cursor, Write};

use segue_fuzz::import::{check, samples};

fn account_export(chat: Vec<u8>) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("conversations.json", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&[b"[", &chat[..], b"]"].concat()).unwrap();
    zip.finish().unwrap().into_inner()
}

segue_fuzz::target!(
    samples(["chatgpt-conversation.json", "claude-snapshot.json"]).map(account_export),
    check
);
