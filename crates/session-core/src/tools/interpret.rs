//! From a call's arguments to its effects.

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Field, Kind, Tool, Toolbox, patch, shell};
use crate::read::lenient::Object;
use crate::{Call, Effect, Extras, Input, PlanStep, Replacement};

impl Toolbox {
    /// A call with the effects that its name and input imply. One that fits no tool has none.
    pub fn call(&self, id: impl Into<String>, name: impl Into<String>, input: Input) -> Call {
        let mut call = Call::opaque(id, name, input);
        self.interpret(&mut call);
        call
    }

    /// Sets the effects that the call's name and input imply, if it fits a tool.
    pub fn interpret(&self, call: &mut Call) {
        if let Some((effects, extras)) = self.meaning(&call.name, &call.input) {
            (call.effects, call.extras) = (effects, Some(extras));
        }
    }

    /// What calling the tool `name` with `input` does, and the arguments that this leaves over.
    pub fn meaning(&self, name: &str, input: &Input) -> Option<(Vec<Effect>, Extras)> {
        let tool = self.named(name);
        if let Input::Text(text) = input {
            return Some((
                patch::parse(tool.filter(|tool| tool.kind == Kind::Patch).and(Some(text))?)?,
                Extras::default(),
            ));
        }
        if tool.is_none() {
            let (server, tool) = name.strip_prefix("mcp__")?.split_once("__")?;
            let effect = Effect::Mcp { server: server.into(), tool: tool.into() };
            return Some((vec![effect], Object::parse(input.as_str())?.into_extras(&[], &[])));
        }
        // One name can stand for several kinds of tool, which its arguments tell apart.
        self.tools.iter().filter(|tool| tool.name == name).find_map(|tool| {
            let mut arguments = Object::parse(input.as_str())?;
            if let Some(key) = tool.list {
                arguments.unwrap_list(key)?;
            }
            let effects = arguments.effects(tool)?;
            Some((effects, arguments.into_extras(tool.local_options, tool.defaults)))
        })
    }
}

/// The line that an argument vector stands for: the script of `bash -lc SCRIPT`, else the quoted words.
///
/// ```
/// assert_eq!(session_core::tools::command_line(vec!["bash".into(), "-lc".into(), "ls".into()]), "ls");
/// ```
pub fn command_line(mut argv: Vec<String>) -> String {
    match argv.as_slice() {
        [_, flag, _] if matches!(flag.as_str(), "-c" | "-lc" | "-Command") && is_shell(&argv[0]) => {
            argv.swap_remove(2)
        }
        words => shlex::try_join(words.iter().map(String::as_str)).unwrap_or_else(|_| words.join(" ")),
    }
}

fn is_shell(program: &str) -> bool {
    let program = program.trim_end_matches(".exe");
    program.ends_with("sh") || program.ends_with("shell")
}

