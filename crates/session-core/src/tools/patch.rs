//! The `*** Begin Patch` format that OpenAI's models write.

use std::fmt::Write;

use super::diff::{self, signed};
use crate::{Effect, Replacement};

/// What a patch does; `None` if it is not a well-formed one.
///
/// ```
/// use session_core::{Effect, tools::patch};
/// let text = "*** Begin Patch\n*** Delete File: old.txt\n*** End Patch";
/// assert_eq!(patch::parse(text), Some(vec![Effect::Delete { path: "old.txt".into() }]));
/// ```
pub fn parse(text: &str) -> Option<Vec<Effect>> {
    let body = text.trim().strip_prefix("*** Begin Patch\n")?.strip_suffix("*** End Patch")?;
    let mut lines = body.split_terminator('\n').filter(|line| *line != "*** End of File").peekable();
    let mut effects = Vec::new();
    while let Some(header) = lines.next() {
        let (action, path) = header.strip_prefix("*** ")?.split_once(" File: ")?;
        let moved_to =
            lines.next_if(|line| line.starts_with("*** Move to: ")).and_then(|line| line.split_once(": "));
        let body = std::iter::from_fn(|| lines.next_if(|line| !line.starts_with("*** ")));
        let path = path.to_owned();
        match action {
            "Add" => {
                let content =
                    body.map(|line| Some([line.strip_prefix('+')?, "\n"])).collect::<Option<Vec<_>>>()?;
                effects.push(Effect::Write { path, content: content.as_flattened().concat() });
            }
            "Delete" => effects.push(Effect::Delete { path }),
            "Update" => {
                let replacements = replacements(body)?;
                if !replacements.is_empty() {
                    effects.push(Effect::Edit { path: path.clone(), replacements, all: false, diff: None });
                }
                effects.extend(moved_to.map(|(_, to)| Effect::Move { from: path, to: to.into() }));
            }
            _ => return None,
        }
    }
    Some(effects).filter(|effects| !effects.is_empty())
}

fn replacements<'a>(lines: impl Iterator<Item = &'a str>) -> Option<Vec<Replacement>> {
    let mut hunks = vec![(Vec::new(), Vec::new())];
    for line in lines {
        if line.starts_with("@@") {
            hunks.push((Vec::new(), Vec::new()));
            continue;
        }
        let ((sign, text), (old, new)) = (signed(line)?, hunks.last_mut()?);
        old.extend((sign != '+').then_some(text));
        new.extend((sign != '-').then_some(text));
    }
    hunks.retain(|(old, new)| !old.is_empty() || !new.is_empty());
    Some(
        hunks
            .into_iter()
            .map(|(old, new)| Replacement { old: old.join("\n"), new: new.join("\n") })
            .collect(),
    )
}

/// A patch with these effects; `None` if a patch cannot say them.
pub fn write(effects: &[Effect]) -> Option<String> {
    if effects.is_empty() || effects.iter().flat_map(Effect::changed_paths).any(|path| path.contains('\n')) {
        return None;
    }
    let mut text = String::with_capacity(2048) + "*** Begin Patch\n";
    let mut effects = effects.iter().peekable();
    while let Some(effect) = effects.next() {
        match effect {
            Effect::Write { path, content } => {
                writeln!(text, "*** Add File: {path}").ok()?;
                content.split_terminator('\n').for_each(|line| text.extend(["+", line, "\n"]));
            }
            Effect::Delete { path } => writeln!(text, "*** Delete File: {path}").ok()?,
            Effect::Move { from, to } => writeln!(text, "*** Update File: {from}\n*** Move to: {to}").ok()?,
            Effect::Edit { path, all, .. } => {
                // An edit may replace part of a line, or many places. Only the diff as applied has the real lines.
                let hunks = match diff::applied(effect) {
                    Some(hunks) => hunks,
                    None if *all => return None,
                    None => diff::requested(effect),
                };
                writeln!(text, "*** Update File: {path}").ok()?;
                let moves_it = |next: &&Effect| matches!(next, Effect::Move { from, .. } if from == path);
                if let Some(Effect::Move { to, .. }) = effects.next_if(moves_it) {
                    writeln!(text, "*** Move to: {to}").ok()?;
                }
                for hunk in hunks {
                    text += "@@\n";
                    hunk.write_lines(&mut text).ok()?;
                }
            }
            _ => return None,
        }
    }
    Some([&text, "*** End Patch"].concat())
}
