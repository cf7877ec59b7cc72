use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::value::{RawValue, to_raw_value};

use super::{Effect, Part};
use crate::read::repair::without_lone_surrogates;

/// A tool call. It owns its outcome, so a result without a call cannot be represented.
#[derive(Debug, Clone)]
pub struct Call {
    /// What pairs it with its result.
    pub id: String,
    /// The tool.
    pub name: String,
    /// The arguments as the model wrote them.
    pub input: Input,
    /// What it did. One script or patch has several.
    pub effects: Vec<Effect>,
    /// The arguments that `effects` do not hold. `None` if the effects only describe the call, as those of
    /// a script do: it then cannot be lowered.
    pub extras: Option<Extras>,
    /// What the model got back; `None` if the session ended first.
    pub outcome: Option<Outcome>,
}

/// Arguments that go along with a lowered call.
#[derive(Debug, Clone, Default)]
pub struct Extras {
    /// Each key with its JSON value.
    pub arguments: Vec<(String, Box<RawValue>)>,
    /// Whether the call also has options, such as a timeout, that mean nothing to another agent.
    pub has_local_options: bool,
}

impl Call {
    /// A call that is not understood beyond its name and input.
    ///
    /// ```
    /// use session_core::{Call, Input};
    /// let call = Call::opaque("c1", "lookup", Input::parse(r#"{"sku":1}"#));
    /// assert!(call.effects.is_empty());
    /// ```
    pub fn opaque(id: impl Into<String>, name: impl Into<String>, input: Input) -> Self {
        Self { id: id.into(), name: name.into(), input, effects: Vec::new(), extras: None, outcome: None }
    }

    /// The effect, if the call is exactly one.
    pub fn only_effect(&self) -> Option<&Effect> {
        match self.effects.as_slice() {
            [only] if self.extras.is_some() => Some(only),
            _ => None,
        }
    }

    /// Whether the call is one shell command.
    pub fn is_shell(&self) -> bool {
        matches!(self.only_effect(), Some(Effect::Shell { .. }))
    }

    /// The exit code, if the call is one shell command and it is known.
    pub fn exit_code(&self) -> Option<i32> {
        match self.only_effect() {
            Some(Effect::Shell { exit_code, .. }) => *exit_code,
            _ => None,
        }
    }

    /// Records how a shell command ended. Any code but 0 fails the outcome.
    pub fn set_exit_code(&mut self, code: i32) {
        if let [Effect::Shell { exit_code, .. }] = self.effects.as_mut_slice() {
            *exit_code = Some(code);
        }
        if let Some(outcome) = &mut self.outcome {
            outcome.failed |= code != 0;
        }
    }

    /// The text of the outcome, then `label` and the exit code if that is known and not 0.
    ///
    /// ```
    /// # use session_core::{Call, Effect, Input, Outcome};
    /// let mut call = Call::opaque("c1", "run", Input::parse("{}"));
    /// (call.effects, call.extras) = (vec![Effect::shell("make")], Some(Default::default()));
    /// call.outcome = Some(Outcome::ok("oops\nExit: 2"));
    /// call.take_exit_code("\nExit: ");
    /// assert_eq!((&*call.output(), &*call.output_with_exit_code("\nExit: ")), ("oops", "oops\nExit: 2"));
    /// ```
    pub fn output_with_exit_code(&self, label: &str) -> Cow<'_, str> {
        let code = self.exit_code().filter(|code| *code != 0);
        code.map_or_else(|| self.output(), |code| format!("{}{label}{code}", self.output()).into())
    }

    /// Moves the exit code that ends a command's output, after `label`, to its effect.
    pub fn take_exit_code(&mut self, label: &str) {
        let is_shell = self.is_shell();
        let text = self.outcome.as_mut().filter(|_| is_shell).and_then(Outcome::first_text_mut);
        let code = text.and_then(|text| {
            let (output, code) = text.rsplit_once(label)?;
            let (length, code) = (output.len(), code.parse().ok().filter(|code| *code != 0)?);
            text.truncate(length);
            Some(code)
        });
        code.into_iter().for_each(|code| self.set_exit_code(code));
    }

    /// Records what an edit did to its file. Lines before the first hunk are dropped.
    pub fn set_diff(&mut self, mut unified: String) {
        if let [Effect::Edit { diff, .. }] = self.effects.as_mut_slice() {
            let hunks = crate::tools::diff::without_header(&unified).map(str::len);
            *diff = hunks.map(|length| {
                unified.drain(..unified.len() - length);
                unified
            });
        }
    }

    /// The parts of the outcome; none if there is no outcome.
    pub fn parts(&self) -> &[Part] {
        self.outcome.as_ref().map_or(&[], |outcome| &outcome.parts)
    }

    /// The text of the outcome.
    pub fn output(&self) -> Cow<'_, str> {
        Part::join(self.parts())
    }

    /// Whether the outcome is an error.
    pub fn failed(&self) -> bool {
        self.outcome.as_ref().is_some_and(|outcome| outcome.failed)
    }
}

