//! A list of TOML tables that each have a `name`, edited as if it were one table with those names as its keys.

use segue::core::config::Place;
use serde_json::{Map, Value};
use toml_edit::{ArrayOfTables, DocumentMut, Item, Table};

use super::toml;

const NAME: &str = "name";

/// The key of the list and the key within it, if `key` leads into such a list.
pub fn split(key: &[String]) -> Option<(&[String], &[String])> {
    let at = key.iter().position(|part| part == Place::BY_NAME)?;
    Some((&key[..at], &key[at + 1..]))
}

pub fn get(list: Value, key: &[String]) -> Option<Value> {
    let Value::Array(tables) = list else { return Some(list) };
    let entry =
        |mut table: Value| Some((table.as_object_mut()?.shift_remove(NAME)?.as_str()?.to_owned(), table));
    let by_name = Value::Object(tables.into_iter().filter_map(entry).collect());
    key.iter().try_fold(&by_name, |value, part| value.get(part)).cloned()
}

pub fn set(root: &mut DocumentMut, list: &[String], key: &[String], value: &Value) -> Option<()> {
    let ((name, rest), tables) = (key.split_first()?, tables_at(root, list)?);
    let index = position(tables, name).unwrap_or_else(|| {
        tables.push(Table::from_iter([(NAME, name.as_str())]));
        tables.len() - 1
    });
    edit(tables.get_mut(index)?, |table| {
        if !rest.is_empty() {
            return toml::set(table, rest, value);
        }
        let members: &Map<_, _> = value.as_object()?;
        table.retain(|key, _| key == NAME);
        members.iter().try_for_each(|(key, member)| toml::set(table, std::slice::from_ref(key), member))
    })
}

pub fn remove(root: &mut DocumentMut, list: &[String], key: &[String]) -> Option<()> {
    let ((name, rest), tables) = (key.split_first()?, tables_at(root, list)?);
    let index = position(tables, name)?;
    if !rest.is_empty() {
        return edit(tables.get_mut(index)?, |table| toml::remove(table, rest));
    }
    // The comments above a table are stored with it, but may be about what came before.
    let above =
        tables.get(index)?.decor().prefix().and_then(|text| text.as_str()).filter(|text| text.contains('#'));
    let comments = above.unwrap_or_default().to_owned();
    tables.remove(index);
    root.set_trailing(comments + root.trailing().as_str().unwrap_or_default());
    Some(())
}

/// The list at `key`, which is created if it is missing, and rewritten as `[[tables]]` if it is written inline.
fn tables_at<'a>(root: &'a mut DocumentMut, key: &[String]) -> Option<&'a mut ArrayOfTables> {
    let (name, above) = key.split_last()?;
    let parent =
        above.iter().try_fold(root.as_table_mut(), |table, part| table.get_mut(part)?.as_table_mut())?;
    if parent.get(name).is_none_or(|item| item.is_array()) {
        let tables =
            match parent.get(name).filter(|list| list.as_array().is_some_and(|list| !list.is_empty())) {
                Some(inline) => inline.clone().into_array_of_tables().ok()?,
                None => ArrayOfTables::new(),
            };
        parent.insert(name, Item::ArrayOfTables(tables));
    }
    parent.get_mut(name)?.as_array_of_tables_mut()
}

fn position(tables: &ArrayOfTables, name: &str) -> Option<usize> {
    tables.iter().position(|table| table.get(NAME).and_then(Item::as_str) == Some(name))
}

/// Applies to one table an edit that is written for a whole document.
fn edit(table: &mut Table, change: impl FnOnce(&mut DocumentMut) -> Option<()>) -> Option<()> {
    let mut document = DocumentMut::from(std::mem::take(table));
    let result = change(&mut document);
    *table = document.into_table();
    result
}
