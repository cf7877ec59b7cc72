//! Sessions and agents on other machines: asking them, and showing what they answer.

use std::process::ExitCode;

use anyhow::bail;
use hosts::{Address, Hit, Host};
use segue::core::AgentId;
use segue::core::text::{counted, shell_word};
use segue::{HandOff, HostName, Installation, Options, Segue, Session};

use crate::commands::{Context, Outcome, search};
use crate::output::{self, short_path};
use crate::table;

/// What a SESSION argument names.
pub enum Named<'a> {
    Here(Session),
    There(Address<'a>),
}

/// A title or a path with an `@` in it is looked for here first, so that it never reaches a network.
pub fn select<'a>(segue: &Segue, selector: &'a str) -> anyhow::Result<Named<'a>> {
    let Some(address) = Address::split(selector) else { return Ok(Named::Here(segue.select(selector)?)) };
    let is_plain = address.name.eq_ignore_ascii_case("latest")
        || segue.find_agent(address.name.split(':').next().unwrap_or_default()).is_some();
    if is_plain || segue.hosts().contains(&address.host) {
        return Ok(Named::There(address));
    }
    match segue.select(selector) {
        Err(segue::Error::NotFound { .. }) if !address.name.contains(char::is_whitespace) => {
            Ok(Named::There(address))
        }
        here => Ok(Named::Here(here?)),
    }
}

/// Brings a conversation here. If no folder here matches its own, a person at a terminal is offered this one.
pub fn pull(
    segue: &Segue,
    address: &Address<'_>,
    target: Option<&Installation>,
    options: &Options,
) -> anyhow::Result<HandOff> {
    let (host, env) = (Host::new(segue, address.host.clone()), segue.env());
    let received = match host.pull(address.name, target, options) {
        Err(hosts::Error::NoWorkspace { theirs })
            if output::is_interactive()
                && output::confirm(format_args!(
                    "No folder here matches {theirs}. Go on in {}?",
                    short_path(env, env.cwd())
                ))? =>
        {
            host.pull(address.name, target, &options.clone().with_cwd(Some(env.cwd().into())))
        }
        received => received,
    };
    Ok(received?.done)
}

/// Hands a conversation to an agent on another machine, and prints the command that opens it there.
pub fn push(
    context: &Context,
    session: &Session,
    agent: AgentId,
    host: HostName,
    options: &Options,
) -> Outcome {
    let mut pushed = Host::new(&context.segue, host.clone()).push(session, agent, options)?;
    if context.json {
        pushed.json.insert("host".into(), host.as_str().into());
        output::json(&pushed.json)?;
        return Ok(ExitCode::SUCCESS);
    }
    output::note(format_args!("On {host}: {}", pushed.summary));
    pushed.losses.iter().for_each(|losses| output::note(format_args!("{losses}.")));
    pushed.warnings.iter().for_each(output::warning);
    if options.dry_run {
        output::print("Dry run: nothing was written.\n")?;
    } else {
        // A login shell has the PATH on which segue and the agent are.
        let there = format!("exec $SHELL -lc 'segue resume {}'", pushed.session);
        output::print(&format!("ssh -t {host} {}\n", shell_word(&there)))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// `list` or `search` on each of `hosts` at once. One that is down does not hide the others.
pub fn find(Context { segue, json, .. }: &Context, hosts: &[HostName], query: &hosts::Query) -> Outcome {
    let ask = |name: &HostName| Host::new(segue, name.clone()).find(query);
    let answers: Vec<_> = std::thread::scope(|scope| {
        let asking: Vec<_> = hosts.iter().map(|name| scope.spawn(move || ask(name))).collect();
        asking
            .into_iter()
            .map(|each| each.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let (mut ranked, mut errors, mut over_limit) = (Vec::new(), Vec::new(), 0);
    for (host, answer) in hosts.iter().zip(answers) {
        match answer {
            Ok(found) => {
                if found.unread > 0 {
                    output::warning(format_args!(
                        "{} on {host} could not be read; `segue doctor` there says why",
                        counted(found.unread, "session")
                    ));
                }
                over_limit += found.over_limit;
                ranked.extend(found.hits.into_iter().enumerate());
            }
            Err(error) => errors.push(error),
        }
    }
    // Scores mean nothing across machines, so their best hits take turns.
    ranked.sort_by_key(|(rank, hit)| {
        (if query.text.is_empty() { 0 } else { *rank }, std::cmp::Reverse(hit.row.updated))
    });
    let mut hits: Vec<Hit> = ranked.into_iter().map(|(_, hit)| hit).collect();
    over_limit += hits.split_off(hits.len().min(query.limit.unwrap_or(usize::MAX))).len();

    let failure = errors.pop_if(|_| hits.is_empty());
    errors.iter().for_each(output::warning);
    if let Some(error) = failure {
        return Err(error.into());
    } else if *json {
        output::json(&hits)?;
    } else if !hits.is_empty() {
        let rows: Vec<_> = hits.iter().map(|hit| &hit.row).collect();
        let table = table::sessions_on(segue.env(), &rows, |index| Some(&hits[index].host));
        output::print(&search::with_matches(
            &table,
            hits.iter().map(|hit| (&hit.matches[..], &hit.missing[..])),
        ))?;
    }
    if over_limit > 0 {
        output::hint(format_args!("{over_limit} more beyond --limit."));
    }
    if hits.is_empty() {
        bail!(
            "no sessions found on {}; try other words or fewer filters",
            hosts.iter().map(HostName::as_str).collect::<Vec<_>>().join(" or ")
        );
    }
    Ok(ExitCode::SUCCESS)
}

/// `segue link`: the far side of all of these.
pub fn serve(Context { segue, .. }: &Context) -> Outcome {
    hosts::serve(
        segue,
        &mut std::io::BufReader::new(std::io::stdin()),
        &mut std::io::BufWriter::new(std::io::stdout()),
    )?;
    Ok(ExitCode::SUCCESS)
}
