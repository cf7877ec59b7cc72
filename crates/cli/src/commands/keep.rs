use std::process::{Command, ExitCode, Stdio};

use interchange::archive::{self, Change, Keeping, Kept};
use segue::core::text::counted;
use segue::{Error, Segue};

use super::{Context, Outcome};
use crate::output::{self, short_path};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(required_unless_present_any = ["all", "at_risk"])]
    session: Option<String>,
    /// Every session; only those that have changed are read
    #[arg(long, short, conflicts_with = "session")]
    all: bool,
    /// Every session of the agents that delete old ones
    #[arg(long, conflicts_with_all = ["session", "all", "remove"])]
    at_risk: bool,
    /// Move what is kept of the session to the trash; its original stays
    #[arg(long, conflicts_with = "all")]
    remove: bool,
}

/// The `keep` setting: another process does the work, so that no command waits for it.
pub fn in_background_if_due(segue: &Segue) {
    let Some(program) = archive::is_keeping_due(segue).then(std::env::current_exe).and_then(Result::ok)
    else {
        return;
    };
    let mut command = Command::new(program);
    command.args(["keep", "--at-risk"]).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
    // Ctrl-C in the agent that is about to start must not reach it.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    match command.spawn() {
        Ok(mut child) => drop(std::thread::spawn(move || child.wait())),
        Err(error) => output::warning(format_args!("cannot start `segue keep --at-risk`: {error}")),
    }
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let Keeping { kept, errors } = match &args.session {
        Some(session) => {
            let act = if args.remove { archive::remove } else { archive::keep };
            Keeping { kept: vec![act(segue, &segue.select(session)?)?], errors: Vec::new() }
        }
        None if args.at_risk => archive::keep_at_risk(segue),
        None => archive::keep_all(segue),
    };
    errors.iter().for_each(output::warning);
    let path = |path| short_path(segue.env(), path);
    for Kept { session, rescued, earlier, .. } in &kept {
        if *rescued > 0 {
            let lost = counted(*rescued, "message");
            output::warning(format_args!(
                "{session} has lost {lost}; see `segue show archive:{}`",
                session.id
            ));
        }
        if let Some(earlier) = earlier {
            output::note(format_args!("What was kept of {session} before is now {}.", path(earlier)));
        }
    }
    match kept.as_slice() {
        _ if *json => output::json(&kept)?,
        [Kept { session, path: file, change, .. }] if args.session.is_some() => {
            output::print(&match change {
                Change::Added | Change::Updated => format!("Kept {session} in {}\n", path(file)),
                Change::Unchanged => format!("{session} is already kept in {}\n", path(file)),
                Change::Removed => format!("Removed {session} from the archive.\n"),
            })?
        }
        [] => {}
        _ => {
            let [added, updated, unchanged] = [Change::Added, Change::Updated, Change::Unchanged]
                .map(|change| kept.iter().filter(|each| each.change == change).count());
            let all = counted(kept.len(), "session");
            output::print(&format!("{all} kept: {added} new, {updated} updated, {unchanged} unchanged.\n"))?;
        }
    }
    match errors.len() {
        0 if kept.is_empty() && !args.at_risk => Err(Error::NoSessions { searched: segue.roots() }.into()),
        0 => Ok(ExitCode::SUCCESS),
        failed => anyhow::bail!("{} could not be kept; see the warnings above", counted(failed, "session")),
    }
}
