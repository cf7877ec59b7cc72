//! An MCP server in no agent's dialect, and the way to and from each.

mod read;
mod restrictions;
mod template;
mod write;

pub use read::read;
pub use restrictions::{Tools, prefix as tool_prefix, verdicts};
use segue::core::Result;
use segue::core::config::{Mcp, Place, Transport};
use serde_json::Value;
pub use template::Template;
pub use write::write;

use crate::edit::{Edits, misshapen};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Server {
    /// `None` for a local one.
    pub transport: Option<Transport>,
    /// The command and its arguments, or the URL.
    pub words: Vec<Template>,
    /// Its variables, or its headers.
    pub pairs: Vec<(String, Template)>,
    pub cwd: Option<Template>,
    pub startup_ms: Option<f64>,
    pub call_ms: Option<f64>,
    pub is_off: bool,
    pub tools: Tools,
    /// Keys that only its own agent understands.
    pub unknown: Vec<String>,
}

impl Server {
    /// What one of its `pairs` is called.
    pub fn pair_noun(&self) -> &'static str {
        if self.transport.is_some() { "header" } else { "variable" }
    }
}

/// The name and place of each of an agent's servers, in order of precedence.
pub fn entries(edits: &mut Edits, mcp: &Mcp) -> Result<Vec<(String, Place)>> {
    let mut entries = Vec::new();
    for place in &mcp.servers {
        match edits.get(place)? {
            Value::Object(table) => {
                entries.extend(table.keys().map(|name| (name.clone(), place.at(&[name]))))
            }
            Value::Null => {}
            _ => return Err(misshapen(place)),
        }
    }
    Ok(entries)
}

/// A name as agents put it in the names of tools.
pub fn plain_name(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_")
}

/// The strings in a list.
fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().into_iter().flatten().filter_map(Value::as_str)
}
