//! The first line of a session's file, which holds its title and has a fixed size.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use session_core::kit::*;

/// The line's bytes, with its line break. oh-my-pi overwrites them in place.
const SLOT_BYTES: usize = 256;

#[derive(Deserialize)]
struct FirstLine {
    r#type: String,
    title: Option<String>,
}

/// The title at the start of a file, which may be empty; `None` for a file of Pi's.
///
/// Releases from before the slot have the title in the header.
pub fn title_in(head: &str) -> Option<String> {
    let line: FirstLine = serde_json::from_str(head.trim_start().lines().next()?).ok()?;
    line.title.filter(|_| matches!(&*line.r#type, "title" | "session"))
}

pub fn is_title_slot(line: &[u8]) -> bool {
    serde_json::from_slice(line).is_ok_and(|line: FirstLine| line.r#type == "title")
}

/// The line for `title`, which is cut to fit.
pub fn title_slot(title: &str, now: Timestamp) -> String {
    let line = |title: &str, pad: usize| {
        let fields = json!({"type": "title", "v": 1, "title": title, "source": "user", "updatedAt": Iso(now), "pad": " ".repeat(pad)});
        format!("{fields}\n")
    };
    let mut title = title[..title.floor_char_boundary(SLOT_BYTES)].to_owned();
    while line(&title, 0).len() > SLOT_BYTES && title.pop().is_some() {}
    line(&title, SLOT_BYTES.saturating_sub(line(&title, 0).len()))
}

/// The plan that makes `slot` the session's first line.
pub fn retitle(session: &Locator, slot: String) -> Result<Plan<'static>> {
    let (path, mut is_first) = (&session.path, true);
    let file = files::open(path)?;
    let content = Content::new(move |out| {
        out.write_all(slot.as_bytes())?;
        copy_lines(file, out, |line| {
            (!line.is_empty() && std::mem::take(&mut is_first) && is_title_slot(line)).then(Vec::new)
        })
    });
    Ok(Plan { session: session.clone(), steps: vec![Step::Replace { path: path.into(), content }] })
}
