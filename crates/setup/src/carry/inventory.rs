//! What an agent has.

use std::collections::BTreeSet;

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::config::{Config, Format, Place, Scope};
use segue::core::read::files;
use segue::core::read::files::resolved;
use segue::core::tools::Kind as ToolKind;
use segue::core::{AgentId, Error, Result};
use segue::{Installation, Segue};
use serde::Serialize;

use super::sections::Sections;
use super::{Options, prompt};
use crate::edit::Edits;
use crate::install::NAME;
use crate::{Kind, mcp};

const DEEPEST_COMMAND: usize = 4;

/// What every agent has.
#[derive(Debug, Default, Serialize)]
pub struct Inventory {
    /// The items, sorted by agent and then by kind.
    pub items: Vec<Item>,
    /// Why some files could not be read.
    #[serde(serialize_with = "crate::proposal::as_text")]
    pub problems: Vec<Error>,
}

/// One MCP server, skill, command, sub-agent, or file of instructions, rules or memory.
#[derive(Debug, Clone, Serialize)]
pub struct Item {
    /// The agent that reads it.
    pub agent: AgentId,
    /// What it is.
    pub kind: Kind,
    /// Whether it is the user's or the project's.
    pub scope: Scope,
    /// Its name. Instructions are all named `instructions`.
    pub name: String,
    /// Its file, or a skill's folder.
    pub path: Utf8PathBuf,
    #[serde(skip)]
    pub(super) place: Place,
    /// `path` with links resolved.
    #[serde(skip)]
    pub(super) real_path: Utf8PathBuf,
}

/// Lists what agents have, without segue's own entries. No value is in it, so no secret is.
pub fn inventory(segue: &Segue, options: &Options) -> Result<Inventory> {
    let (mut inventory, mut edits) = (Inventory::default(), Edits::default());
    for side in Side::all(segue, options.from)? {
        let start = inventory.items.len();
        for kind in options.kinds() {
            match side.items(&mut edits, kind) {
                Ok(items) => inventory.items.extend(items),
                Err(problem) => inventory.problems.push(problem),
            }
        }
        // Many agents read files such as AGENTS.md. One that is not installed is listed only for a file of its own.
        let (earlier, own) = inventory.items.split_at(start);
        let listed: std::collections::HashSet<_> = earlier.iter().map(|item| &item.real_path).collect();
        let is_absent = segue.find_agent(side.id.as_str()).is_some_and(|agent| !agent.is_installed());
        if is_absent && own.iter().all(|item| listed.contains(&item.real_path)) {
            inventory.items.truncate(start);
        }
    }
    Ok(inventory)
}

/// A source or a target.
pub struct Side {
    pub id: AgentId,
    pub config: Config,
    pub tools: Vec<(&'static str, ToolKind)>,
    pub home: Utf8PathBuf,
    /// The root of the working tree. The home folder is no project: its files are the user's.
    project: Option<Utf8PathBuf>,
}

impl Side {
    pub fn of(agent: &Installation) -> Result<Self> {
        let (cwd, home) = (agent.env.cwd(), agent.env.home());
        let root =
            cwd.ancestors().take_while(|folder| *folder != home).find(|folder| folder.join(".git").exists());
        let env = agent.env.clone().with_cwd(root.unwrap_or(cwd));
        let config = agent.agent.config(&env).ok_or_else(|| {
            Error::Refused(format!(
                "segue does not know where {} keeps its set-up; choose another agent",
                agent.name()
            ))
        })?;
        let project = Some(resolved(env.cwd())).filter(|root| *root != resolved(home));
        Ok(Self {
            id: agent.id(),
            config,
            tools: agent.agent.tools(&env).kinds().collect(),
            home: home.into(),
            project,
        })
    }

    pub fn all(segue: &Segue, only: Option<AgentId>) -> Result<Vec<Self>> {
        match only.map(|agent| segue.agent(agent.as_str())) {
            Some(agent) => Ok(vec![Self::of(agent.map_err(|unknown| Error::Refused(unknown.to_string()))?)?]),
            None => crate::install::agents(segue).map(Self::of).collect(),
        }
    }

    pub fn project(&self) -> Option<&Utf8Path> {
        self.project.as_deref()
    }

    /// Where it keeps its rules, or its memory. Other kinds have no such places.
    pub fn rule_places(&self, kind: Kind) -> &[Place] {
        match kind {
            Kind::Rule => &self.config.rules,
            Kind::Memory => &self.config.memory,
            _ => &[],
        }
    }

