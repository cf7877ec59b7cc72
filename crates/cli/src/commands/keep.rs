use std::process::ExitCode;

use interchange::archive::{self, Change, Keeping, Kept};
use segue::Error;
use segue::core::text::counted;

use super::{Context, Outcome};
use crate::output::{self, short_path};

#[derive(Debug, clap::Args)]
pub struct Args {
    #[arg(required_unless_present = "all")]
    session: Option<String>,
    /// Every session; only those that have changed are read
    #[arg(long, short, conflicts_with = "session")]
    all: bool,
    /// Move what is kept of the session to the trash; its original stays
    #[arg(long, conflicts_with = "all")]
    remove: bool,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let Keeping { kept, errors } = match &args.session {
        Some(session) => {
            let act = if args.remove { archive::remove } else { archive::keep };
            Keeping { kept: vec![act(segue, &segue.select(session)?)?], errors: Vec::new() }
        }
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
        [Kept { session, path: file, change, .. }] if !args.all => output::print(&match change {
            Change::Added | Change::Updated => format!("Kept {session} in {}\n", path(file)),
            Change::Unchanged => format!("{session} is already kept in {}\n", path(file)),
            Change::Removed => format!("Removed {session} from the archive.\n"),
        })?,
        [] => {}
        _ => {
            let [added, updated, unchanged] = [Change::Added, Change::Updated, Change::Unchanged]
                .map(|change| kept.iter().filter(|each| each.change == change).count());
            let all = counted(kept.len(), "session");
            output::print(&format!("{all} kept: {added} new, {updated} updated, {unchanged} unchanged.\n"))?;
        }
    }
    match errors.len() {
        0 if kept.is_empty() => Err(Error::NoSessions { searched: segue.roots() }.into()),
        0 => Ok(ExitCode::SUCCESS),
        failed => anyhow::bail!("{} could not be kept; see the warnings above", counted(failed, "session")),
    }
}
