//! Measures masking in both directions, by running the binary: secrets that pass, and masks on what is no secret.

mod leaks;
mod masks;

use std::fmt::Write;
use std::process::{Command, Stdio};

use anyhow::Result;
use camino::{Utf8Path, Utf8PathBuf};

use crate::{markdown, project};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Measure this binary instead of building one
    #[arg(long, value_name = "PATH")]
    segue: Option<Utf8PathBuf>,
    /// Measure this earlier segue too
    #[arg(long, value_name = "PATH")]
    earlier: Option<Utf8PathBuf>,
    /// Count the masks in the sessions of these home folders, which are only read
    #[arg(long, value_name = "HOME", num_args = 1..)]
    sessions: Vec<Utf8PathBuf>,
    /// Count the masks in 50 MB of the Rust, Python, Go and TypeScript files below these folders
    #[arg(long, value_name = "FOLDER", num_args = 1..)]
    code: Vec<Utf8PathBuf>,
    /// Write what each binary masked there, with its values and surroundings, into this folder
    #[arg(long, value_name = "FOLDER")]
    list: Option<Utf8PathBuf>,
    /// Put the tables in docs/privacy.md
    #[arg(long, requires_all = ["earlier", "sessions", "code"])]
    write: bool,
}

/// A binary to measure.
struct Subject {
    name: &'static str,
    path: Utf8PathBuf,
    /// Where its caches and its state go.
    scratch: Utf8PathBuf,
}

impl Subject {
    fn command(&self, home: &Utf8Path, arguments: &[&str]) -> Command {
        let mut command = Command::new(&self.path);
        command.args(arguments).env_clear().current_dir(home).stdin(Stdio::null()).env("HOME", home);
        command
            .env("XDG_CACHE_HOME", self.scratch.join("cache"))
            .env("XDG_STATE_HOME", self.scratch.join("state"));
        command
    }

    fn stdout(&self, home: &Utf8Path, arguments: &[&str]) -> Result<String> {
        project::stdout(&mut self.command(home, arguments))
    }
}

pub fn run(args: &Args) -> Result<()> {
    let (_guard, scratch) = project::scratch("segue-secrets-")?;
    let subject = |name, path| Subject { name, path, scratch: scratch.join(name) };
    let mut subjects = vec![subject(
        "segue",
        project::binary(args.segue.as_deref(), &["--release", "--package", "segue-cli"])?,
    )];
    if let Some(path) = &args.earlier {
        subjects.push(subject("earlier segue", path.canonicalize_utf8()?));
    }

    let mut page = String::new();
    writeln!(page, "{}", leaks::forms(&subjects)?)?;
    writeln!(page, "{}", leaks::passwords(&subjects)?)?;
    page += &masks::table(&subjects, args, &scratch)?;
    println!("{page}");
    if args.write {
        markdown::publish("docs/privacy.md", &page)?;
    }
    Ok(())
}