/// A call's arguments. Serialises as a JSON object, with free text under the key `input`.
#[derive(Debug, Clone)]
pub enum Input {
    /// A JSON object on one line.
    Json(Box<RawValue>),
    /// Free text, such as a patch or a script.
    Text(String),
}

impl Input {
    /// Takes arguments that a session stores as JSON. Anything but an object becomes text.
    pub fn from_raw(raw: Option<&RawValue>) -> Self {
        let Some(raw) = raw else { return Self::parse("{}") };
        let json = without_lone_surrogates(raw.get());
        match json {
            Cow::Borrowed(json)
                if json.starts_with('{') && memchr::memchr2(b'\n', b'\r', json.as_bytes()).is_none() =>
            {
                Self::Json(raw.to_owned())
            }
            _ => Self::parse(&serde_json::from_str::<String>(&json).unwrap_or_else(|_| json.to_string())),
        }
    }

    /// Takes arguments that a session stores as a string.
    ///
    /// ```
    /// use session_core::Input;
    /// assert!(matches!(Input::parse("{\n\"a\": 1}"), Input::Json(_)));
    /// assert!(matches!(Input::parse("*** Begin Patch"), Input::Text(_)));
    /// ```
    pub fn parse(text: &str) -> Self {
        let json = if text.trim().is_empty() { "{}" } else { text };
        match serde_json::from_str::<&RawValue>(&without_lone_surrogates(json)) {
            // In valid JSON a raw line break is only ever white space.
            Ok(raw) if raw.get().starts_with('{') && raw.get().contains(['\n', '\r']) => {
                Self::parse(&raw.get().replace(['\n', '\r'], " "))
            }
            Ok(raw) if raw.get().starts_with('{') => Self::Json(raw.to_owned()),
            _ => Self::Text(text.into()),
        }
    }

    /// Arguments made from anything that serialises as an object.
    pub fn of(arguments: &impl Serialize) -> Self {
        to_raw_value(arguments).map_or_else(|_| Self::parse("{}"), Self::Json)
    }

    /// The JSON, or the free text.
    pub fn as_str(&self) -> &str {
        match self {
            Self::Json(raw) => raw.get(),
            Self::Text(text) => text,
        }
    }

    /// The arguments as a tree, for `json!`, which panics on JSON that no tree can hold. That becomes free text.
    ///
    /// ```
    /// use session_core::Input;
    /// assert_eq!(Input::parse(r#"{"n":1}"#).to_value()["n"], 1);
    /// assert_eq!(Input::parse(r#"{"n":1e999}"#).to_value()["input"], r#"{"n":1e999}"#);
    /// ```
    pub fn to_value(&self) -> serde_json::Value {
        serde_json::to_value(self).unwrap_or_else(|_| serde_json::json!({"input": self.as_str()}))
    }

    /// The free text, also after an agent has stored it as `{"input": …}`.
    pub fn free_text(&self) -> Option<Cow<'_, str>> {
        match self {
            Self::Text(text) => Some(text.into()),
            Self::Json(raw) => serde_json::from_str::<FreeText>(raw.get()).ok().map(|free| free.input),
        }
    }
}

#[derive(Serialize, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct FreeText<'a> {
    input: Cow<'a, str>,
}

impl Serialize for Input {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Json(raw) => raw.serialize(serializer),
            Self::Text(text) => FreeText { input: text.into() }.serialize(serializer),
        }
    }
}

/// What the model got back from a call, without the agent's own wrapping.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    /// Text and images.
    pub parts: Vec<Part>,
    /// Whether it is an error.
    pub failed: bool,
}

impl Outcome {
    /// A result of text alone.
    pub fn ok(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::text(text)], failed: false }
    }

    /// An error.
    pub fn error(text: impl Into<String>) -> Self {
        Self { parts: vec![Part::text(text)], failed: true }
    }

    /// The first text, where agents put their wrapping.
    pub fn first_text_mut(&mut self) -> Option<&mut String> {
        self.parts.iter_mut().find_map(|part| match part {
            Part::Text(text) => Some(text),
            Part::Media(_) => None,
        })
    }
}
