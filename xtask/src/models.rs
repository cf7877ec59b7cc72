//! Refreshes the table of context windows from the model catalog that Pi publishes.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

const PACKAGE: &str = "@earendil-works/pi-ai";
const TABLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/session-core/src/agent/models.tsv");
/// A catalog with fewer models has changed its form, and must not replace the table.
const FEWEST_MODELS: usize = 500;

#[derive(Deserialize)]
struct Package {
    version: String,
    license: String,
}

/// One provider's file: for each API, its models by `TYPE:ID`.
type Catalog = BTreeMap<String, BTreeMap<String, Model>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Model {
    id: String,
    provider: String,
    context_window: Option<u64>,
}

pub fn run() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let output = |command: &mut Command| {
        let output =
            command.current_dir(&folder).output().with_context(|| format!("cannot run {command:?}"))?;
        ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    // Without the tag, npm picks an older version to suit the Node.js at hand.
    let latest = format!("{PACKAGE}@latest");
    let archive = output(Command::new("npm").args(["pack", "--silent", "--ignore-scripts", &latest]))?;
    output(Command::new("tar").args(["xzf", archive.trim()]))?;
    let root = folder.path().join("package");
    let Package { version, license } = serde_json::from_slice(&fs::read(root.join("package.json"))?)?;

    let mut windows = BTreeMap::new();
    for file in fs::read_dir(root.join("dist/providers/data")).context("the package has no catalog")? {
        let file = file?;
        if file.file_name().to_string_lossy().starts_with('.') {
            continue;
        }
        let catalog: Catalog = serde_json::from_slice(&fs::read(file.path())?)
            .with_context(|| format!("cannot read {}", file.path().display()))?;
        for (key, model) in catalog.into_values().flatten() {
            if let Some(window) =
                model.context_window.filter(|window| *window > 0 && key.starts_with("chat:"))
            {
                windows.insert((model.provider, model.id), window);
            }
        }
    }
    ensure!(windows.len() >= FEWEST_MODELS, "{PACKAGE} {version} has only {} chat models", windows.len());
    let rows: String = windows
        .iter()
        .map(|((provider, model), window)| format!("{provider}\t{model}\t{window}\n"))
        .collect();
    let header = format!(
        "# Provider, model and context window. Written by `cargo xtask models` from {PACKAGE} {version} ({license}).\n"
    );
    fs::write(TABLE, header + &rows)?;
    println!("{} models, from {PACKAGE} {version}", windows.len());
    Ok(())
}
