//! TOML.

use serde::de::IntoDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use toml_edit::ser::ValueSerializer;
use toml_edit::{DocumentMut, Item, Table};

use super::named;

/// The parser's own message quotes the line, which may hold a secret.
pub fn parse(text: &str) -> Result<DocumentMut, String> {
    text.parse().map_err(|error: toml_edit::TomlError| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("{} on line {}", error.message().trim(), before.split('\n').count())
    })
}

fn find<'a>(root: &'a DocumentMut, key: &[String]) -> Option<&'a Item> {
    key.iter().try_fold(root.as_item(), |item, part| item.get(part))
}

pub fn get(root: &DocumentMut, key: &[String]) -> Option<Value> {
    if let Some((list, rest)) = named::split(key) {
        return named::get(get(root, list)?, rest);
    }
    Value::deserialize(find(root, key)?.clone().into_value().ok()?.into_deserializer()).ok()
}

pub fn set(root: &mut DocumentMut, key: &[String], value: &Value) -> Option<()> {
    if let Some((list, rest)) = named::split(key) {
        return named::set(root, list, rest, value);
    }
    let (name, above) = key.split_last()?;
    let mut parent = root.as_item_mut();
    for part in above {
        let mut table = Table::new();
        table.set_implicit(true);
        parent = parent.as_table_like_mut()?.entry(part).or_insert(Item::Table(table));
    }
    let item = match value.serialize(ValueSerializer::new()).ok()? {
        toml_edit::Value::InlineTable(table) if parent.is_table() => {
            let mut table = table.into_table();
            // A table that is replaced stays where it was, under its comment.
            if let Some(old) = parent.get(name).and_then(Item::as_table) {
                table.set_position(old.position());
                *table.decor_mut() = old.decor().clone();
            }
            Item::Table(table)
        }
        value => Item::Value(value),
    };
    *parent.as_table_like_mut()?.entry(name).or_insert(Item::None) = item;
    Some(())
}

pub fn remove(root: &mut DocumentMut, key: &[String]) -> Option<()> {
    if let Some((list, rest)) = named::split(key) {
        return named::remove(root, list, rest);
    }
    let (name, above) = key.split_last()?;
    let parent =
        above.iter().try_fold(root.as_item_mut(), |item, part| item.as_table_like_mut()?.get_mut(part))?;
    let removed = parent.as_table_like_mut()?.remove(name)?;
    // The comments above a table are stored with it, but may be about what came before.
    let comments = removed.as_table()?.decor().prefix()?.as_str().filter(|text| text.contains('#'))?;
    let trailing = format!("{comments}{}", root.trailing().as_str().unwrap_or_default());
    root.set_trailing(trailing);
    Some(())
}

pub fn is_empty(root: &DocumentMut, key: &[String]) -> bool {
    match key {
        [] => root.to_string().trim().is_empty(),
        _ => find(root, key)
            .and_then(Item::as_table)
            .is_some_and(|table| table.is_empty() && table.is_implicit()),
    }
}
