//! The compound-engineering plugin, through each agent's own command.

use segue::core::config::{Plugin, Plugins};
use segue::core::env::Command;
use segue::core::{Error, Result};
use segue::{Env, Installation, Segue};
use serde_json::Value;

use super::Selection;
use super::receipt::Receipt;
use crate::edit::{Edits, Order};
use crate::{Change, Kind, Proposal, Status};

/// Installs the plugin and its companions where they are missing, which reaches the network. With `dry_run` it
/// only asks the agents what they have. The result is a report: there is nothing left in it to apply.
pub fn install_plugins(segue: &Segue, selection: &Selection, dry_run: bool) -> Proposal {
    each_plugin(
        segue,
        selection,
        dry_run,
        |_, _| true,
        |plugin, is_listed| match is_listed {
            true => (Status::Unchanged, Vec::new()),
            false => (Status::Add, plugin.install.to_vec()),
        },
    )
}

/// Removes those that [`install_plugins`] installed.
pub fn remove_plugins(segue: &Segue, selection: &Selection, dry_run: bool) -> Proposal {
    each_plugin(
        segue,
        selection,
        dry_run,
        |receipt, key| receipt.plugins.contains(key),
        |plugin, is_listed| (Status::Remove, is_listed.then_some(plugin.remove).into_iter().collect()),
    )
}

type Steps = Vec<&'static [&'static str]>;

fn each_plugin(
    segue: &Segue,
    selection: &Selection,
    dry_run: bool,
    is_wanted: impl Fn(&Receipt, &str) -> bool,
    decide: impl Fn(&Plugin, bool) -> (Status, Steps),
) -> Proposal {
    let (env, mut report) = (segue.env(), Proposal::default());
    for agent in super::agents(segue).filter(|agent| selection.includes(agent) && agent.is_installed()) {
        let Some(plugins) = agent.agent.config(&agent.env).and_then(|config| config.compound) else {
            continue;
        };
        let (receipt, key) =
            (Receipt::load(env), |plugin: &Plugin| format!("{}:{}", agent.id(), plugin.name));
        let wanted: Vec<_> =
            plugins.plugins.iter().filter(|plugin| is_wanted(&receipt, &key(plugin))).collect();
        let mut work = || -> Result<()> {
            let listed = if wanted.is_empty() { String::new() } else { list(agent, &plugins)? };
            for plugin in &wanted {
                let mut words = listed.split(|c: char| !c.is_alphanumeric() && c != '-');
                let (status, steps) = decide(plugin, words.any(|word| word == plugin.name));
                let steps: Vec<_> = steps.into_iter().map(|step| command(agent, step)).collect();
                if !dry_run && status.writes() {
                    // Noted first, so that a plugin is still segue's to remove if this run is killed.
                    note(env, key(plugin), true)?;
                    let ran = steps.iter().try_for_each(|step| agent.env.run(step).map(drop));
                    note(env, key(plugin), ran.is_ok() == (status == Status::Add))?;
                    ran?;
                }
                let preview = steps.iter().map(|step| step.argv.join(" ") + "\n").collect();
                report.changes.push(Change {
                    status,
                    preview,
                    ..Change::new(agent.id(), Kind::Plugin, plugin.name, "")
                });
            }
            Ok(())
        };
        if let Err(problem) = work() {
            report.problems.push(problem);
        }
    }
    report
}

/// Records whether segue has a plugin to remove.
fn note(env: &Env, key: String, is_installed: bool) -> Result<()> {
    let (mut receipt, mut edits) = (Receipt::load(env), Edits::default());
    receipt.plugins.remove(&key);
    receipt.plugins.extend(is_installed.then_some(key));
    receipt.save(env, &mut edits, Order::Usual)?;
    edits.commit(env)
}

/// Run in the home folder, so that one project's plugins do not pass for the user's.
fn command(agent: &Installation, arguments: &[&str]) -> Command {
    let argv = [agent.agent.program].into_iter().chain(arguments.iter().copied());
    Command { cwd: Some(agent.env.home().to_owned()), ..Command::new(argv) }
}

fn list(agent: &Installation, plugins: &Plugins) -> Result<String> {
    let command = command(agent, plugins.list);
    let output = agent.env.run(&command)?.stdout;
    let Some(key) = plugins.list_key else { return Ok(output) };
    serde_json::from_str::<Value>(&output).map(|all| all[key].to_string()).map_err(|_| Error::Program {
        program: command.argv.join(" "),
        cause: "it printed no JSON; update the agent".into(),
    })
}
