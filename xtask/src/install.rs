//! Installs segue in each way that cargo offers and from its wheel, and has each result convert a session outside the checkout.

use std::fmt::Write;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;

use crate::package;
use crate::project::{self, root, stdout};

/// What an embedder who picks two adapters must not have to build.
const HEAVY: [&str; 4] = ["rusqlite", "tokio", "ratatui", "tantivy"];

pub fn run() -> Result<()> {
    let (_guard, scratch) = project::scratch("segue-install-")?;
    let packages = unpack_packages(&scratch)?;
    let git = commit_checkout(&scratch.join("segue.git"))?;
    let (checkout, package) = (root().join("crates/cli"), packages.join("segue-cli"));
    for (way, source) in [
        ("path", &["--path", checkout.as_str()][..]),
        ("git", &["--git", &git, "segue-cli"]),
        ("package", &["--path", package.as_str()]),
    ] {
        let home = scratch.join(way);
        stdout(cargo(&home).args(["install", "--locked", "--debug", "--root", "."]).args(source))?;
        converts(Command::new(home.join("bin/segue")).args(["convert", "claude", "--to", "codex"]), &home)?;
        println!("ok  cargo install from the {way}");
    }
    // The binary that cargo installed, without its symbols.
    let (binary, target) = (scratch.join("segue"), host_target()?);
    stdout(Command::new("strip").arg("-o").arg(&binary).arg(scratch.join("path/bin/segue")))?;
    let system = package::System::of(&target)?;
    install_wheel(&package::wheel(&binary, &system, &scratch)?, &scratch.join("wheel"))?;
    println!("ok  pip install of the wheel");
    start_bundle(&package::bundle(&binary, &system, &scratch)?, &scratch.join("bundle"))?;
    println!("ok  the MCP bundle's server answers");
    embed(&packages)?;
    println!("ok  a crate with two adapters, and none of {}", HEAVY.join(", "));
    Ok(())
}

fn host_target() -> Result<String> {
    Ok(stdout(Command::new("rustc").args(["--print", "host-tuple"]))?.trim().into())
}

fn install_wheel(wheel: &Utf8Path, home: &Utf8Path) -> Result<()> {
    stdout(Command::new("python3").args(["-m", "venv"]).arg(home.join("venv")))?;
    stdout(Command::new(home.join("venv/bin/pip")).args(["install", "--no-index", wheel.as_str()]))?;
    converts(Command::new(home.join("venv/bin/segue")).args(["convert", "claude", "--to", "codex"]), home)
}

/// Unpacks the bundle, and starts its server as the manifest says.
fn start_bundle(bundle: &Utf8Path, home: &Utf8Path) -> Result<()> {
    zip::ZipArchive::new(std::fs::File::open(bundle)?)?.extract(home)?;
    let manifest: serde_json::Value =
        serde_json::from_str(&std::fs::read_to_string(home.join("manifest.json"))?)?;
    let config = &manifest["server"]["mcp_config"];
    let program = config["command"].as_str().context("no command")?.replace("${__dirname}", home.as_str());
    let arguments: Vec<String> = serde_json::from_value(config["args"].clone())?;
    let params = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "xtask", "version": "1"}});
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params});
    project::write(&home.join("request"), &format!("{request}\n"))?;
    let mut server = Command::new(program);
    server.args(arguments).env_clear().env("HOME", home).stdin(std::fs::File::open(home.join("request"))?);
    let answer = String::from_utf8(server.output()?.stdout)?;
    ensure!(answer.contains("serverInfo"), "the server did not answer: {answer}");
    Ok(())
}

/// Cargo in `folder`. It shares the checkout's built dependencies.
fn cargo(folder: &Utf8Path) -> Command {
    std::fs::create_dir_all(folder).ok();
    let mut cargo = project::cargo();
    let target = std::env::var("CARGO_TARGET_DIR").map_or(root().join("target"), |it| root().join(it));
    cargo.current_dir(folder).env("CARGO_TARGET_DIR", target).env("CARGO_PROFILE_DEV_DEBUG", "false");
    cargo
}

