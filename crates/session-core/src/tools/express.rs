//! From an effect to the arguments of a tool.

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::{Field, Tool};
use crate::{Effect, Extras, Input};

/// A JSON object whose keys keep their order, and the key of the list that a tool wants it in.
#[derive(Default)]
pub(super) struct Arguments<'a>(Vec<(&'a str, Box<RawValue>)>, Option<&'static str>);

impl Serialize for Arguments<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(key, value)| (key, value)))
    }
}

impl<'a> Arguments<'a> {
    fn has(&self, key: &str) -> bool {
        self.0.iter().any(|(each, _)| *each == key)
    }

    fn put(&mut self, key: &'a str, value: &(impl Serialize + ?Sized)) -> Option<()> {
        self.0.push((key, to_raw_value(value).ok()?));
        Some(())
    }

    /// `None` if the tool lacks the field.
    pub(super) fn need(
        &mut self,
        tool: &Tool,
        field: Field,
        value: &(impl Serialize + ?Sized),
    ) -> Option<()> {
        let key = tool.key(field)?;
        if tool.list == Some(key) { self.put(key, &[value]) } else { self.put(key, value) }
    }

    /// A detail that the tool lacks goes under its plain name: the model can still read it.
    fn detail(
        &mut self,
        tool: &Tool,
        field: Field,
        name: &'a str,
        value: Option<impl Serialize>,
    ) -> Option<()> {
        value.map_or(Some(()), |value| self.put(tool.key(field).unwrap_or(name), &value))
    }

    /// The arguments with which `tool` has this effect; `None` if it cannot.
    pub(super) fn of(effect: &Effect, tool: &Tool) -> Option<Self> {
        use Field::*;
        let mut it = Self::default();
        match effect {
            Effect::Shell { command, cwd, .. } => {
                it.need(tool, Command, command)?;
                it.detail(tool, Cwd, "cwd", cwd.as_ref())?;
            }
            Effect::Read { path, offset, limit } => {
                it.need(tool, Path, path)?;
                it.detail(tool, Offset, "offset", *offset)?;
                let last = |limit: u64| offset.unwrap_or(1).saturating_add(limit).saturating_sub(1);
                match tool.key(LastLine) {
                    Some(_) => it.detail(tool, LastLine, "end_line", limit.map(last))?,
                    None => it.detail(tool, Limit, "limit", *limit)?,
                }
            }
            Effect::Write { path, content } => {
                it.need(tool, Path, path)?;
                it.need(tool, Content, content)?;
            }
            Effect::Edit { path, replacements, all, .. } => {
                it.need(tool, Path, path)?;
                let pairs = replacements.iter().map(|each| {
                    let mut pair = Self::default();
                    pair.need(tool, Old, &each.old).and(pair.need(tool, New, &each.new)).and(Some(pair))
                });
                let pairs = pairs.collect::<Option<Vec<_>>>()?;
                if it.need(tool, Replacements, &pairs).is_none() {
                    let [pair] = pairs.try_into().ok()?;
                    it.0.extend(pair.0);
                }
                if *all {
                    it.need(tool, All, &true)?;
                }
            }
            Effect::Search { pattern, path, glob } => {
                it.need(tool, Pattern, pattern)?;
                it.detail(tool, Path, "path", path.as_ref())?;
                it.detail(tool, Glob, "glob", glob.as_ref())?;
            }
            Effect::Glob { pattern, path } => {
                it.need(tool, Pattern, pattern)?;
                it.detail(tool, Path, "path", path.as_ref())?;
            }
            Effect::WebSearch { query } => it.need(tool, Query, query)?,
            Effect::WebFetch { url } => it.need(tool, Url, url)?,
            Effect::Plan { steps } => {
                let steps = steps.iter().map(|step| {
                    let mut object = Self::default();
                    object.need(tool, StepText, &step.text).and(object.put("status", &step.status))?;
                    object.fill(tool.defaults)
                });
                // A plan tool's defaults belong to each step.
                it.need(tool, Steps, &steps.collect::<Option<Vec<_>>>()?)?;
            }
            Effect::Delegate { prompt, description, role } => {
                it.detail(tool, Description, "description", description.as_ref())?;
                it.need(tool, Prompt, prompt)?;
                it.detail(tool, Role, "agent", role.as_ref())?;
            }
            Effect::Move { .. } | Effect::Delete { .. } | Effect::Mcp { .. } => return None,
        }
        it.1 = tool.list.filter(|key| !it.has(key));
        Some(it)
    }

    fn fill(mut self, defaults: &[(&'a str, &str)]) -> Option<Self> {
        for (key, text) in defaults {
            if !self.has(key) {
                self.put(key, text)?;
            }
        }
        Some(self)
    }

    /// The input, with the extras and then the defaults added; `None` if an extra would replace an argument.
    pub(super) fn into_input(mut self, extras: &'a Extras, defaults: &[(&'a str, &str)]) -> Option<Input> {
        if self.0.iter().any(|(key, _)| extras.arguments.iter().any(|(extra, _)| extra == key)) {
            return None;
        }
        self.0.extend(extras.arguments.iter().map(|(key, value)| (key.as_str(), value.clone())));
        let mut whole = self.fill(defaults)?;
        if let Some(key) = whole.1.take() {
            let item = std::mem::take(&mut whole);
            whole.put(key, &[item])?;
        }
        Some(Input::of(&whole))
    }
}
