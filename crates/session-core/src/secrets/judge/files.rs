//! What kind of file a text comes from. A word under `password` is a secret in a config file, and a fixture in a test.

use super::Place;
use super::spelling::words;
use crate::secrets::bytes::Words;
use crate::{Call, Effect};

const SOURCE_ENDINGS: Words = Words(
    "rs go py pyi js jsx mjs cjs ts tsx mts java kt scala swift c h cc cpp hpp cs rb php ex exs dart lua zig vue svelte",
);
const CONFIG_ENDINGS: Words = Words("env yml yaml toml ini cfg cnf conf properties tfvars");
const TEST_WORDS: Words = Words("test tests spec specs testdata fixture fixtures mock mocks conftest");
/// A source file with one of these in its name is a config file as well, such as `settings.py`.
const CONFIG_WORDS: Words = Words("config configuration settings secrets credentials env");
/// Programs that print the files that they are given.
const VIEWERS: Words = Words("cat bat sed head tail nl less grep rg");

#[derive(Clone, Copy, PartialEq)]
pub(in crate::secrets) enum FileKind {
    Unknown,
    Config,
    Source,
    Test,
}

impl FileKind {
    pub(in crate::secrets) fn of_path(path: &[u8]) -> Self {
        let name = path.rsplit(|b| b"/\\".contains(b)).next().unwrap_or_default();
        let Some(dot) = memchr::memrchr(b'.', name) else { return Self::Unknown };
        let ending = &name[dot + 1..];
        // Only the nearest folders count: a whole project may lie in one named `tests`.
        let mut nearest = path.rsplit(|b| b"/\\".contains(b)).take(3);
        if CONFIG_ENDINGS.has(ending) || name.starts_with(b".env") {
            Self::Config
        } else if !SOURCE_ENDINGS.has(ending) {
            Self::Unknown
        } else if nearest.any(|part| words(part).any(|word| TEST_WORDS.has(word))) {
            Self::Test
        } else if words(name).any(|word| CONFIG_WORDS.has(word)) {
            Self::Unknown
        } else {
            Self::Source
        }
    }

    /// The kind of the files that a call reads or writes, if they are all of one kind.
    pub(in crate::secrets) fn of_call(call: &Call) -> Self {
        Self::common_to(call.effects.iter().map(|effect| match effect {
            Effect::Read { path, .. } | Effect::Write { path, .. } | Effect::Edit { path, .. } => {
                Self::of_path(path.as_bytes())
            }
            Effect::Shell { command, .. } => {
                Self::common_to(command.split(['\n', ';', '&']).filter_map(Self::of_command))
            }
            _ => Self::Unknown,
        }))
    }

    /// `None` for a command that prints nothing.
    fn of_command(command: &str) -> Option<Self> {
        let mut words =
            command.split_ascii_whitespace().map(|word| word.trim_matches(['"', '\'']).as_bytes());
        let program = words.next().filter(|program| *program != b"cd")?;
        let files = words.filter(|word| word.contains(&b'.') || word.contains(&b'/'));
        Some(if VIEWERS.has(program) { Self::common_to(files.map(Self::of_path)) } else { Self::Unknown })
    }

    fn common_to(kinds: impl Iterator<Item = Self>) -> Self {
        let common = kinds.reduce(|a, b| match (a, b) {
            (Self::Source, Self::Test) | (Self::Test, Self::Source) => Self::Source,
            _ if a == b => a,
            _ => Self::Unknown,
        });
        common.unwrap_or(Self::Unknown)
    }

    pub(in crate::secrets) fn is_program(self) -> bool {
        matches!(self, Self::Source | Self::Test)
    }

    /// What a place that looks like `place` is, in a file of this kind.
    pub(in crate::secrets) fn correct(self, place: Place) -> Place {
        if self.is_program() { Place::Code } else { place }
    }
}
