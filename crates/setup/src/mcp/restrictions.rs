//! What switches a server off, or withholds its tools, from outside its entry.

use std::fmt;

use segue::core::config::{Mcp, Place, Scope, Switch, ToolRules};
use segue::core::{Error, Result};
use serde_json::{Value, json};
use wildmatch::WildMatch;

use super::{Server, plain_name, strings};
use crate::edit::Edits;

/// A tool is offered if it is in `only` and not in `except`. A name may hold `*`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Tools {
    pub only: Option<Vec<String>>,
    pub except: Vec<String>,
}

impl Tools {
    pub fn has_patterns(&self) -> bool {
        self.only.iter().flatten().chain(&self.except).any(|name| name.contains('*'))
    }

    /// Applies a rule over those before it. Where the result cannot be exact, it offers less.
    fn rule(&mut self, prefix: &str, pattern: &str, allows: bool) {
        if pattern.ends_with('*') && WildMatch::new(pattern).matches(prefix) {
            *self = Self { only: (!allows).then(Vec::new), except: Vec::new() };
        } else if let Some(tool) = pattern.strip_prefix(prefix).filter(|_| allows) {
            self.except.retain(|name| name != tool);
            if let Some(only) = &mut self.only {
                only.push(tool.into());
            }
        } else if !allows {
            let of_any_server = || pattern.strip_prefix("*_").or(pattern.starts_with('*').then_some(pattern));
            self.except.extend(pattern.strip_prefix(prefix).or_else(of_any_server).map(Into::into));
        }
    }
}

impl fmt::Display for Tools {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let only = self.only.as_ref().map(|names| format!("only {}", names.join(", ")));
        let except = (!self.except.is_empty()).then(|| format!("not {}", self.except.join(", ")));
        f.write_str(&only.into_iter().chain(except).collect::<Vec<_>>().join("; "))
    }
}

/// Each pattern of a table of verdicts, in order, and whether it lets a tool be used.
pub fn verdicts(table: &Value) -> Vec<(&str, bool)> {
    let allows = |verdict: &Value| *verdict != "deny" && *verdict != false;
    match table {
        Value::Object(table) => {
            table.iter().map(|(pattern, verdict)| (pattern.as_str(), allows(verdict))).collect()
        }
        Value::String(_) => vec![("*", allows(table))],
        _ => Vec::new(),
    }
}

pub fn read(edits: &mut Edits, mcp: &Mcp, name: &str, server: &mut Server) -> Result<()> {
    for (switch, place) in &mcp.switches {
        let value = edits.get(place)?;
        let is_listed = strings(&value).any(|each| each.eq_ignore_ascii_case(name));
        server.is_off |= match switch {
            Switch::Off => is_listed,
            Switch::OnlyOn => value.is_array() && !is_listed,
            Switch::OffObjects(key) => value.as_array().into_iter().flatten().any(|each| each[key] == name),
            Switch::States => value[name.to_lowercase()]["enabled"] == false,
            Switch::Flags(key) => {
                server.unknown.retain(|unknown| unknown != key);
                value[name][key] == true
            }
        };
    }
    let Some((rules, places)) = &mcp.tool_rules else { return Ok(()) };
    let prefix = prefix(*rules, name);
    for place in places.iter().rev() {
        let value = edits.get(place)?;
        match rules {
            ToolRules::Denied => {
                for rule in strings(&value) {
                    let is_whole = prefix.strip_suffix("__") == Some(rule);
                    server.tools.rule(&prefix, if is_whole { "*" } else { rule }, false);
                }
            }
            ToolRules::Verdicts => {
                verdicts(&value)
                    .into_iter()
                    .for_each(|(rule, allows)| server.tools.rule(&prefix, rule, allows));
            }
        }
    }
    Ok(())
}

/// How a permission rule for the tools of the server `name` starts.
pub fn prefix(rules: ToolRules, name: &str) -> String {
    match rules {
        ToolRules::Denied => format!("mcp__{}__", plain_name(name)),
        ToolRules::Verdicts => format!("{}_", plain_name(name)),
    }
}

pub fn can_express(rules: ToolRules, tools: &Tools) -> bool {
    matches!(rules, ToolRules::Verdicts) || tools.only.is_none() && !tools.has_patterns()
}

pub fn switch_off(edits: &mut Edits, mcp: &Mcp, name: &str, scope: Scope) -> Result<()> {
    match mcp.switches.iter().find(|(_, place)| place.scope == scope && place.is_written) {
        Some((Switch::Off, place)) => edits.push(place, &name.into()),
        Some((Switch::OffObjects(key), place)) => edits.push(place, &json!({ *key: name })),
        Some((Switch::Flags(key), place)) => edits.set(&place.at(&[name, key]), &true.into()),
        Some((Switch::States, place)) => {
            edits.set(&place.at(&[&name.to_lowercase(), "enabled"]), &false.into())
        }
        _ => {
            Err(Error::Refused(format!("MCP server {name:?} cannot be switched off there; add it yourself")))
        }
    }
}

pub fn withhold(edits: &mut Edits, mcp: &Mcp, name: &str, scope: Scope, tools: &Tools) -> Result<()> {
    let Some((rules, places)) = mcp.tool_rules.as_ref().filter(|_| *tools != Tools::default()) else {
        return Ok(());
    };
    let place = Place::written(places, scope).ok_or_else(|| {
        Error::Refused(format!("MCP server {name:?} cannot be restricted there; add it yourself"))
    })?;
    let prefix = prefix(*rules, name);
    let rule = |tool: &str| prefix.clone() + &tool.split('*').map(plain_name).collect::<Vec<_>>().join("*");
    if let ToolRules::Denied = rules {
        return tools.except.iter().try_for_each(|tool| edits.push(place, &rule(tool).into()));
    }
    if let verdict @ Value::String(_) = edits.get(place)? {
        edits.set(place, &json!({ "*": verdict }))?;
    }
    // A tool that stays is asked about as any other would be.
    let mut usual = json!("allow");
    for each in places.iter().rev().filter(|each| each.scope <= scope) {
        let table = edits.get(each)?;
        usual =
            [&table, &table["*"]].into_iter().find(|verdict| verdict.is_string()).cloned().unwrap_or(usual);
    }
    let deny = json!("deny");
    let only = tools
        .only
        .iter()
        .flat_map(|only| [("*", &deny)].into_iter().chain(only.iter().map(|tool| (tool.as_str(), &usual))));
    let mut all = only.chain(tools.except.iter().map(|tool| (tool.as_str(), &deny)));
    all.try_for_each(|(tool, verdict)| edits.set(&place.at(&[&rule(tool)]), verdict))
}
