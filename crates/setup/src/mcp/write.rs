//! From a [`Server`] to an agent's entry.

use segue::core::Result;
use segue::core::config::{Environment, Mcp, Place, Timeout, ToolFilter, Variables};
use serde_json::{Map, Value, json};

use super::template::syntax;
use super::{Server, Template, Tools, restrictions};
use crate::edit::{Edits, Order};

/// A server in one agent's dialect.
#[derive(Debug, Default)]
pub struct Written {
    pub entry: Map<String, Value>,
    /// What the agent cannot express.
    pub notes: Vec<String>,
    is_off: bool,
    tools: Tools,
}

/// `None` if the agent does not speak the server's transport.
pub fn write(server: &Server, mcp: &Mcp) -> Option<Written> {
    let dialect = mcp.dialect;
    let mut written = Written { is_off: server.is_off, tools: server.tools.clone(), ..Written::default() };
    let word = |written: &mut Written, what: &str, word: &Template| {
        written.value(word, syntax(dialect.variables, false)).unwrap_or_else(|| {
            written.switch_off(format!("a variable in its {what} cannot be expressed"));
            word.to_string()
        })
    };
    let what = if server.transport.is_some() { "URL" } else { "command" };
    let words: Vec<_> = server.words.iter().map(|each| word(&mut written, what, each)).collect();
    match server.transport {
        Some(transport) => {
            let form = dialect.remotes.iter().find(|form| form.transport == transport)?;
            written.set(dialect.type_key, form.kind);
            written.set(form.url, words.first());
        }
        None => {
            written.set(dialect.type_key, dialect.local_type);
            if dialect.command_is_list {
                written.set("command", Some(words));
            } else {
                written.set("command", words.first());
                written.set("args", words.get(1..).filter(|arguments| !arguments.is_empty()));
            }
        }
    }
    let pairs_key = if server.transport.is_some() { dialect.headers } else { dialect.env };
    for (name, value) in &server.pairs {
        if let Some(text) = written.value(value, syntax(dialect.variables, true)) {
            written.table(pairs_key)[name] = text.into();
        } else if !matches!(dialect.variables, Variables::ByName(keys) if written.name_variable(keys, server, name, value))
        {
            written.switch_off(format!(
                "the {} {name} cannot be expressed, and is left out",
                server.pair_noun()
            ));
        }
    }
    match (&server.cwd, dialect.cwd) {
        (Some(cwd), Some(key)) => {
            let cwd = word(&mut written, "folder", cwd);
            written.set(key, Some(cwd));
        }
        (Some(cwd), None) => written.switch_off(format!("its folder, {cwd}, cannot be expressed")),
        (None, _) => {}
    }
    written.timeout("start-up", server.startup_ms, dialect.startup_timeout);
    written.timeout("call", server.call_ms, dialect.call_timeout);
    written.filter_tools(mcp);
    if !server.unknown.is_empty() {
        written.notes.push(format!("not carried: {}", server.unknown.join(", ")));
    }
    if let Some(key) = dialect.enabled.filter(|_| written.is_off) {
        written.set(key, Some(false));
    }
    Some(written)
}

impl Written {
    /// Puts the entry at `place`, and what restricts it wherever the agent keeps that.
    pub fn store(&self, edits: &mut Edits, mcp: &Mcp, name: &str, place: &Place) -> Result<()> {
        edits.set(place, &self.entry.clone().into())?;
        // The server must never be there without its restrictions.
        edits.order(&place.path, Order::Last)?;
        if self.is_off && mcp.dialect.enabled.is_none() {
            restrictions::switch_off(edits, mcp, name, place.scope)?;
        }
        restrictions::withhold(edits, mcp, name, place.scope, &self.tools)
    }

    fn set(&mut self, key: &str, value: Option<impl serde::Serialize>) {
        match (value, key.split_once('.')) {
            (Some(value), Some((table, inner))) => self.table(table)[inner] = json!(value),
            (value, _) => self.entry.extend(value.map(|value| (key.to_owned(), json!(value)))),
        }
    }

