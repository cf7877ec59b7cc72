//! Times whole processes on a generated corpus, beside the peers, at two sizes.

mod again;
pub mod answers;
mod corpus;
mod growth;
mod history;
mod home;
mod limits;
mod session;
pub mod stopwatch;
mod table;

use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use camino::Utf8PathBuf;

use self::corpus::Filler;
use self::home::{Effort, SLOW};
use self::stopwatch::Finish;
use crate::{markdown, project};

#[derive(Debug, clap::Args)]
pub struct Args {
    /// A hundredth of the input, run once: checks the benchmark, and measures little
    #[arg(long)]
    quick: bool,
    /// Only these
    #[arg(long, value_delimiter = ',', ignore_case = true)]
    only: Vec<Group>,
    /// Time this binary instead of building one
    #[arg(long, value_name = "PATH")]
    segue: Option<Utf8PathBuf>,
    /// Time this driver of txcript instead of building xtask/peer
    #[arg(long, value_name = "PATH")]
    peer: Option<Utf8PathBuf>,
    /// Leave txcript out
    #[arg(long, conflicts_with = "peer")]
    no_peer: bool,
    /// Time this earlier segue's searches too
    #[arg(long, value_name = "PATH")]
    earlier: Option<Utf8PathBuf>,
    /// Ask real histories these questions: JSON Lines of `home`, `question` and the ids of the right `sessions`
    #[arg(long, value_name = "FILE")]
    questions: Vec<Utf8PathBuf>,
    /// Hand over Claude Code sessions from this home folder, which is only read
    #[arg(long, value_name = "HOME")]
    real: Option<Utf8PathBuf>,
    /// Put the tables in docs/performance.md, and that of --questions in docs/search.md
    #[arg(long, conflicts_with_all = ["quick", "only"])]
    write: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Group {
    Convert,
    /// Hand-offs after the first
    Again,
    /// Hand-offs of the sessions in --real
    Real,
    /// `resume` with the real codex and opencode, if they are on PATH
    Agents,
    Show,
    Export,
    List,
    Search,
    /// A search after one more turn
    Growth,
    /// The questions of --questions
    Answers,
    Picker,
    Mcp,
    Limits,
}

/// What every measurement needs.
#[derive(Debug)]
struct Bench {
    segue: Utf8PathBuf,
    peer: Option<Utf8PathBuf>,
    ripgrep: Option<Utf8PathBuf>,
    fast_resume: Option<Utf8PathBuf>,
    earlier: Option<Utf8PathBuf>,
    only: Vec<Group>,
    /// Divides every size.
    shrink: usize,
    effort: Effort,
    filler: Filler,
    scratch: Utf8PathBuf,
}

impl Bench {
    fn wants(&self, group: Group) -> bool {
        self.only.is_empty() || self.only.contains(&group)
    }

    /// The other programs that keep an index, each with its name and its arguments to search for `query`.
    fn other_indexes<'a>(&'a self, query: &'a str) -> Vec<(&'static str, Vec<&'a str>)> {
        let earlier = self.earlier.iter().map(|path| ("earlier segue", vec![path.as_str(), "search", query]));
        let fast_resume = self
            .fast_resume
            .iter()
            .map(|path| ("fast-resume", vec![path.as_str(), "--json", "--limit=20", query]));
        earlier.chain(fast_resume).collect()
    }
}

fn printing(text: &str) -> Finish {
    Finish::Exit { printing: text.into() }
}

pub fn run(args: &Args) -> Result<()> {
    let build_peer = ["--release", "--ignore-rust-version", "--manifest-path=xtask/peer/Cargo.toml"];
    let (_guard, scratch) = project::scratch("segue-bench-")?;
    let bench = Bench {
        segue: project::binary(args.segue.as_deref(), &["--release", "--package", "segue-cli"])?,
        peer: (!args.no_peer).then(|| project::binary(args.peer.as_deref(), &build_peer)).transpose()?,
        ripgrep: project::find_program("rg"),
        fast_resume: project::find_program("fr"),
        earlier: args.earlier.as_ref().map(|path| path.canonicalize_utf8()).transpose()?,
        only: args.only.clone(),
        shrink: if args.quick { 100 } else { 1 },
        effort: Effort { most: if args.quick { 1 } else { 9 }, time: Duration::from_secs(3) },
        filler: Filler::new()?,
        scratch,
    };
    if bench.ripgrep.is_none() {
        eprintln!("warning: `rg` is not on PATH, so ripgrep is left out");
    }
    if bench.fast_resume.is_none() {
        eprintln!("warning: `fr` is not on PATH, so fast-resume is left out");
    }
    let (answers, real) =
        answers::measure(&bench, if bench.wants(Group::Answers) { &args.questions } else { &[] })?;
    let tables = [
        session::measure(&bench)?,
        again::measure_real(&bench, args.real.as_deref())?,
        again::measure(&bench)?,
        again::measure_agents(&bench),
        history::measure(&bench)?,
        growth::measure(&bench),
        limits::measure(&bench)?,
        real,
    ];
    let failures: usize = tables.iter().map(|table| table.failures).sum();
    let section = format!(
        "{}\n\nEach cell is the median time and the peak memory. † marks a single run, as for all over {} s.\n\n{}",
        setting(&bench)?,
        SLOW.as_secs(),
        tables.map(table::Table::markdown).concat()
    );
    println!("{section}{answers}");
    if args.write {
        markdown::publish("docs/performance.md", &section)?;
        if !answers.is_empty() {
            markdown::publish("docs/search.md", &answers)?;
        }
    }
    ensure!(failures == 0, "{failures} rows could not be measured");
    Ok(())
}

/// The day, the machine and the programs' versions.
fn setting(bench: &Bench) -> Result<String> {
    let cpus = std::fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let model = model.map_or(std::env::consts::ARCH, |(_, model)| model);
    let version = |program| {
        let printed = project::stdout(Command::new(program).arg("--version"))?;
        Ok(printed.lines().next().unwrap_or_default().to_owned())
    };
    let versions = [&bench.segue]
        .into_iter()
        .chain(&bench.ripgrep)
        .chain(&bench.fast_resume)
        .map(version)
        .collect::<Result<Vec<_>>>()?;
    let (today, cores, os) =
        (jiff::Timestamp::now().strftime("%F"), std::thread::available_parallelism()?, std::env::consts::OS);
    Ok(format!("Measured on {today}, on {cores} cores of {model} ({os}), with {}.", versions.join(" and ")))
}