/// The URL of a new repository with the checkout's files. Its own may be shallow, or lack the latest changes.
fn commit_checkout(repository: &Utf8Path) -> Result<String> {
    stdout(Command::new("git").args(["init", "--bare", repository.as_str()]))?;
    for step in [&["add", "--all"][..], &["commit", "--no-gpg-sign", "--no-verify", "--message=segue"]] {
        let mut git = Command::new("git");
        git.args([
            "-c",
            "user.name=xtask",
            "-c",
            "user.email=",
            "--work-tree=.",
            "--git-dir",
            repository.as_str(),
        ]);
        stdout(git.args(step).current_dir(root()))?;
    }
    Ok(format!("file://{repository}"))
}

/// A folder with the content of each package, in which they stand in for the registry's.
fn unpack_packages(scratch: &Utf8Path) -> Result<Utf8PathBuf> {
    let (made, packages) = (scratch.join("made"), scratch.join("packages"));
    let package = ["package", "--workspace", "--no-verify", "--allow-dirty", "--target-dir", made.as_str()];
    stdout(cargo(root()).args(package).arg("--exclude=xtask"))?;
    let mut patches = String::from("[patch.crates-io]\n");
    for archive in project::entries(&made.join("package")) {
        let suffix = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");
        let Some(name) = archive.file_name().and_then(|name| name.strip_suffix(suffix)) else { continue };
        let folder = packages.join(name);
        std::fs::create_dir_all(&folder)?;
        stdout(
            Command::new("tar").args(["xzf", archive.as_str(), "--strip-components=1"]).current_dir(&folder),
        )?;
        for file in ["README.md", "LICENSE"] {
            ensure!(folder.join(file).is_file(), "{name} is packaged without its {file}");
        }
        if name != "segue-cli" {
            writeln!(patches, "{name} = {{ path = {folder:?} }}")?;
        }
    }
    project::write(&packages.join(".cargo/config.toml"), &patches)?;
    // The lock file names the registry as their source.
    stdout(cargo(&packages.join("segue-cli")).args(["update", "--workspace"]))?;
    Ok(packages)
}

/// Builds the library's example as a crate of its own.
fn embed(packages: &Utf8Path) -> Result<()> {
    let folder = packages.join("embedder");
    let dependency = r#"segue = { version = "*", default-features = false, features = ["claude", "codex"] }"#;
    let manifest =
        format!("[package]\nname = \"embedder\"\nedition = \"2024\"\n\n[dependencies]\n{dependency}\n");
    project::write(&folder.join("Cargo.toml"), &manifest)?;
    project::write(&folder.join("src/main.rs"), include_str!("../../crates/segue/examples/convert.rs"))?;
    std::fs::copy(root().join("Cargo.lock"), folder.join("Cargo.lock"))?;
    let tree = stdout(cargo(&folder).args(["tree", "--prefix=none"]))?;
    let heavy = HEAVY.iter().find(|name| tree.lines().any(|line| line.starts_with(*name)));
    ensure!(heavy.is_none(), "two adapters pull in {heavy:?}");
    stdout(cargo(&folder).args(["install", "--locked", "--debug", "--root", ".", "--path", "."]))?;
    converts(&mut Command::new(folder.join("bin/embedder")), &folder)
}

/// Runs `command` in a home with one Claude Code session, whose prompt must then be in Codex's store.
fn converts(command: &mut Command, home: &Utf8Path) -> Result<()> {
    let record = json!({"type": "user", "uuid": "1", "cwd": home, "message": {"content": "Mend the gate"}});
    project::write(&home.join(".claude/projects/p/gate.jsonl"), &format!("{record}\n"))?;
    let printed = stdout(command.env_clear().env("HOME", home).current_dir(home))?;
    let deepest = std::iter::successors(Some(home.join(".codex/sessions")), |at| project::entries(at).pop());
    let copy = std::fs::read_to_string(deepest.last().context("there is no copy")?)?;
    ensure!(printed.contains("codex") && copy.contains("Mend the gate"), "no copy was made: {printed}");
    Ok(())
}
