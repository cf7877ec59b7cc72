//! What segue puts into one agent, and how it knows each piece as its own.

use camino::Utf8Path;
use segue::core::config::{Config, Hook, Integration, Place, Scope, ToolFilter, Variables};
use segue::core::{AgentId, Error, Result};
use segue::{Installation, Segue};
use serde_json::{Value, json};

use super::hook_line::{self, Shell};
use super::{NAME, Part};
use crate::edit::Edits;
use crate::mcp::{self, Server, Template};
use crate::{Change, Kind, Status};

const NOTICE: &str = "Written by `segue setup`, which replaces or removes this file while it has this line.";
const NOT_OURS: &str = "segue did not write this one, so it stays";
const OWN_VARIABLES: [&str; 4] = ["XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"];

pub struct Entries {
    agent: AgentId,
    config: Config,
    /// The variables that move stores. The MCP server needs them to see the same sessions as the command does.
    variables: Vec<&'static str>,
}

impl Entries {
    pub fn of(segue: &Segue, agent: &Installation) -> Option<Self> {
        let roots = segue.installations().iter().flat_map(|each| each.agent.root_vars);
        let mut variables: Vec<_> = roots.copied().chain(OWN_VARIABLES).collect();
        variables.sort_unstable();
        variables.dedup();
        Some(Self { agent: agent.id(), config: agent.agent.config(&agent.env)?, variables })
    }

    /// Installs one part, or all.
    pub fn install(&self, edits: &mut Edits, program: &Utf8Path, only: Option<Part>) -> Result<Vec<Change>> {
        let mut changes =
            if only == Some(Part::Mcp) { Vec::new() } else { self.install_command(edits, program)? };
        if only != Some(Part::Command) && !self.config.mcp.servers.is_empty() {
            changes.push(self.install_server(edits, program)?);
        }
        Ok(changes)
    }

    /// Removes one part, or all.
    pub fn remove(&self, edits: &mut Edits, only: Option<Part>) -> Result<Vec<Change>> {
        let mut changes = if only == Some(Part::Mcp) { Vec::new() } else { self.remove_command(edits)? };
        for place in self.server_places().filter(|_| only != Some(Part::Command)) {
            if self.is_our_server(&edits.get(&place)?) {
                edits.remove(&place)?;
                changes.push(Change { status: Status::Remove, ..self.change(Kind::Mcp, &place.path) });
            }
        }
        Ok(changes)
    }

