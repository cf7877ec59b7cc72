//! Masks in real sessions and in other people's code, where nearly all are false.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};
use testkit::Chat;

use super::{Args, Subject};
use crate::{markdown, project};

const CODE_BYTES: usize = 50_000_000;
/// A larger file is generated or is data.
const LARGEST_FILE: u64 = 500_000;
/// How many files one session reads.
const FILES_PER_SESSION: usize = 50;
const LANGUAGES: [&[&str]; 4] = [&["rs"], &["py"], &["go"], &["ts", "tsx"]];
const MASK_OPEN: &str = "[REDACTED:";

/// Each masked value, with how often it was masked and what stood before it the first time.
#[derive(Default)]
struct Masks(BTreeMap<String, (usize, String)>);

pub fn table(subjects: &[Subject], args: &Args, scratch: &Utf8Path) -> Result<String> {
    let mut corpora = Vec::new();
    if !args.sessions.is_empty() {
        let homes = args.sessions.iter().map(|home| home.canonicalize_utf8()).collect::<Result<_, _>>()?;
        corpora.push(("sessions", "Real sessions".to_owned(), homes));
    }
    if !args.code.is_empty() {
        let (files, sizes) = choose_files(&args.code)?;
        let [read, printed] = ["read", "printed"].map(|name| scratch.join(name));
        for (number, files) in files.chunks(FILES_PER_SESSION).enumerate() {
            let chat = |home| Chat::new(home, &format!("s{number}"), "2026-01-01", home).ask("Read these.");
            files
                .iter()
                .fold(chat(&read), |chat, (path, text)| chat.call("read", json!({"path": path}), text));
            files.iter().fold(chat(&printed), |chat, (_, text)| chat.run("./print", text));
        }
        corpora.push(("code-read", format!("Code, read by its path ({sizes})"), vec![read]));
        corpora.push(("code-printed", "The same, printed without a path".to_owned(), vec![printed]));
    }

    let mut rows = Vec::new();
    for (file_name, title, homes) in corpora {
        let mut row = vec![title];
        for subject in subjects {
            let mut masks = Masks::default();
            let sessions = homes.iter().map(|home| masks.add_home(subject, home)).sum::<Result<usize>>()?;
            if row.len() == 1 && file_name == "sessions" {
                row[0] += &format!(" ({sessions})");
            }
            row.push(format!(
                "{} places, {} values",
                masks.0.values().map(|(count, _)| count).sum::<usize>(),
                masks.0.len()
            ));
            if let Some(folder) = &args.list {
                let lines =
                    masks.0.iter().map(|(value, (count, lead))| format!("{count}\t{lead:?}\t{value:?}\n"));
                project::write(
                    &folder.join(format!("{file_name}, {}.tsv", subject.name)),
                    &lines.collect::<String>(),
                )?;
            }
        }
        rows.push(row);
    }
    let head = ["Masks in"].into_iter().chain(subjects.iter().map(|subject| subject.name)).map(Into::into);
    Ok(if rows.is_empty() { String::new() } else { markdown::table(head.collect(), rows) })
}

/// Takes files from each language in turn, in an order that only their names decide, and says how much of each.
fn choose_files(folders: &[Utf8PathBuf]) -> Result<(Vec<(Utf8PathBuf, String)>, String)> {
    let (mut unvisited, mut paths) = (folders.to_vec(), Vec::new());
    while let Some(path) = unvisited.pop() {
        let metadata = path.symlink_metadata().with_context(|| format!("cannot read {path}"))?;
        if metadata.is_dir() {
            unvisited.extend(project::entries(&path));
        } else if metadata.is_file() && metadata.len() <= LARGEST_FILE {
            paths.push(path);
        }
    }
    paths.sort_by_cached_key(|path| {
        (crc32fast::hash(path.file_name().unwrap_or_default().as_bytes()), path.clone())
    });
    let mut queues = LANGUAGES.map(|endings| {
        paths
            .iter()
            .filter(|path| path.extension().is_some_and(|ending| endings.contains(&ending)))
            .collect::<Vec<_>>()
    });
    let (mut files, mut bytes) = (Vec::new(), [0; LANGUAGES.len()]);
    while bytes.iter().sum::<usize>() < CODE_BYTES {
        let language =
            (0..LANGUAGES.len()).filter(|&each| !queues[each].is_empty()).min_by_key(|&each| bytes[each]);
        let language = language.context("these folders hold less than 50 MB of code")?;
        if let Some((path, Ok(text))) =
            queues[language].pop().map(|path| (path, std::fs::read_to_string(path)))
        {
            bytes[language] += text.len();
            files.push((path.clone(), text));
        }
    }
    files.sort();
    let sizes = LANGUAGES
        .iter()
        .zip(bytes)
        .map(|(endings, bytes)| format!("{:.1} MB of `.{}`", bytes as f64 / 1e6, endings[0]));
    Ok((files, sizes.collect::<Vec<_>>().join(", ")))
}

impl Masks {
    /// Compares the masked and the unmasked export of each session. Gives the number of sessions.
    fn add_home(&mut self, subject: &Subject, home: &Utf8Path) -> Result<usize> {
        let rows: Vec<Value> =
            serde_json::from_str(&subject.stdout(home, &["list", "--all", "--json", "--limit=100000"])?)?;
        let mut sessions = 0;
        for path in rows.iter().filter_map(|row| row["path"].as_str()) {
            // A session with no conversation has no export.
            let Ok(masked) = subject.stdout(home, &["export", path]) else { continue };
            sessions += 1;
            if masked.contains(MASK_OPEN) {
                let plain = subject.stdout(home, &["export", path, "--allow-secrets"])?;
                for (masked, plain) in
                    masked.lines().zip(plain.lines()).filter(|(masked, plain)| masked != plain)
                {
                    self.add_strings(&serde_json::from_str(masked)?, &serde_json::from_str(plain)?);
                }
            }
        }
        ensure!(sessions > 0, "{home} holds no session");
        Ok(sessions)
    }

    fn add_strings(&mut self, masked: &Value, plain: &Value) {
        match (masked, plain) {
            (Value::String(masked), Value::String(plain)) => {
                masked.lines().zip(plain.lines()).for_each(|(masked, plain)| self.add_line(masked, plain));
            }
            (Value::Array(masked), Value::Array(plain)) => {
                masked.iter().zip(plain).for_each(|(masked, plain)| self.add_strings(masked, plain));
            }
            // A call's effects repeat its input.
            (Value::Object(masked), Value::Object(plain)) => (masked.iter().zip(plain.values()))
                .filter(|((key, _), _)| *key != "effects")
                .for_each(|((_, masked), plain)| self.add_strings(masked, plain)),
            _ => {}
        }
    }

    fn add_line(&mut self, masked: &str, plain: &str) {
        let mut pieces = masked.split(MASK_OPEN);
        let mut at = pieces.next().unwrap_or_default().len();
        for piece in pieces {
            let (after, Some(rest)) = (piece.split_once(']').map_or("", |(_, after)| after), plain.get(at..))
            else {
                return;
            };
            let length = if after.is_empty() {
                None
            } else {
                rest.get(1..).and_then(|rest| rest.find(after)).map(|end| end + 1)
            };
            let value = &rest[..length.unwrap_or(rest.len())];
            if !value.starts_with(MASK_OPEN) {
                let lead = &plain[plain.ceil_char_boundary(at.saturating_sub(50))..at];
                self.0.entry(value.into()).or_insert_with(|| (0, lead.trim_start().into())).0 += 1;
            }
            at += value.len() + after.len();
        }
    }
}
