//! Wraps a built binary as a Python wheel and as an MCP bundle. Both are ZIP files with a few lines of metadata.

use std::fs::{self, File};
use std::io::Write;

use anyhow::{Context, Result, bail};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::json;
use sha2::{Digest, Sha256};
use zip::write::SimpleFileOptions;

use crate::project::root;

const VERSION: &str = env!("CARGO_PKG_VERSION");
const SUMMARY: &str = "Find any coding agent's past session, and continue it in any other agent";

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The segue binary
    binary: Utf8PathBuf,
    /// The system that it was built for, as Rust names it
    #[arg(long)]
    target: String,
    /// Where the two files go
    #[arg(long, value_name = "DIR")]
    out: Utf8PathBuf,
}

/// What each kind of package calls a system.
pub struct System {
    target: &'static str,
    wheel_tag: &'static str,
    bundle_platform: &'static str,
    program: &'static str,
}

/// A file in a ZIP: its name, its mode and its content.
type Member = (String, u32, Vec<u8>);

pub fn run(args: &Args) -> Result<()> {
    let system = System::of(&args.target)?;
    println!("{}\n{}", wheel(&args.binary, &system, &args.out)?, bundle(&args.binary, &system, &args.out)?);
    Ok(())
}

impl System {
    /// Linux releases are built on Ubuntu 22.04, which has glibc 2.35.
    pub fn of(target: &str) -> Result<Self> {
        let systems = [
            ("x86_64-unknown-linux-gnu", "manylinux_2_35_x86_64", "linux", "segue"),
            ("aarch64-unknown-linux-gnu", "manylinux_2_35_aarch64", "linux", "segue"),
            ("x86_64-apple-darwin", "macosx_10_12_x86_64", "darwin", "segue"),
            ("aarch64-apple-darwin", "macosx_11_0_arm64", "darwin", "segue"),
            ("x86_64-pc-windows-msvc", "win_amd64", "win32", "segue.exe"),
        ];
        match systems.into_iter().find(|(known, ..)| *known == target) {
            Some((target, wheel_tag, bundle_platform, program)) => {
                Ok(Self { target, wheel_tag, bundle_platform, program })
            }
            None => bail!(
                "segue is not released for {target}; choose one of {:?}",
                systems.map(|(known, ..)| known)
            ),
        }
    }
}

/// A wheel with no Python in it: pip puts the binary among the environment's scripts.
pub fn wheel(binary: &Utf8Path, system: &System, out: &Utf8Path) -> Result<Utf8PathBuf> {
    // A wheel's name has no hyphen within a part.
    let version = VERSION.replace('-', "");
    let (name, tag) = (format!("segue_cli-{version}"), format!("py3-none-{}", system.wheel_tag));
    let readme = fs::read_to_string(root().join("README.md"))?;
    let metadata = format!(
        "Metadata-Version: 2.4\nName: segue-cli\nVersion: {version}\nSummary: {SUMMARY}\nLicense-Expression: MIT\n\
         License-File: LICENSE\nDescription-Content-Type: text/markdown\n\n{readme}"
    );
    let about = format!("Wheel-Version: 1.0\nGenerator: xtask\nRoot-Is-Purelib: false\nTag: {tag}\n");
    let mut members = vec![
        (format!("{name}.data/scripts/{}", system.program), 0o755, read(binary)?),
        (format!("{name}.dist-info/licenses/LICENSE"), 0o644, read(&root().join("LICENSE"))?),
        (format!("{name}.dist-info/METADATA"), 0o644, metadata.into()),
        (format!("{name}.dist-info/WHEEL"), 0o644, about.into()),
    ];
    let line = |(path, _, bytes): &Member| {
        format!("{path},sha256={},{}\n", URL_SAFE_NO_PAD.encode(Sha256::digest(bytes)), bytes.len())
    };
    let record = format!("{}{name}.dist-info/RECORD,,\n", members.iter().map(line).collect::<String>());
    members.push((format!("{name}.dist-info/RECORD"), 0o644, record.into()));
    write_zip(out.join(format!("{name}-{tag}.whl")), members)
}

/// A bundle that a desktop client installs as an MCP server.
pub fn bundle(binary: &Utf8Path, system: &System, out: &Utf8Path) -> Result<Utf8PathBuf> {
    let program = format!("server/{}", system.program);
    let manifest = json!({
        "manifest_version": "0.3",
        "name": "segue",
        "version": VERSION,
        "description": SUMMARY,
        "author": {"name": "The segue maintainers"},
        "license": "MIT",
        "server": {
            "type": "binary",
            "entry_point": program,
            "mcp_config": {"command": format!("${{__dirname}}/{program}"), "args": ["mcp"]},
        },
        "tools_generated": true,
        "compatibility": {"platforms": [system.bundle_platform]},
    });
    let members = vec![
        ("manifest.json".into(), 0o644, format!("{manifest:#}\n").into()),
        ("LICENSE".into(), 0o644, read(&root().join("LICENSE"))?),
        (program, 0o755, read(binary)?),
    ];
    write_zip(out.join(format!("segue-{}.mcpb", system.target)), members)
}

fn read(path: &Utf8Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("cannot read {path}"))
}

fn write_zip(path: Utf8PathBuf, members: Vec<Member>) -> Result<Utf8PathBuf> {
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    let mut zip = zip::ZipWriter::new(File::create(&path).with_context(|| format!("cannot write {path}"))?);
    for (name, mode, bytes) in members {
        // `cargo xtask` is a debug build, in which only the fastest level is bearable.
        zip.start_file(name, SimpleFileOptions::default().unix_permissions(mode).compression_level(Some(1)))?;
        zip.write_all(&bytes)?;
    }
    zip.finish()?;
    Ok(path)
}
