use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use anyhow::{Context as _, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use clap::ValueEnum;
use interchange::format;
use render::{Document, TurnRange};
use segue::core::read::files::resolved;
use segue::core::write::{Sink, TEMPORARY_PREFIX};

use super::{Context, Outcome};
use crate::output::{self, short_path};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// What to write [default: as the extension of --output says, else jsonl]
    #[arg(long, value_enum, ignore_case = true)]
    format: Option<Format>,
    /// Write to this file instead of stdout
    #[arg(long, short, value_name = "FILE")]
    output: Option<Utf8PathBuf>,
    /// Only these turns: N, A..B, A.. or ..B, both ends included
    #[arg(long, value_name = "A..B")]
    turns: Option<TurnRange>,
    /// Only prompts and replies, without tool calls, reasoning and notes
    #[arg(long)]
    messages_only: bool,
    /// Do not mask credentials
    #[arg(long)]
    allow_secrets: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// segue's own JSON Lines, which `segue import` reads back
    Jsonl,
    /// Markdown
    #[value(alias = "markdown")]
    Md,
    /// One self-contained page
    #[value(alias = "htm")]
    Html,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let env = segue.env();
    let path = args.output.filter(|path| path != "-").map(|path| env.expand(path.as_str(), env.cwd()));
    let by_extension = || Format::from_str(path.as_ref()?.extension()?, true).ok();
    let format = args.format.or_else(by_extension).unwrap_or(Format::Jsonl);
    ensure!(!json || format == Format::Jsonl, "--json and this --format contradict each other; drop one");
    let session = segue.select(&args.session)?;
    if let Some(path) = path.as_deref().filter(|path| path.is_file()).map(resolved) {
        let is_session = path == resolved(&session.locator.path)
            || segue.open(&path).is_ok_and(|other| other.is_in_store());
        ensure!(!is_session, "{path} holds a session; give --output another file");
    }

    let mut transcript = segue.read(&session)?;
    let turns = args.turns.unwrap_or(TurnRange::ALL);
    turns.check(&transcript)?;
    if args.messages_only {
        format::keep_messages(&mut transcript);
    }
    // A document keeps the turns that it does not show, so that it can number the others.
    if format == Format::Jsonl && args.turns.is_some() {
        format::keep_turns(&mut transcript, |turn| turns.contains(turn));
    }
    let transcript = segue.cleaner(args.allow_secrets).mask(transcript);
    let report = transcript.report.clone();
    let write = |mut out: Sink<'_>| {
        match format {
            Format::Md => Document::new(segue, &transcript).only(turns)?.write_markdown(&mut out)?,
            Format::Html => Document::new(segue, &transcript).only(turns)?.write_html(&mut out)?,
            Format::Jsonl => format::write(transcript, out)?,
        }
        anyhow::Ok(())
    };
    match path {
        Some(path) => {
            to_file(&path, write).with_context(|| format!("cannot write {path}"))?;
            output::note(format_args!("Wrote {}.", short_path(env, &path)));
        }
        None => buffered(io::stdout(), write)?,
    }
    output::losses(&report);
    Ok(ExitCode::SUCCESS)
}

fn buffered(
    out: impl Write + Send,
    write: impl FnOnce(Sink<'_>) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    write(&mut out)?;
    Ok(out.flush()?)
}

/// Writes a private file that appears whole. A device or a pipe is written to as it is.
fn to_file(path: &Utf8Path, write: impl FnOnce(Sink<'_>) -> anyhow::Result<()>) -> anyhow::Result<()> {
    if path.exists() && !path.is_file() {
        return buffered(File::options().write(true).open(path)?, write);
    }
    let path = resolved(path);
    let folder = path
        .parent()
        .filter(|folder| folder.is_dir())
        .context("its folder does not exist; create that first")?;
    let file = tempfile::Builder::new().prefix(TEMPORARY_PREFIX).tempfile_in(folder)?;
    buffered(file.as_file(), write)?;
    file.as_file().sync_data()?;
    file.persist(&path)?;
    Ok(())
}
