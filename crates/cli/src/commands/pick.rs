use std::io::{IsTerminal, stdin, stdout};
use std::process::ExitCode;

use anyhow::Context as _;
use picker::{Choice, Purpose};
use switch::Stay;

use super::{Context, Outcome, compound, list};
use crate::args::ThenArgs;
use crate::launch::{self, prepare_from};

/// Bare `segue`: the picker for a person, the list for anything else.
pub fn run(context @ Context { segue, json }: &Context) -> Outcome {
    if *json || !stdin().is_terminal() || !stdout().is_terminal() || segue.env().var("TERM") == Some("dumb") {
        return list::run(context, list::Args::default());
    }
    let choice = picker::pick(segue).context("cannot use this terminal; try `segue list`")?;
    let Some(Choice { session, target, options, yolo, purpose, warnings }) = choice else {
        return Ok(ExitCode::SUCCESS);
    };
    warnings.iter().for_each(crate::output::warning);
    // The picker showed the session's folder, so going there needs no further question.
    let shown = session.glance()?.workspace;
    let expected = shown.as_deref().unwrap_or(segue.env().cwd());
    let (session, workspace) = prepare_from(segue, expected, &session, target.as_ref(), options)?;
    if purpose == Purpose::Compound {
        return compound::start(segue, &session, &workspace, yolo);
    }
    launch::start(segue, &Stay::resuming(&session, &workspace, ThenArgs::default().into_orders(segue, yolo)))
}
