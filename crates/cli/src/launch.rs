//! Getting a session ready for its agent, with the questions on the way, and becoming that agent.

use anyhow::{Context as _, bail};
use camino::{Utf8Path, Utf8PathBuf};
use segue::core::agent::Row;
use segue::core::env::Host;
use segue::{Error, Installation, Launch, Options, Project, Segue, Session};

use crate::commands::Outcome;
use crate::hand_off;
use crate::output::{self, short_path};

/// The session to open for the newest state of `named`, converted if need be, and its workspace.
pub fn prepare(
    segue: &Segue,
    named: &Session,
    target: Option<&Installation>,
    options: Options,
) -> anyhow::Result<(Session, Utf8PathBuf)> {
    prepare_from(segue, segue.env().cwd(), named, target, options)
}

/// The same for a person who expects to be in the project of `expected`, and is asked before leaving it.
pub fn prepare_from(
    segue: &Segue,
    expected: &Utf8Path,
    named: &Session,
    target: Option<&Installation>,
    mut options: Options,
) -> anyhow::Result<(Session, Utf8PathBuf)> {
    let source = segue.newest(named)?;
    let (row, target) = (source.peek()?, target.map_or_else(|| segue.owner_of(&source), Ok)?);
    if !target.is_installed() {
        let (name, program, session, id) = (target.name(), target.agent.program, &row.session, target.id());
        bail!(
            "{name} is not installed: `{program}` is not on PATH; install it, or prepare the session with `segue convert {session} --to {id}`"
        );
    }
    if options.cwd.is_none() {
        options.cwd = choose_workspace(segue, expected, &row)?;
    }
    let is_as_stored = options.cwd.is_none()
        && !options.new
        && options.copy.scope.or(options.copy.budget).is_none()
        && !options.copy.allow_secrets;
    if let Some(workspace) =
        row.workspace.filter(|_| is_as_stored && target.continues(&source) && source.is_in_store())
    {
        if source.reference() != named.reference() {
            output::note(format_args!("The conversation went on in {}; opening that.", source.reference()));
        }
        return Ok((source.clone(), workspace));
    }
    let done = segue.convert(&source, target, &options)?;
    hand_off::summarise(&done);
    Ok((done.session, done.row.workspace.unwrap_or_else(|| segue.env().cwd().to_owned())))
}

/// Another folder than the session's, if the person wants one. Only a terminal is asked.
fn choose_workspace(segue: &Segue, expected: &Utf8Path, row: &Row) -> anyhow::Result<Option<Utf8PathBuf>> {
    let (env, session) = (segue.env(), row.session.clone());
    let here = short_path(env, env.cwd());
    let missing = match row.workspace.clone() {
        Some(path) if path.is_absolute() && path.is_dir() => {
            let is_elsewhere = output::is_interactive() && !Project::of(expected).contains(&path);
            if is_elsewhere
                && !output::confirm(format_args!(
                    "\"{}\" is in another project. Go on in {}?",
                    row.title,
                    short_path(env, &path)
                ))?
            {
                bail!("nothing was opened; pass --cwd . to go on in {here}");
            }
            return Ok(None);
        }
        Some(path) => Error::WorkspaceGone { session, path },
        None => Error::WorkspaceUnknown { session },
    };
    if output::is_interactive()
        && output::confirm(format_args!("The workspace of \"{}\" is gone. Go on in {here}?", row.title))?
    {
        return Ok(Some(env.cwd().to_owned()));
    }
    Err(missing.into())
}

/// Replaces this process with the agent. No shell is involved.
pub fn become_agent(session: &Session, launch: &Launch) -> Outcome {
    let cannot_start = || format!("cannot start {}; try it yourself: {launch}", session.installation.name());
    let mut process = Host::process(&session.installation.env, &launch.0).with_context(cannot_start)?;
    #[cfg(unix)]
    return Err(std::os::unix::process::CommandExt::exec(&mut process)).with_context(cannot_start);
    #[cfg(not(unix))]
    {
        leave_interrupts_to_child();
        let code = process.status().with_context(cannot_start)?.code();
        Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1).into())
    }
}

/// Ctrl-C reaches segue too. Were it to end, the shell and the child would both read the terminal.
pub fn leave_interrupts_to_child() {
    ctrlc::set_handler(|| {}).ok();
}
