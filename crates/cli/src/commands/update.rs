use std::process::ExitCode;

use camino::Utf8Path;
use update::{Install, Version};

use super::{Context, Outcome};
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// Only say whether there is a newer release
    #[arg(long)]
    dry_run: bool,
}

#[derive(serde::Serialize)]
struct Report<'a> {
    path: &'a Utf8Path,
    installed: &'a Version,
    newest: &'a Version,
    updated: bool,
}

pub fn run(Context { segue, json }: &Context, Args { dry_run }: Args) -> Outcome {
    let install = Install::running(segue.env())?;
    let (installed, release) = (&Version::parse(env!("CARGO_PKG_VERSION"))?, install.newest()?);
    let newest = &release.version;
    let updated = newest > installed && !dry_run;
    if updated {
        install.replace_with(&release)?;
    }
    if *json {
        output::json(&Report { path: &install.path, installed, newest, updated })?;
    } else if updated {
        output::print(&format!("Updated segue from {installed} to {newest}.\n"))?;
    } else if newest > installed {
        output::print(&format!(
            "segue {newest} is out, and this is {installed}; `segue update` installs it.\n"
        ))?;
    } else {
        output::print(&format!("segue {installed} is up to date.\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}