    /// Whether a link takes one of the project's files out of it. A repository is not trusted with other files.
    pub fn escapes(&self, place: &Place, path: &Utf8Path) -> bool {
        let is_inside =
            |path: &Utf8Path| self.project.as_ref().is_some_and(|root| resolved(path).starts_with(root));
        let is_projects = place.path.ancestors().skip(1).any(is_inside);
        place.scope == Scope::Project && is_projects && !is_inside(path)
    }

    /// Each name once in each scope: the item that the agent would use.
    pub fn items(&self, edits: &mut Edits, kind: Kind) -> Result<Vec<Item>> {
        let (config, mut items) = (&self.config, Vec::new());
        let mut add = |name: &str, path: &Utf8Path, place: &Place| {
            let (name, real_path, path, scope) = (name.into(), resolved(path), path.into(), place.scope);
            items.push(Item { agent: self.id, kind, scope, name, path, real_path, place: place.clone() });
        };
        let mut prompts = |folders: &[Place], format: Format, depth: usize| -> Result<()> {
            let suffix = format!(".{}", prompt::extension(format));
            for folder in folders {
                for (name, path) in below(&folder.path, depth, &|name| name.ends_with(&suffix))? {
                    add(&name[..name.len() - suffix.len()], &path, folder);
                }
            }
            Ok(())
        };
        match (kind, &config.commands) {
            (Kind::Command, Some(commands)) => {
                let depth = if commands.dialect.is_nested { DEEPEST_COMMAND } else { 0 };
                prompts(&commands.folders, commands.dialect.format, depth)?;
            }
            (Kind::Subagent, _) => prompts(&config.subagents.folders, config.subagents.dialect.format, 1)?,
            (Kind::Mcp, _) => {
                mcp::entries(edits, &config.mcp)?
                    .iter()
                    .for_each(|(name, place)| add(name, &place.path, place));
            }
            (Kind::Skill, _) => {
                for folder in &config.skills {
                    let found =
                        below(&folder.path, 1, &|name| name.eq_ignore_ascii_case(super::skills::MANIFEST))?;
                    let names = found.iter().filter_map(|(manifest, _)| manifest.split_once('/'));
                    names.for_each(|(name, _)| add(name, &folder.path.join(name), folder));
                }
            }
            (Kind::Instructions, _) => {
                for place in config.instructions.iter().filter(|place| has_text(&place.path)) {
                    add("instructions", &place.path, place);
                }
            }
            (Kind::Rule | Kind::Memory, _) => {
                for place in self.rule_places(kind) {
                    let name = place.path.file_name().unwrap_or_default();
                    let inside = below(&place.path, DEEPEST_COMMAND, &|name| name.ends_with(".md"))?;
                    let inside = inside.into_iter().map(|(file, path)| (format!("{name}/{file}"), path));
                    for (name, path) in inside.chain([(name.into(), place.path.clone())]) {
                        if has_text(&path) {
                            add(&name, &path, place);
                        }
                    }
                }
            }
            _ => {}
        }
        let mut seen = BTreeSet::new();
        items.retain(|item| item.scope == Scope::User || self.project.is_some());
        items.retain(|item| item.name != NAME && seen.insert((item.scope, item.name.clone())));
        items.sort_by_key(|item| item.scope);
        Ok(items)
    }
}

/// Whether it is a file with more in it than the sections that `carry` wrote. One that cannot be read counts, so
/// that the fault is reported.
fn has_text(path: &Utf8Path) -> bool {
    path.is_file() && !prompt::read_text(path).is_ok_and(|text| Sections::parse(&text).own.trim().is_empty())
}

/// The files below `folder` that are not hidden, in order, each with its path from there.
fn below(
    folder: &Utf8Path,
    depth: usize,
    wanted: &impl Fn(&str) -> bool,
) -> Result<Vec<(String, Utf8PathBuf)>> {
    let mut found = files::walk(folder, depth, wanted)?;
    found.sort();
    let named = |path: Utf8PathBuf| {
        let parts: Vec<_> = path.strip_prefix(folder).ok()?.iter().collect();
        let name = parts.iter().all(|part| !part.starts_with('.')).then(|| parts.join("/"))?;
        Some((name, path))
    };
    Ok(found.into_iter().filter_map(named).collect())
}
