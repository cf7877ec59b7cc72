//! Kills, full disks and hostile files: a session appears whole or not at all, and the next run works.
#![cfg(unix)]

mod hostile;
mod kills;
mod stores;

use std::fs;
use std::io::Write;
use std::process::Command;

use camino::Utf8PathBuf;
use serde_json::json;

use crate::Home;
use crate::home::Run;

fn turns(home: &Home, range: std::ops::Range<usize>) -> String {
    let record = |line: usize| {
        let (role, text) = if line.is_multiple_of(2) {
            ("user", format!("turn {}", line / 2))
        } else {
            ("assistant", "word ".repeat(400))
        };
        let parent = line.checked_sub(1).map(|parent| parent.to_string());
        format!(
            "{}\n",
            json!({"type": role, "uuid": line.to_string(), "parentUuid": parent, "cwd": home.0.env.cwd(), "message": {"content": text}})
        )
    };
    (range.start * 2..range.end * 2).map(record).collect()
}

fn source(home: &Home, count: usize) -> Utf8PathBuf {
    home.0.write(".claude/projects/p/source.jsonl", turns(home, 0..count))
}

fn grow(path: &Utf8PathBuf, text: &str) {
    fs::OpenOptions::new().append(true).open(path).unwrap().write_all(text.as_bytes()).unwrap();
}

fn strays(home: &Home) -> Vec<Utf8PathBuf> {
    home.0.files().into_iter().filter(|file| file.file_name().unwrap().starts_with(".segue-")).collect()
}

/// Runs segue after `limit`, a line for the shell.
fn limited(home: &Home, limit: &str, arguments: &str) -> Run {
    let line = format!("trap '' XFSZ; {limit}; exec {} {arguments}", env!("CARGO_BIN_EXE_segue"));
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &line]).env_clear().env("HOME", home.path()).env("PATH", home.path().join("bin"));
    home.run_command(shell.env("RAYON_NUM_THREADS", "2"), "")
}

/// Three agents, and the files with the settings that their user has made.
fn configured() -> (Home, [Utf8PathBuf; 3]) {
    let home = Home::default();
    ["claude", "codex", "gemini"].iter().for_each(|agent| home.install(agent, ""));
    let json = "{\n  \"own\": 1\n}\n";
    let files = [
        home.0.write(".claude/settings.json", json),
        home.0.write(".codex/config.toml", "own = 1\n"),
        home.0.write(".gemini/settings.json", json),
    ];
    (home, files)
}

fn contents<const N: usize>(files: &[Utf8PathBuf; N]) -> [String; N] {
    files.each_ref().map(|file| fs::read_to_string(file).unwrap())
}
