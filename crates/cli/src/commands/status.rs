use std::process::ExitCode;

use super::{Context, Outcome};
use crate::output::{self, YELLOW};

pub fn run(Context { segue, json }: &Context) -> Outcome {
    let all = switch::status(segue);
    if *json {
        output::json(&all)?;
        return Ok(ExitCode::SUCCESS);
    }
    let shown: Vec<_> = all.iter().filter(|status| status.installed).collect();
    if shown.is_empty() {
        output::note("No agent is on PATH. Install one, or see `segue doctor`.");
    }
    let width = shown.iter().map(|status| status.agent.as_str().len()).max().unwrap_or(0);
    for status in shown {
        let style = if status.is_ready() { anstyle::Style::new() } else { YELLOW };
        let (name, state) = (status.agent.as_str(), status.describe(segue.env().now()));
        output::print(&format!("{name:width$}  {style}{state}{style:#}\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}
