//! The checkout, its binary, and running other programs.

use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use tempfile::TempDir;

pub fn root() -> &'static Utf8Path {
    let xtask = Utf8Path::new(env!("CARGO_MANIFEST_DIR"));
    xtask.parent().unwrap_or(xtask)
}

/// The cargo that started this task.
pub fn cargo() -> Command {
    Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()))
}

/// The binary that the user named, else the one that `cargo build` makes with these arguments.
pub fn binary(given: Option<&Utf8Path>, build: &[&str]) -> Result<Utf8PathBuf> {
    if let Some(path) = given {
        return path.canonicalize_utf8().with_context(|| format!("cannot find {path}"));
    }
    let mut cargo = cargo();
    cargo.current_dir(root()).args(["build", "--message-format=json-render-diagnostics"]).args(build);
    let messages = stdout(cargo.stderr(Stdio::inherit()))?;
    let executable = |line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(Utf8PathBuf::from)
    };
    messages.lines().rev().find_map(executable).context("cargo built no binary")
}

/// Runs a program to its end. A failure is an error that quotes its stderr.
pub fn stdout(command: &mut Command) -> Result<String> {
    let program = command.get_program().display().to_string();
    let output = command.output().with_context(|| format!("cannot run {program}"))?;
    let stderr = String::from_utf8_lossy(&output.stderr);
    ensure!(output.status.success(), "{program} failed ({}): {}", output.status, stderr.trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// Where `PATH` has this program.
pub fn find_program(name: &str) -> Option<Utf8PathBuf> {
    let path = std::env::var("PATH").ok()?;
    path.split(':').map(|folder| Utf8Path::new(folder).join(name)).find(|program| program.is_file())
}

/// The entries of a folder, sorted; none if it is missing.
pub fn entries(folder: &Utf8Path) -> Vec<Utf8PathBuf> {
    let found = folder.read_dir_utf8().into_iter().flatten().flatten();
    let mut paths: Vec<_> = found.map(|entry| entry.into_path()).collect();
    paths.sort();
    paths
}

/// A temporary folder and its real path. It is outside the checkout, so that no agent takes this
/// repository for its project.
pub fn scratch(prefix: &str) -> Result<(TempDir, Utf8PathBuf)> {
    let folder = TempDir::with_prefix(prefix)?;
    let path = folder.path().canonicalize()?.try_into()?;
    Ok((folder, path))
}

/// Writes a file, and the folders above it.
pub fn write(path: &Utf8Path, content: &str) -> Result<()> {
    std::fs::create_dir_all(path.parent().unwrap_or(path))
        .and_then(|()| std::fs::write(path, content))
        .with_context(|| format!("cannot write {path}"))
}