    fn table(&mut self, key: &str) -> &mut Value {
        self.entry.entry(key).or_insert_with(|| json!({}))
    }

    /// A server that would not work as it did, or would offer more, must not start unasked.
    fn switch_off(&mut self, reason: String) {
        self.is_off = true;
        let note = format!("arrives switched off: {reason}");
        self.notes.extend(Some(note).filter(|note| !self.notes.contains(note)));
    }

    fn value(&mut self, value: &Template, syntax: Option<Variables>) -> Option<String> {
        value.render(syntax).or_else(|| {
            let text = value.without_defaults().render(syntax)?;
            self.notes.push(format!("{text} loses its default"));
            Some(text)
        })
    }

    fn name_variable(&mut self, keys: Environment, server: &Server, name: &str, value: &Template) -> bool {
        let bare = value.without_defaults();
        match (server.transport, bare.as_variable(""), bare.as_variable("Bearer ")) {
            (None, Some(variable), _) if variable == name => {
                let list = self.entry.entry(keys.inherited).or_insert_with(|| json!([]));
                if let Some(list) = list.as_array_mut() {
                    list.push(name.into());
                }
            }
            (Some(_), Some(variable), _) => self.table(keys.headers)[name] = variable.into(),
            (Some(_), _, Some(variable)) if name.eq_ignore_ascii_case("authorization") => {
                self.set(keys.bearer_token, Some(variable));
            }
            _ => return false,
        }
        self.notes.extend((bare != *value).then(|| format!("{bare} loses its default")));
        true
    }

    fn timeout(&mut self, what: &str, milliseconds: Option<f64>, keys: &[Timeout]) {
        let Some(milliseconds) = milliseconds else { return };
        match keys.first() {
            Some(Timeout::Seconds(key)) => self.set(key, Some((milliseconds / 1000.0).ceil() as u64)),
            Some(Timeout::Milliseconds(key)) => self.set(key, Some(milliseconds.ceil() as u64)),
            None => self
                .notes
                .push(format!("its {what} timeout of {} s cannot be expressed", milliseconds / 1000.0)),
        }
    }

    /// Moves the selection of tools into the entry. What stays in `tools` is for the agent's rules.
    fn filter_tools(&mut self, mcp: &Mcp) {
        let tools = std::mem::take(&mut self.tools);
        let Tools { only, except } = &tools;
        match (mcp.dialect.tool_filter, &mcp.tool_rules) {
            _ if only.as_ref().is_some_and(Vec::is_empty) => {
                self.switch_off("none of its tools is allowed".into())
            }
            (Some(ToolFilter::Modes { all, each, shown, hidden, .. }), _) => {
                self.set(all, Some(if only.is_some() { hidden } else { shown }));
                let modes = except.iter().map(|name| (name, hidden));
                for (name, mode) in modes.chain(only.iter().flatten().map(|name| (name, shown))) {
                    if self.table(each)[name].is_null() {
                        self.table(each)[name] = mode.into();
                    }
                }
            }
            _ if tools == Tools::default() => {}
            (Some(ToolFilter::Lists { only: only_key, except: except_key }), _) if !tools.has_patterns() => {
                self.set(only_key, only.as_ref());
                self.set(except_key, Some(except).filter(|names| !names.is_empty()));
            }
            (Some(ToolFilter::Only(key)), _) if except.is_empty() && !tools.has_patterns() => {
                self.set(key, only.as_ref())
            }
            (Some(ToolFilter::Except(key)), _) if only.is_none() && !tools.has_patterns() => {
                self.set(key, Some(except))
            }
            (None, Some((rules, _))) if restrictions::can_express(*rules, &tools) => self.tools = tools,
            _ => self.switch_off(format!("its tool restriction ({tools}) cannot be expressed")),
        }
    }
}
