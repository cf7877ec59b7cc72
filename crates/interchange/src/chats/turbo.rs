//! The table of values in which a ChatGPT page holds its data (React Router's turbo-stream).

use serde_json::{Map, Value};

const MOST_DEPTH: usize = 64;
/// Entries are shared, so a small table can stand for a huge value.
const MOST_BYTES: usize = 128 << 20;
const BYTES_PER_VALUE: usize = 128;
const TOO_MUCH: &str = "its data is nested too deeply or expands past 128 MB";

/// The conversation in `stream`, as plain JSON. It is found by its keys, as routes get renamed.
pub fn conversation(stream: &str) -> Result<Option<String>, &'static str> {
    let mut table: Vec<Value> = Vec::new();
    for line in stream.lines() {
        // Later lines, `P<id>:[…]`, extend the table.
        let list = line.find('[').map_or("", |start| &line[start..]);
        let list = session_core::read::repair::without_lone_surrogates(list);
        table.extend(serde_json::from_str::<Vec<Value>>(&list).unwrap_or_default());
    }
    let mut decoder = Decoder { table: &table, open: Vec::new(), left: MOST_BYTES };
    let is_chat = |entry: &Value| {
        let mut keys = entry.as_object().into_iter().flat_map(Map::keys).filter_map(|key| decoder.key(key));
        keys.any(|key| matches!(key, "mapping" | "linear_conversation"))
    };
    let Some(index) = table.iter().position(is_chat) else { return Ok(None) };
    Ok(Some(decoder.value(&index.into())?.to_string()))
}

struct Decoder<'a> {
    table: &'a [Value],
    /// The entries that are being decoded, to cut cycles.
    open: Vec<usize>,
    left: usize,
}

impl<'a> Decoder<'a> {
    fn key(&self, reference: &str) -> Option<&'a str> {
        self.table.get(reference.strip_prefix('_')?.parse::<usize>().ok()?)?.as_str()
    }

    fn spend(&mut self, text: Option<&str>) -> Result<(), &'static str> {
        self.left = self.left.checked_sub(BYTES_PER_VALUE + text.map_or(0, str::len)).ok_or(TOO_MUCH)?;
        Ok(())
    }

    /// Negative indexes are constants such as `undefined`, and a list that starts with a string is a date or the
    /// like. A conversation needs neither, so both are null.
    fn value(&mut self, reference: &Value) -> Result<Value, &'static str> {
        let index = reference.as_u64().and_then(|index| usize::try_from(index).ok());
        let found =
            index.filter(|index| !self.open.contains(index)).and_then(|at| Some((at, self.table.get(at)?)));
        self.spend(found.and_then(|(_, entry)| entry.as_str()))?;
        let Some((index, entry)) = found else { return Ok(Value::Null) };
        if self.open.len() == MOST_DEPTH {
            return Err(TOO_MUCH);
        }
        self.open.push(index);
        let value = match entry {
            Value::Array(items) if items.first().is_some_and(Value::is_string) => Value::Null,
            Value::Array(items) => items.iter().map(|item| self.value(item)).collect::<Result<_, _>>()?,
            Value::Object(members) => {
                let mut object = Map::new();
                for (key, member) in members {
                    let key = self.key(key);
                    self.spend(key)?;
                    object.insert(key.unwrap_or_default().into(), self.value(member)?);
                }
                object.into()
            }
            scalar => scalar.clone(),
        };
        self.open.pop();
        Ok(value)
    }
}
