//! The context window of the model that Claude Code is set to use.

use camino::Utf8Path;
use serde_json::Value;
use session_core::kit::*;

use crate::store;

/// Unless it is told otherwise, Claude Code compacts at this many tokens, however large the model's window is.
const COMPACTS_AT: usize = 400_000;
const STANDARD_WINDOW: usize = 200_000;
const LONG_WINDOW: usize = 1_000_000;
/// The tokens of its system prompt and tools.
const OWN_PROMPT: usize = 14_000;
/// It compacts this many tokens before the window is full.
const COMPACTION_BUFFER: usize = 33_000;

pub fn profile(env: &Env, workspace: &Utf8Path) -> Profile {
    let settings = Settings::load(env, workspace);
    let compacts_at =
        settings.variable("CLAUDE_CODE_AUTO_COMPACT_WINDOW").or_else(|| settings.get("/autoCompactWindow"));
    let window =
        settings.model_window().min(compacts_at.and_then(|size| tokens(&size)).unwrap_or(COMPACTS_AT));
    let reserved = OWN_PROMPT + COMPACTION_BUFFER.min(window / 4);
    Profile { window, reserved, takes_pdf: true, ..Profile::for_model(None) }
}

struct Settings<'a> {
    env: &'a Env,
    /// Each file overrides those after it.
    files: Vec<Value>,
}

impl<'a> Settings<'a> {
    fn load(env: &'a Env, workspace: &Utf8Path) -> Self {
        let paths = [
            workspace.join(".claude/settings.local.json"),
            workspace.join(".claude/settings.json"),
            store::root(env).join("settings.json"),
        ];
        Self { env, files: paths.iter().filter_map(|path| files::read_settings(path)).collect() }
    }

    fn get(&self, pointer: &str) -> Option<String> {
        let value = self.files.iter().find_map(|file| file.pointer(pointer))?;
        Some(value.as_str().map_or_else(|| value.to_string(), Into::into)).filter(|text| !text.is_empty())
    }

    /// The `env` table of the settings overrides the environment.
    fn variable(&self, name: &str) -> Option<String> {
        self.get(&format!("/env/{name}")).or_else(|| self.env.var(name).map(Into::into))
    }

    fn model_window(&self) -> usize {
        let chosen = self.variable("ANTHROPIC_MODEL").or_else(|| self.get("/model")).unwrap_or_default();
        let chosen = chosen.trim().to_lowercase();
        let family = match chosen.trim_end_matches("[1m]") {
            "" | "default" | "best" | "opusplan" => Some("opus"),
            alias @ ("opus" | "sonnet" | "haiku" | "fable") => Some(alias),
            _ => None,
        };
        let model = match family {
            Some(family) => self.variable(&format!("ANTHROPIC_DEFAULT_{}_MODEL", family.to_uppercase())),
            None => Some(chosen.clone()),
        };
        let known = match model.map(|model| model.to_lowercase()) {
            // An alias stands for the newest model of its family.
            None => LONG_WINDOW,
            Some(model) if model.ends_with("[1m]") => LONG_WINDOW,
            Some(model) => match claude_version(&model) {
                Some(version) if version > (4, 6) || chosen.ends_with("[1m]") => LONG_WINDOW,
                Some(_) => STANDARD_WINDOW,
                None => {
                    return self.declared_window().unwrap_or_else(|| Profile::for_model(Some(&model)).window);
                }
            },
        };
        let is_limited =
            self.variable("CLAUDE_CODE_DISABLE_1M_CONTEXT").is_some_and(|on| on != "0" && on != "false");
        // A gateway may serve a smaller model under a Claude model's name.
        self.declared_window().unwrap_or(known).min(if is_limited { STANDARD_WINDOW } else { known })
    }

    fn declared_window(&self) -> Option<usize> {
        tokens(&self.variable("CLAUDE_CODE_MAX_CONTEXT_TOKENS")?)
    }
}

/// The version in the name of one of Anthropic's models, such as `us.anthropic.claude-opus-4-1-20250805-v1:0`.
fn claude_version(model: &str) -> Option<(u8, u8)> {
    let (_, name) = model.split_once("claude-")?;
    let words = name.split(['-', '.', '@']).skip_while(|word| word.parse::<u8>().is_err());
    let mut numbers = words.map_while(|word| word.parse().ok());
    Some((numbers.next()?, numbers.next().unwrap_or(0)))
}

/// A size such as `200000`, `200k` or `1m`.
fn tokens(size: &str) -> Option<usize> {
    let size = size.trim().to_lowercase();
    let scaled = [('k', 1_000), ('m', 1_000_000)]
        .into_iter()
        .find_map(|(unit, scale)| Some((size.strip_suffix(unit)?, scale)));
    let (digits, scale) = scaled.unwrap_or((&size, 1));
    digits.parse::<usize>().ok()?.checked_mul(scale).filter(|tokens| *tokens > 0)
}
