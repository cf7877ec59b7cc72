//! Naming the set-up that cannot be carried, so that nobody counts on it in the target.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::AgentId;
use segue::core::config::{Place, Scope};
use segue::core::read::files;
use segue::core::text::one_line;
use serde_json::Value;

use super::Side;
use crate::edit::Edits;
use crate::install::{NAME, is_our_hook};
use crate::{Change, Kind, Status, mcp};

/// The most entries of one setting that are named.
const MOST_NAMES: usize = 8;
/// Instruction files are looked for this many folders deep, and in this many folders at most.
const DEEPEST: usize = 4;
const MOST_FOLDERS: usize = 5_000;
/// Folders of other people's code, or of generated files.
const NOT_SEARCHED: [&str; 5] = ["node_modules", "target", "vendor", "dist", "build"];

/// One skipped change for each setting or file of `source` that stays behind.
pub fn list(source: &Side, target: AgentId, edits: &mut Edits) -> Vec<Change> {
    let skipped = |kind, name: &str, place: &Place, names: Vec<String>| {
        let shown: Vec<_> = names.iter().take(MOST_NAMES).map(|name| one_line(name, 60)).collect();
        let note = match names.len() {
            0 => "is not carried".into(),
            1..=MOST_NAMES => format!("is not carried: {}", shown.join(", ")),
            all => format!("is not carried: {}, and {} more", shown.join(", "), all - MOST_NAMES),
        };
        let change = Change::new(target, kind, name, &place.path).because(Status::Skip, note);
        Change { from: Some(source.id), scope: place.scope, ..change }
    };
    // The rules for an MCP server's tools go with the server.
    let servers = mcp::entries(edits, &source.config.mcp).unwrap_or_default();
    let is_carried = |place: &Place, rule: &str| {
        source.config.mcp.tool_rules.as_ref().is_some_and(|(rules, places)| {
            places.contains(place)
                && servers
                    .iter()
                    .any(|(name, _)| format!("{rule}__").starts_with(&mcp::tool_prefix(*rules, name)))
        })
    };
    let mut changes = Vec::new();
    for place in &source.config.not_carried {
        if place.scope == Scope::Project && source.project().is_none() || source.escapes(place, &place.path) {
            continue;
        }
        let (name, names) = match place.key.is_empty() {
            true => (place.path.file_name().unwrap_or_default().into(), files_at(&place.path)),
            false => (
                place.key.join("."),
                edits
                    .get(place)
                    .ok()
                    .and_then(|value| entries_of(value, source.id, |rule| is_carried(place, rule))),
            ),
        };
        changes.extend(names.map(|names| skipped(Kind::Setting, &name, place, names)));
    }
    if let Some(root) = source.project()
        && let nested @ [_, ..] = nested_instructions(source, root).as_slice()
    {
        changes.push(skipped(
            Kind::Setting,
            "instructions in subfolders",
            &Place::project(root),
            nested.into(),
        ));
    }
    changes
}

/// The names in a folder, without segue's own; no names for a file. `None` if there is nothing.
fn files_at(path: &Utf8Path) -> Option<Vec<String>> {
    let children = files::children(path).unwrap_or_default();
    let is_theirs =
        |child: &&Utf8PathBuf| child.file_stem().is_some_and(|stem| stem != NAME && !stem.starts_with('.'));
    let mut names: Vec<String> =
        children.iter().filter(is_theirs).filter_map(|child| Some(child.file_name()?.into())).collect();
    names.sort();
    (path.is_file() || !names.is_empty()).then_some(names)
}

/// The keys of a table or the texts of a list; no names for any other value, which may be a secret. `None` if
/// the setting is absent or empty.
fn entries_of(value: Value, agent: AgentId, is_carried: impl Fn(&str) -> bool) -> Option<Vec<String>> {
    let is_only_ours = |groups: &Value| {
        let is_ours = |group: &Value| {
            group["hooks"].as_array().is_some_and(|all| all.iter().all(|handler| is_our_hook(handler, agent)))
        };
        groups.as_array().is_some_and(|groups| groups.iter().all(is_ours))
    };
    let mut names: Vec<String> = match value {
        Value::Null => return None,
        Value::Object(table) => {
            table.into_iter().filter(|(_, value)| !is_only_ours(value)).map(|(key, _)| key).collect()
        }
        Value::Array(list) => list.iter().map(|each| each.as_str().unwrap_or("an entry").into()).collect(),
        _ => return Some(Vec::new()),
    };
    names.retain(|name| !is_carried(name));
    (!names.is_empty()).then_some(names)
}

/// The paths, from `root`, of the instruction files in the project's subfolders.
fn nested_instructions(source: &Side, root: &Utf8Path) -> Vec<String> {
    let name =
        Place::written(&source.config.instructions, Scope::Project).and_then(|place| place.path.file_name());
    let is_searched = |entry: &camino::Utf8DirEntry| {
        let name = entry.file_name();
        entry.file_type().is_ok_and(|kind| kind.is_dir())
            && !name.starts_with('.')
            && !NOT_SEARCHED.contains(&name)
    };
    let (mut level, mut found) = (vec![root.to_owned()], Vec::new());
    for _ in 0..DEEPEST {
        let entries = level.iter().flat_map(|folder| folder.read_dir_utf8()).flatten().flatten();
        level =
            entries.filter(is_searched).map(|entry| entry.into_path()).take(MOST_FOLDERS / DEEPEST).collect();
        let files = level.iter().filter_map(|folder| Some(folder.join(name?))).filter(|file| file.is_file());
        found.extend(files.filter_map(|file| Some(file.strip_prefix(root).ok()?.to_string())));
    }
    found.sort();
    found
}