/// Members are taken out one by one.
impl<'a> Object<'a> {
    fn parse(json: &'a str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// Puts the only item of the list under `key` in the list's place. `None` if the list has not exactly one.
    fn unwrap_list(&mut self, key: &str) -> Option<()> {
        let index = self.0.iter().position(|(each, _)| &**each == key)?;
        let [item]: [&'a serde_json::value::RawValue; 1] =
            serde_json::from_str(self.0[index].1.get()).ok()?;
        match Object::parse(item.get()) {
            Some(Object(members)) => drop(self.0.splice(index..=index, members)),
            None => self.0[index].1 = item,
        }
        Some(())
    }

    /// A member of another type than `T` stays, and so goes along as an extra.
    fn take_key<T: Deserialize<'a>>(&mut self, key: &str) -> Option<T> {
        let index = self.0.iter().position(|(each, _)| &**each == key)?;
        let value = serde_json::from_str(self.0[index].1.get()).ok()?;
        self.0.remove(index);
        value
    }

    fn take<T: DeserializeOwned>(&mut self, tool: &Tool, field: Field) -> Option<T> {
        tool.keys.iter().filter(|(each, _)| *each == field).find_map(|(_, key)| self.take_key(key))
    }

    fn effects(&mut self, tool: &Tool) -> Option<Vec<Effect>> {
        use Field::*;
        let effect = match tool.kind {
            Kind::Shell => Effect::Shell {
                command: self.take(tool, Command).or_else(|| self.take(tool, Command).map(command_line))?,
                cwd: self.take(tool, Cwd),
                exit_code: None,
                output: None,
            },
            Kind::Read => {
                let offset: Option<u64> = self.take(tool, Offset);
                let up_to = |last: u64| last.saturating_sub(offset.unwrap_or(1)).saturating_add(1);
                let limit = self.take(tool, Limit).or_else(|| self.take(tool, LastLine).map(up_to));
                Effect::Read { path: self.take(tool, Path)?, offset, limit }
            }
            Kind::List => match self.take::<String>(tool, Path) {
                Some(folder) => Effect::shell(format!("ls {}", shell::operand(&folder))),
                None => Effect::shell("ls"),
            },
            Kind::Write => Effect::Write { path: self.take(tool, Path)?, content: self.take(tool, Content)? },
            Kind::Edit => Effect::Edit {
                path: self.take(tool, Path)?,
                replacements: self.replacements(tool)?,
                all: self
                    .take(tool, All)
                    .or_else(|| self.take(tool, All).map(|times: u64| times > 1))
                    .unwrap_or(false),
                diff: None,
            },
            Kind::Patch => {
                return patch::parse(&self.take::<String>(tool, Content).or_else(|| self.take_key("input"))?);
            }
            Kind::Search => Effect::Search {
                pattern: self.take(tool, Pattern)?,
                path: self.take(tool, Path),
                glob: self.take(tool, Glob),
            },
            Kind::Glob => Effect::Glob { pattern: self.take(tool, Pattern)?, path: self.take(tool, Path) },
            Kind::WebSearch => Effect::WebSearch { query: self.take(tool, Query)? },
            Kind::WebFetch => Effect::WebFetch { url: self.take(tool, Url)? },
            Kind::Plan => {
                let step = |mut step: Object<'_>| {
                    Some(PlanStep { text: step.take(tool, StepText)?, status: step.take_key("status")? })
                };
                Effect::Plan {
                    steps: self
                        .take_key::<Vec<_>>(tool.key(Steps)?)?
                        .into_iter()
                        .map(step)
                        .collect::<Option<_>>()?,
                }
            }
            Kind::Delegate => Effect::Delegate {
                prompt: self.take(tool, Prompt)?,
                description: self.take(tool, Description),
                role: self.take(tool, Role),
            },
        };
        Some(vec![effect])
    }

    fn replacements(&mut self, tool: &Tool) -> Option<Vec<Replacement>> {
        let one = |object: &mut Object<'_>| {
            Some(Replacement { old: object.take(tool, Field::Old)?, new: object.take(tool, Field::New)? })
        };
        match tool.key(Field::Replacements).and_then(|key| self.take_key::<Vec<Object<'_>>>(key)) {
            Some(list) if list.is_empty() => None,
            Some(list) => {
                // An edit with options of its own is more than a replacement.
                let plain = |mut each: Object<'_>| {
                    one(&mut each).filter(|_| each.0.iter().all(|(_, value)| value.get() == "false"))
                };
                list.into_iter().map(plain).collect()
            }
            None => Some(vec![one(self)?]),
        }
    }

    fn into_extras(self, local_options: &[&str], defaults: &[(&str, &str)]) -> Extras {
        let mut extras = Extras::default();
        for (key, value) in self.0 {
            if local_options.contains(&&*key) {
                extras.has_local_options = true;
            } else if !defaults.contains(&(&*key, value.get().trim_matches('"'))) {
                extras.arguments.push((key.to_string(), value.to_owned()));
            }
        }
        extras
    }
}
