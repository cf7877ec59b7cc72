//! From an agent's entry to a [`Server`].

use camino::Utf8Path;
use segue::core::config::{Environment, Mcp, McpDialect, Place, Timeout, ToolFilter, Variables};
use segue::core::{Error, Result};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::template::syntax;
use super::{Server, Template, Tools, restrictions};
use crate::edit::Edits;

/// The server whose entry is at `place`, with all that restricts it. `None` if the entry only adjusts another.
pub fn read(
    edits: &mut Edits,
    mcp: &Mcp,
    name: &str,
    place: &Place,
    home: &Utf8Path,
) -> Result<Option<Server>> {
    let server = match edits.get(place)? {
        Value::Object(entry) => decode(Entry(entry), mcp.dialect, home),
        _ => Err("it is not a table".into()),
    };
    let explain = |cause| Error::unreadable(&place.path, format!("MCP server {name:?}: {cause}; correct it"));
    let Some(mut server) = server.map_err(explain)? else { return Ok(None) };
    restrictions::read(edits, mcp, name, &mut server)?;
    Ok(Some(server))
}

/// The keys of an entry that have not been understood yet.
struct Entry(Map<String, Value>);

impl Entry {
    fn take<T: DeserializeOwned>(&mut self, key: &str) -> Result<Option<T>, String> {
        let value = match key.split_once('.') {
            Some((table, inner)) => {
                let value =
                    self.0.get_mut(table).and_then(|table| table.as_object_mut()?.shift_remove(inner));
                self.0.retain(|name, rest| {
                    name != table || rest.as_object().is_none_or(|rest| !rest.is_empty())
                });
                value
            }
            None => self.0.shift_remove(key),
        };
        serde_json::from_value(value.unwrap_or_default()).map_err(|_| format!("`{key}` is of the wrong type"))
    }

    fn words(&mut self, key: &str) -> Result<Vec<String>, String> {
        self.take::<Vec<Value>>(key)?.into_iter().flatten().map(|word| text(key, word)).collect()
    }

    fn pairs(&mut self, key: &str) -> Result<Vec<(String, String)>, String> {
        let table = self.take::<Map<String, Value>>(key)?.into_iter().flatten();
        table.map(|(name, value)| Ok((name, text(key, value)?))).collect()
    }

    fn milliseconds(&mut self, keys: &[Timeout]) -> Result<Option<f64>, String> {
        let mut found = None;
        for key in keys {
            found = found.or(match key {
                Timeout::Seconds(key) => self.take::<f64>(key)?.map(|seconds| seconds * 1000.0),
                Timeout::Milliseconds(key) => self.take(key)?,
            });
        }
        Ok(found)
    }
}

/// People write ports and flags without quotes.
fn text(key: &str, value: Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(format!("`{key}` holds something that is not text")),
    }
}

fn decode(mut entry: Entry, dialect: &McpDialect, home: &Utf8Path) -> Result<Option<Server>, String> {
    let word = |text: &str| match (syntax(dialect.variables, false), text.strip_prefix("~/")) {
        (None, Some(rest)) => Template::literal(home.join(rest).as_str()),
        (syntax, _) => Template::parse(text, syntax),
    };
    let (mut server, kind) =
        (Server::default(), entry.take::<String>(dialect.type_key)?.map(|kind| kind.to_lowercase()));
    let forms: Vec<_> = dialect.remotes.iter().filter(|form| entry.0.contains_key(form.url)).collect();
    let pairs = if entry.0.contains_key("command") {
        let words = match dialect.command_is_list {
            true => entry.words("command")?,
            false => [vec![entry.take("command")?.unwrap_or_default()], entry.words("args")?].concat(),
        };
        server.words = words.iter().map(|text| word(text)).collect();
        server.cwd = dialect.cwd.map_or(Ok(None), |key| entry.take::<String>(key))?.as_deref().map(word);
        entry.pairs(dialect.env)?
    } else if let Some(first) = forms.first() {
        let form = forms.iter().find(|form| form.kind.map(str::to_lowercase) == kind);
        let form = form.or((kind.is_none() || first.kind.is_none()).then_some(first));
        let form = form.ok_or("no other agent has its `type`")?;
        server.transport = Some(form.transport);
        server.words = entry.take::<String>(form.url)?.as_deref().map(word).into_iter().collect();
        entry.pairs(dialect.headers)?
    } else {
        return Ok(None);
    };
    if server.words.first().is_none_or(|word| word.0.is_empty()) {
        return Err("its command or URL is empty".into());
    }
    let parse =
        |(name, text): (String, String)| (name, Template::parse(&text, syntax(dialect.variables, true)));
    server.pairs = pairs.into_iter().map(parse).collect();
    if let Variables::ByName(keys) = dialect.variables {
        named_variables(&mut entry, keys, &mut server)?;
    }
    server.startup_ms = entry.milliseconds(dialect.startup_timeout)?;
    server.call_ms = entry.milliseconds(dialect.call_timeout)?;
    server.is_off = dialect.enabled.map_or(Ok(None), |key| entry.take(key))? == Some(false);
    server.tools = dialect.tool_filter.map_or(Ok(Tools::default()), |filter| tools(&mut entry, filter))?;
    server.unknown = entry.0.into_iter().map(|(key, _)| key).collect();
    Ok(Some(server))
}

fn named_variables(entry: &mut Entry, keys: Environment, server: &mut Server) -> Result<(), String> {
    let mut named = Vec::new();
    if server.transport.is_some() {
        let token = entry.take::<String>(keys.bearer_token)?;
        named.extend(token.map(|name| ("Authorization".into(), Template::variable("Bearer ", &name))));
        let headers = entry.pairs(keys.headers)?.into_iter();
        named.extend(headers.map(|(header, name)| (header, Template::variable("", &name))));
    } else {
        let inherited = entry.take::<Vec<Value>>(keys.inherited)?.unwrap_or_default();
        let names = inherited.iter().filter_map(|each| each.as_str().or(each["name"].as_str()));
        named.extend(names.map(|name| (name.to_owned(), Template::variable("", name))));
    }
    named.retain(|(name, _)| server.pairs.iter().all(|(literal, _)| literal != name));
    server.pairs.extend(named);
    Ok(())
}

fn tools(entry: &mut Entry, filter: ToolFilter) -> Result<Tools, String> {
    Ok(match filter {
        ToolFilter::Lists { only, except } => Tools { only: entry.take(only)?, except: entry.words(except)? },
        ToolFilter::Only(key) => {
            let only = entry.take::<Vec<String>>(key)?.filter(|names| !names.iter().any(|name| name == "*"));
            Tools { only, except: Vec::new() }
        }
        ToolFilter::Except(key) => Tools { only: None, except: entry.words(key)? },
        ToolFilter::Modes { all, each, hidden, .. } => {
            let is_hidden = entry.take::<String>(all)?.as_deref() == Some(hidden);
            let (except, only): (Vec<_>, Vec<_>) =
                entry.pairs(each)?.into_iter().partition(|(_, mode)| mode == hidden);
            let names = |modes: Vec<(String, String)>| modes.into_iter().map(|(name, _)| name).collect();
            Tools { only: is_hidden.then(|| names(only)), except: names(except) }
        }
    })
}