    fn install_command(&self, edits: &mut Edits, program: &Utf8Path) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        for (path, template) in &self.config.integration.files {
            let text = template
                .replace(Integration::NOTICE, NOTICE)
                .replace(Integration::AGENT, self.agent.as_str());
            let text = text.replace(Integration::PROGRAM, &json!(program).to_string()).into_bytes();
            let change = self.change(Kind::Command, path);
            changes.push(match edits.bytes(path)? {
                Some(old) if old == text => change,
                Some(old) if !has_notice(&old) => change.because(Status::Keep, NOT_OURS),
                old => {
                    edits.put(path, Some(text))?;
                    Change { status: if old.is_some() { Status::Replace } else { Status::Add }, ..change }
                }
            });
        }
        if let [first, ..] = &self.config.integration.hooks[..] {
            let mut existed = false;
            for hook in &self.config.integration.hooks {
                existed |= self.install_hook(edits, hook, program)?;
            }
            changes.push(self.edited(edits, Kind::Hook, &first.place.path, existed));
        }
        Ok(changes)
    }

    fn remove_command(&self, edits: &mut Edits) -> Result<Vec<Change>> {
        let mut changes = Vec::new();
        let mut removed = |kind, path: &Utf8Path| {
            changes.push(Change { status: Status::Remove, ..self.change(kind, path) })
        };
        for (path, _) in &self.config.integration.files {
            if edits.bytes(path)?.is_some_and(|bytes| has_notice(&bytes)) {
                edits.put(path, None)?;
                removed(Kind::Command, path);
            }
        }
        let mut edited = Vec::new();
        for hook in &self.config.integration.hooks {
            while let Some([group, handler]) = self.find_hook(edits, hook)? {
                let is_alone = edits.get(&group)?["hooks"].as_array().is_some_and(|all| all.len() == 1);
                edits.remove(if is_alone { &group } else { &handler })?;
                edited.push(&hook.place.path);
            }
        }
        edited.dedup();
        for path in edited {
            removed(Kind::Hook, path);
        }
        Ok(changes)
    }

    fn change(&self, kind: Kind, path: &Utf8Path) -> Change {
        Change::new(self.agent, kind, NAME, path)
    }

    fn edited(&self, edits: &mut Edits, kind: Kind, path: &Utf8Path, existed: bool) -> Change {
        let preview = edits.take_preview(path);
        let status = match (preview.is_empty(), existed) {
            (true, _) => Status::Unchanged,
            (false, true) => Status::Replace,
            (false, false) => Status::Add,
        };
        Change { status, preview, ..self.change(kind, path) }
    }

    /// The entry that holds segue's handler, and the handler.
    fn find_hook(&self, edits: &mut Edits, hook: &Hook) -> Result<Option<[Place; 2]>> {
        let is_ours = |handler: &Value| is_our_hook(handler, self.agent);
        let groups = edits.get(&hook.place)?;
        Ok(groups.as_array().into_iter().flatten().enumerate().find_map(|(index, group)| {
            let handler = group["hooks"].as_array()?.iter().position(is_ours)?;
            let group = hook.place.at(&[&index.to_string()]);
            Some([group.clone(), group.at(&["hooks", &handler.to_string()])])
        }))
    }

    /// Returns whether the hook was there already.
    fn install_hook(&self, edits: &mut Edits, hook: &Hook, program: &Utf8Path) -> Result<bool> {
        let shell =
            if cfg!(windows) && self.config.has_powershell_hooks { Shell::PowerShell } else { Shell::Posix };
        let command = shell.hook_line(program, self.agent);
        let found = self.find_hook(edits, hook)?;
        match &found {
            Some([_, handler]) => edits.set(&handler.at(&["command"]), &command.into())?,
            None => {
                let matcher = hook.matcher.map(|matcher| ("matcher", json!(matcher)));
                let mut handler = json!({ "type": "command", "command": command });
                if hook.is_named {
                    handler["name"] = NAME.into();
                }
                let handlers = ("hooks", json!([handler]));
                edits.push(&hook.place, &matcher.into_iter().chain([handlers]).collect())?;
            }
        }
        Ok(found.is_some())
    }

    fn server_arguments(&self) -> [&str; 3] {
        ["mcp", "--client", self.agent.as_str()]
    }

    fn server_places(&self) -> impl Iterator<Item = Place> {
        self.config
            .mcp
            .servers
            .iter()
            .filter(|place| place.scope == Scope::User)
            .map(|place| place.at(&[NAME]))
    }

    /// One with other arguments, such as `--read-only`, is the person's.
    fn is_our_server(&self, entry: &Value) -> bool {
        let arguments = entry["command"].as_array().and_then(|words| words.get(1..));
        arguments
            .or(entry["args"].as_array().map(Vec::as_slice))
            .is_some_and(|words| words == self.server_arguments())
    }

    fn install_server(&self, edits: &mut Edits, program: &Utf8Path) -> Result<Change> {
        let mcp = &self.config.mcp;
        let words = [program.as_str()].into_iter().chain(self.server_arguments()).map(Template::literal);
        let inherited =
            self.variables.iter().filter(|_| matches!(mcp.dialect.variables, Variables::ByName(_)));
        let pairs = inherited.map(|name| (name.to_string(), Template::variable("", name)));
        let server = Server { words: words.collect(), pairs: pairs.collect(), ..Server::default() };
        let unsupported = || Error::Refused(format!("{} has no place for an MCP server", self.agent));
        let mut written = mcp::write(&server, mcp).ok_or_else(unsupported)?;
        // Tools that are loaded on demand cost nothing in a session that does not use them.
        if let Some(ToolFilter::Modes { all, on_demand, .. }) = mcp.dialect.tool_filter {
            written.entry.insert(all.into(), on_demand.into());
        }

        for place in self.server_places() {
            match edits.get(&place)? {
                Value::Null => continue,
                old if !self.is_our_server(&old) => {
                    return Ok(self.change(Kind::Mcp, &place.path).because(Status::Keep, NOT_OURS));
                }
                // Whatever else the person has changed in it stays.
                _ => edits.set(&place.at(&["command"]), &written.entry["command"])?,
            }
            return Ok(self.edited(edits, Kind::Mcp, &place.path, true));
        }
        let place = Place::written(&mcp.servers, Scope::User).ok_or_else(unsupported)?.at(&[NAME]);
        written.store(edits, mcp, NAME, &place)?;
        Ok(Change { notes: written.notes, ..self.edited(edits, Kind::Mcp, &place.path, false) })
    }
}

/// Whether a hook's handler is the one that segue installs in `agent`.
pub fn is_our_hook(handler: &Value, agent: AgentId) -> bool {
    handler["command"].as_str().is_some_and(|line| hook_line::is_ours(line, agent))
}

fn has_notice(bytes: &[u8]) -> bool {
    String::from_utf8_lossy(bytes).contains(NOTICE)
}
