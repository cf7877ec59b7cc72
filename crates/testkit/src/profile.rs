//! The history that all four model APIs accept, checked apart from the code that produces it.

use std::collections::HashSet;

use base64::Engine;
use session_core::{Entry, Part};

/// Every way in which the model's view of `entries` would be refused.
pub fn faults(entries: &[Entry]) -> Vec<String> {
    let view: Vec<_> = entries.iter().filter(|entry| entry.is_sent()).collect();
    let mut faults = Vec::new();
    let mut check = |holds: bool, fault: &str| faults.extend((!holds).then(|| fault.to_owned()));
    let is_finished = |entry: &Entry| entry.reply().is_some_and(|reply| reply.calls.is_empty());
    let is_word = |text: &str, most: usize| {
        (1..=most).contains(&text.len())
            && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
    };
    check(view.first().is_some_and(|first| first.reply().is_none()), "does not start with the user");
    check(view.last().is_some_and(|last| is_finished(last)), "does not end on a finished reply");
    check(
        !view.windows(2).any(|pair| is_finished(pair[0]) && pair[1].reply().is_some()),
        "a reply follows a reply",
    );

    let (mut ids, mut parts) = (HashSet::new(), Vec::new());
    for entry in view {
        check(
            entry.reply().map_or(!entry.parts().is_empty(), |reply| !reply.is_silent()),
            "an empty message",
        );
        check(
            entry.reply().is_none_or(|reply| reply.text.is_empty() || !reply.text.trim().is_empty()),
            "a blank reply",
        );
        parts.extend(entry.parts());
        for call in entry.calls() {
            check(is_word(&call.id, 40) && ids.insert(&call.id), "an illegal or repeated call id");
            check(
                is_word(&call.name, 64) && !call.name.starts_with(|c: char| c.is_ascii_digit() || c == '-'),
                "an illegal name",
            );
            let input = serde_json::to_value(&call.input).unwrap_or_default();
            check(
                input.as_object().is_some_and(|object| object.keys().all(|key| key.len() <= 256)),
                "illegal arguments",
            );
            check(input.to_string().len() < 1 << 20, "arguments that are too long");
            check(!call.parts().is_empty(), "a call with no result");
            check(
                !call.failed() || call.parts().iter().all(|part| part.as_text().is_some()),
                "an image in an error",
            );
            parts.extend(call.parts());
        }
    }
    check(parts.iter().filter_map(|part| part.as_media()).count() < 100, "too many images");
    for part in parts {
        match part {
            Part::Text(text) => check(!text.trim().is_empty(), "blank text"),
            Part::Media(media) => {
                let bytes = base64::engine::general_purpose::STANDARD.decode(&media.data).unwrap_or_default();
                let side = |at: usize| u32::from_be_bytes(bytes[at..at + 4].try_into().unwrap());
                let is_sound = match media.mime.as_str() {
                    "image/png" => bytes.starts_with(b"\x89PNG") && side(16).max(side(20)) <= 2000,
                    "image/jpeg" => bytes.starts_with(b"\xff\xd8\xff"),
                    "image/webp" => bytes.starts_with(b"RIFF"),
                    "application/pdf" => bytes.starts_with(b"%PDF"),
                    _ => false,
                };
                check(is_sound && media.data.len() <= 5 << 20, "an image that would be refused");
            }
        }
    }
    faults
}
