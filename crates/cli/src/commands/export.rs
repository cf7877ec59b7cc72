use std::io::{BufWriter, Write};
use std::process::ExitCode;

use anyhow::ensure;
use render::Document;

use super::{Context, Outcome};
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// What to write to stdout
    #[arg(long, value_enum, ignore_case = true, default_value = "jsonl")]
    format: Format,
    /// Do not mask credentials
    #[arg(long)]
    allow_secrets: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// segue's own JSON Lines, which `segue import` reads back
    Jsonl,
    /// Markdown
    #[value(alias = "markdown")]
    Md,
    /// One self-contained page
    Html,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    ensure!(
        !json || args.format == Format::Jsonl,
        "--json and this --format contradict each other; drop one"
    );
    let transcript = segue.cleaner(args.allow_secrets).mask(segue.read(&segue.select(&args.session)?)?);
    let (report, mut out) =
        (transcript.report.clone(), BufWriter::with_capacity(64 << 10, std::io::stdout()));
    let document = Document::new(segue, &transcript);
    match args.format {
        Format::Md => document.write_markdown(&mut out)?,
        Format::Html => document.write_html(&mut out)?,
        Format::Jsonl => interchange::format::write(transcript, &mut out)?,
    }
    out.flush()?;
    output::losses(&report);
    Ok(ExitCode::SUCCESS)
}
