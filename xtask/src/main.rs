//! Evidence that anyone can rerun: `cargo xtask conformance`, `audit`, `bench` and `install`.
#![allow(clippy::print_stdout, clippy::print_stderr, reason = "a command-line tool")]

#[cfg(unix)]
mod audit;
#[cfg(unix)]
mod bench;
#[cfg(unix)]
mod conformance;
#[cfg(unix)]
mod install;
#[cfg(unix)]
mod markdown;
#[cfg(unix)]
mod models;
#[cfg(unix)]
mod package;
#[cfg(unix)]
mod project;
#[cfg(unix)]
mod secrets;

#[cfg(unix)]
fn main() -> anyhow::Result<()> {
    #[derive(clap::Parser)]
    #[command(bin_name = "cargo xtask")]
    enum Task {
        /// Hand sessions between the real agents, and check what each sends to a stand-in model
        Conformance(conformance::Args),
        /// Account for every record in a history, and print counts that hold none of its text
        Audit(audit::Args),
        /// Time segue on a generated corpus, beside txcript, ripgrep and cp
        Bench(bench::Args),
        /// Install segue from the path, from git, from its packages and from its wheel, and convert a session with each
        Install,
        /// Wrap a built binary as a Python wheel and an MCP bundle
        Package(package::Args),
        /// Print a repository's commit subjects as questions for `bench --questions`
        Subjects(bench::answers::subjects::Args),
        /// Refresh the table of models' context windows
        Models,
        /// Count the secrets that pass masking, and the masks in real sessions and code
        Secrets(secrets::Args),
        #[command(hide = true)]
        Stopwatch(bench::stopwatch::Args),
    }

    match clap::Parser::parse() {
        Task::Conformance(args) => conformance::run(&args),
        Task::Audit(args) => audit::run(&args),
        Task::Bench(args) => bench::run(&args),
        Task::Package(args) => package::run(&args),
        Task::Install => install::run(),
        Task::Subjects(args) => bench::answers::subjects::run(&args),
        Task::Models => models::run(),
        Task::Secrets(args) => secrets::run(&args),
        Task::Stopwatch(args) => bench::stopwatch::run(&args),
    }
}

#[cfg(not(unix))]
fn main() -> Result<(), &'static str> {
    Err("these tasks need Linux or macOS")
}
