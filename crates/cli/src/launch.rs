//! Getting a session ready for its agent, with the questions on the way, and becoming that agent.

use anyhow::{Context as _, bail};
use camino::{Utf8Path, Utf8PathBuf};
use segue::core::agent::Row;
use segue::core::env::Host;
use segue::core::read::files::resolved;
use segue::{Action, Error, HandOff, Installation, Options, Project, Segue, Session};
use switch::Stay;

use crate::commands::Outcome;
use crate::hand_off;
use crate::output::{self, short_path};

/// The session that has the whole conversation of `named`, written if need be, and its workspace.
pub fn prepare(
    segue: &Segue,
    named: &Session,
    target: Option<&Installation>,
    options: Options,
) -> anyhow::Result<(Session, Utf8PathBuf)> {
    prepare_from(segue, segue.env().cwd(), named, target, options)
}

/// The same for a person who expects to be in the worktree of `expected`, and is asked before leaving it.
pub fn prepare_from(
    segue: &Segue,
    expected: &Utf8Path,
    named: &Session,
    target: Option<&Installation>,
    mut options: Options,
) -> anyhow::Result<(Session, Utf8PathBuf)> {
    let row = named.glance()?;
    if let Some(target) = target {
        require_installed(target, &row)?;
    }
    if options.cwd.is_none() {
        options.cwd = choose_workspace(segue, expected, &row)?;
    }
    let done = segue.resume(named, target, &options)?;
    // Without a target, the conversation may have gone on in another folder.
    if options.cwd.is_none()
        && done.row.workspace.as_deref().map(resolved) != row.workspace.as_deref().map(resolved)
    {
        choose_workspace(segue, expected, &done.row)?;
    }
    let is_as_named = done.action == Action::Reused && done.row.session == row.session;
    announce(segue, done, !is_as_named)
}

/// Says what a hand-off lost, and what it did if that `is_news`. Gives its session and workspace.
pub fn announce(segue: &Segue, done: HandOff, is_news: bool) -> anyhow::Result<(Session, Utf8PathBuf)> {
    require_installed(&done.session.installation, &done.row)?;
    if is_news {
        output::note(done.summary());
    }
    hand_off::explain(&done);
    Ok((done.session, done.row.workspace.unwrap_or_else(|| segue.env().cwd().to_owned())))
}

fn require_installed(target: &Installation, row: &Row) -> anyhow::Result<()> {
    let (name, program, session, id) = (target.name(), target.agent.program, &row.session, target.id());
    if !target.is_installed() {
        bail!(
            "{name} is not installed: `{program}` is not on PATH; install it, or prepare the session with `segue convert {session} --to {id}`"
        );
    }
    Ok(())
}

/// Another folder than the session's, if the person wants one. Only a terminal is asked.
fn choose_workspace(segue: &Segue, expected: &Utf8Path, row: &Row) -> anyhow::Result<Option<Utf8PathBuf>> {
    let (env, session, title) = (segue.env(), row.session.clone(), &row.title);
    let here = short_path(env, env.cwd());
    let missing = match row.workspace.clone() {
        Some(path) if path.is_absolute() && path.is_dir() => {
            let (mut project, there) = (Project::of(expected), short_path(env, &path));
            let place = match project.contains(&path) {
                _ if project.is_at_hand(&path) => return Ok(None),
                true => "another folder of this project",
                false => "another project",
            };
            if !output::is_interactive() {
                output::note(format_args!("\"{title}\" is in {place}, {there}."));
            } else if !output::confirm(format_args!("\"{title}\" is in {place}. Go on in {there}?"))? {
                bail!("nothing was opened; pass --cwd . to go on in {here}");
            }
            return Ok(None);
        }
        Some(path) => Error::WorkspaceGone { session, path },
        None => Error::WorkspaceUnknown { session },
    };
    if output::is_interactive()
        && output::confirm(format_args!("The workspace of \"{title}\" is gone. Go on in {here}?"))?
    {
        return Ok(Some(env.cwd().to_owned()));
    }
    Err(missing.into())
}

/// Puts the agent on the terminal, with segue waiting behind it where that is of use.
pub fn start(segue: &Segue, stay: &Stay) -> Outcome {
    #[cfg(unix)]
    if crate::waiting::is_possible() && stay.wants_waiting(segue) {
        return crate::waiting::begin(segue, stay);
    }
    become_agent(segue, stay)
}

/// Replaces this process with the agent. No shell is involved.
pub fn become_agent(segue: &Segue, stay: &Stay) -> Outcome {
    let (agent, (launch, instruction)) = (stay.installation(segue)?, stay.launch_alone(segue)?);
    if let Some(instruction) = instruction {
        output::before_agent(instruction);
    }
    let cannot_start = || format!("cannot start {}; try it yourself: {launch}", agent.name());
    let mut process = Host::process(&agent.env, &launch.0).with_context(cannot_start)?;
    process.env_remove(Stay::VARIABLE);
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
