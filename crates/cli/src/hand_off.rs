//! What a hand-off, a branch or an import did, for people.

use std::process::ExitCode;

use segue::core::Loss;
use segue::core::text::one_line;
use segue::{Action, HandOff, LaunchOptions};

use crate::commands::{Context, Outcome};
use crate::output::{self, BOLD, short_path};

/// Prints what a command wrote, ending with the line to paste. A dry run's preview is its data.
pub fn print(context: &Context, done: &HandOff) -> Outcome {
    if context.json {
        output::json(done)?;
    } else if done.dry_run {
        output::print(&preview(context, done))?;
    } else {
        output::note(done.summary());
        explain(done);
        let launch = done.session.launch(done.row.workspace.as_deref(), &LaunchOptions::default());
        output::print(
            &launch.map_or_else(|_| format!("{}\n", done.row.session), |launch| format!("{launch}\n")),
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

/// Says on stderr what was done, and then what was lost.
pub fn summarise(done: &HandOff) {
    output::note(done.summary());
    explain(done);
}

/// Says on stderr what of the conversation was lost, and what else went wrong.
pub fn explain(done: &HandOff) {
    output::losses(&done.report);
    if let Some(source) = &done.worth_keeping {
        output::hint(format_args!(
            "`segue keep {source}` keeps those turns whole, safe from their agent's clean-up."
        ));
    }
    done.warnings.iter().for_each(output::warning);
}

fn preview(context: &Context, done: &HandOff) -> String {
    let agent = done.session.installation.name();
    let action = match done.action {
        Action::Created => format!("create a session in {agent}"),
        Action::Reused => format!("reuse {}, which is up to date", done.row.session),
        Action::Appended => format!("add to {}", done.row.session),
        Action::Forked => format!("fork {agent}'s own session"),
        Action::Superseded(reason) => format!("write a fresh copy in {agent}, as {reason}"),
    };
    let describe = |(loss, count): (Loss, usize)| {
        if matches!(loss, Loss::UnknownRecord | Loss::UnknownBlock) {
            return done.report.describe(loss);
        }
        let place = done.report.examples(loss).first().map(|first| {
            format!(" ({})", one_line(first.rsplit(std::path::is_separator).next().unwrap_or(first), 100))
        });
        loss.describe(count) + &place.unwrap_or_default()
    };
    let mut losses: Vec<_> =
        done.report.losses().filter(|(loss, _)| loss.affects_conversation()).map(describe).collect();
    if losses.is_empty() {
        losses.push("none".into());
    }
    let fields = [
        ("would", action),
        (
            "workspace",
            done.row
                .workspace
                .as_deref()
                .map(|path| short_path(context.segue.env(), path))
                .unwrap_or_default(),
        ),
        ("carries", done.carried.to_string()),
        ("last prompt", one_line(&done.row.last_message, 100)),
    ];
    let losses = losses.into_iter().map(|loss| ("losses", loss));
    done.warnings.iter().for_each(output::warning);
    format!(
        "{BOLD}{}{BOLD:#}\n{}Dry run: nothing was written.\n",
        done.row.title,
        output::fields(fields.into_iter().chain(losses))
    )
}
