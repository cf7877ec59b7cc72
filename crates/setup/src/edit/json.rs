//! JSON with comments. A part of a key is a name, or an index into a list.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

pub fn parse(text: &str) -> Result<CstRootNode, String> {
    // No agent reads more than comments and trailing commas.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(text, &options).map_err(|error| error.to_string())?;
    root.object_value_or_create().ok_or("it is not a JSON object")?;
    Ok(root)
}

fn child(parent: &CstNode, part: &str) -> Option<CstNode> {
    match parent.as_object() {
        // Of a repeated key, agents read the last.
        Some(object) => {
            object.properties().iter().rfind(|each| each.decoded_name().as_deref() == Some(part))?.value()
        }
        None => parent.as_array()?.elements().into_iter().nth(part.parse().ok()?),
    }
}

fn find(root: &CstRootNode, key: &[String]) -> Option<CstNode> {
    key.iter().try_fold(root.value()?, |node, part| child(&node, part))
}

pub fn get(root: &CstRootNode, key: &[String]) -> Option<Value> {
    find(root, key)?.to_serde_value()
}

pub fn set(root: &CstRootNode, key: &[String], value: &Value) -> Option<()> {
    let (name, above) = key.split_last()?;
    let Some(parent) = find(root, above).filter(|parent| parent.as_null_keyword().is_none()) else {
        return set(root, above, &Value::from_iter([(name.clone(), value.clone())]));
    };
    match child(&parent, name) {
        Some(old) => old.parent()?.as_object_prop()?.set_value(input(value)),
        None => drop(parent.as_object()?.append(name, input(value))),
    }
    Some(())
}

pub fn push(root: &CstRootNode, key: &[String], value: &Value) -> Option<()> {
    find(root, key)?.as_array()?.append(input(value));
    Some(())
}

pub fn remove(root: &CstRootNode, key: &[String]) -> Option<()> {
    let node = find(root, key)?;
    match node.parent()?.as_object_prop() {
        Some(property) => property.remove(),
        None => node.remove(),
    }
    Some(())
}

pub fn is_empty(root: &CstRootNode, key: &[String]) -> bool {
    let is_blank = |node: CstNode| node.is_token() || node.is_whitespace() || node.is_newline();
    find(root, key).is_some_and(|node| node.children().into_iter().all(is_blank))
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(value) => (*value).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.into(),
        Value::Array(list) => CstInputValue::Array(list.iter().map(input).collect()),
        Value::Object(table) => {
            CstInputValue::Object(table.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
