//! The digest's list of changed files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use camino::Utf8Path;

use crate::text::{counted, one_line};
use crate::{Effect, Entry, Turn};

const LONGEST_PATH: usize = 200;

/// The last change of a file.
struct Change {
    turn: usize,
    removed: bool,
}

/// Lists the files that `turns` changed, a line for each folder, in about `bytes`. The newest changes get the
/// room first. A path inside one of the `workspaces` is given from there.
pub(super) fn changed<'a>(
    turns: &[Turn<'_>],
    workspaces: impl Iterator<Item = &'a Utf8Path> + Clone,
    bytes: usize,
) -> String {
    let mut files = BTreeMap::new();
    for turn in turns {
        let done = turn.entries.iter().flat_map(Entry::calls).filter(|call| !call.failed());
        for effect in done.flat_map(|call| &call.effects) {
            for path in effect.changed_paths() {
                let removed = matches!(effect, Effect::Delete { .. })
                    || matches!(effect, Effect::Move { from, .. } if from == path);
                let path = Utf8Path::new(path);
                let relative = workspaces.clone().find_map(|workspace| path.strip_prefix(workspace).ok());
                files.insert(relative.unwrap_or(path), Change { turn: turn.number, removed });
            }
        }
    }
    let mut files: Vec<_> = files.into_iter().collect();
    files.sort_by_key(|(_, change)| Reverse(change.turn));

    let (mut folders, mut spent, mut listed) = (BTreeMap::<_, Vec<_>>::new(), 0, 0);
    for (path, Change { turn, removed }) in &files {
        if spent > bytes {
            break;
        }
        let folder = one_line(path.parent().map_or("", Utf8Path::as_str), LONGEST_PATH);
        let name = one_line(path.file_name().unwrap_or_default(), LONGEST_PATH);
        let name = format!("{name} ({}turn {turn})", if *removed { "removed in " } else { "" });
        spent += name.len() + 2 + if folders.contains_key(&folder) { 0 } else { folder.len() + 5 };
        folders.entry(folder).or_default().push(name);
        listed += 1;
    }
    let line = |(folder, names): (String, Vec<String>)| match folder.as_str() {
        "" => format!("- {}\n", names.join(", ")),
        _ => format!("- {folder}/: {}\n", names.join(", ")),
    };
    let more =
        (listed < files.len()).then(|| format!("- and {}", counted(files.len() - listed, "more file")));
    folders.into_iter().map(line).chain(more).collect()
}
