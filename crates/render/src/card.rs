//! A tool call as a card: what it did on one line, then its diff, plan or output.

use camino::Utf8Path;
use segue::core::tools::diff::{Hunk, hunks_of};
use segue::core::{Call, Effect, Input, Media, Part, PlanStep};

use crate::clean::Cleaner;

/// All its text is clean.
#[derive(Default)]
pub(crate) struct Card<'a> {
    pub verb: String,
    /// A command, a path or a query; perhaps several lines.
    pub subject: String,
    /// Arguments that the subject does not give.
    pub input: String,
    pub output: String,
    pub media: Vec<&'a Media>,
    pub failed: bool,
    /// Whether the card only repeats others: a script or patch whose effects have their own.
    pub is_wrapper: bool,
    is_unanswered: bool,
    effect: Option<Effect>,
}

pub(crate) fn cards<'a>(call: &'a Call, workspace: Option<&Utf8Path>, cleaner: Cleaner) -> Vec<Card<'a>> {
    let mut cards: Vec<_> =
        call.effects.iter().map(|effect| Card::of(cleaner.effect(effect), workspace)).collect();
    let is_mcp = matches!(call.effects.as_slice(), [Effect::Mcp { .. }]);
    let is_its_effect = call.only_effect().is_some() || is_mcp;
    let mut own = cards.pop_if(|_| is_its_effect).unwrap_or_else(|| Card {
        verb: cleaner.text(&call.name).replace('\n', " "),
        is_wrapper: !call.effects.is_empty(),
        ..Card::default()
    });
    let has_extras = call.extras.iter().any(|extras| !extras.arguments.is_empty());
    if own.input.is_empty() && (!is_its_effect || is_mcp || has_extras) {
        own.input = match cleaner.input(&call.input) {
            Input::Json(json) if json.get() == "{}" => String::new(),
            input => input.as_str().trim_end().to_owned(),
        };
    }
    if own.output.is_empty() {
        own.output = cleaner.text(&call.output()).trim_end().to_owned();
    }
    own.media = call.parts().iter().filter_map(Part::as_media).collect();
    own.failed |= call.failed();
    own.is_unanswered = call.outcome.is_none();
    // A wrapper that alone holds a result is not a mere repeat.
    let has_no_result = |card: &Card<'_>| !card.is_routine() && !card.is_shell_with_output();
    own.is_wrapper &= own.media.is_empty()
        && !cards.iter().any(has_no_result)
        && (!own.failed || cards.iter().any(|card| card.failed));
    cards.push(own);
    cards
}

impl Card<'_> {
    fn of(effect: Effect, workspace: Option<&Utf8Path>) -> Self {
        let file = |path: &str| {
            let inside = workspace.and_then(|workspace| Utf8Path::new(path).strip_prefix(workspace).ok());
            inside.map(Utf8Path::as_str).filter(|inside| !inside.is_empty()).unwrap_or(path).to_owned()
        };
        let within = |folder: &Option<String>| {
            let other = folder.as_deref().filter(|folder| Some(Utf8Path::new(folder)) != workspace);
            other.map(|folder| format!("  (in {})", file(folder))).unwrap_or_default()
        };
        let mut card = Self::default();
        let (verb, subject) = match &effect {
            Effect::Shell { command, cwd, exit_code, output } => {
                card.output = output.as_deref().unwrap_or_default().trim_end().to_owned();
                card.failed = exit_code.is_some_and(|code| code != 0);
                ("$", command.trim().to_owned() + &within(cwd))
            }
            Effect::Read { path, offset, .. } => {
                ("Read", file(path) + &offset.map(|line| format!(" from line {line}")).unwrap_or_default())
            }
            Effect::Write { path, .. } => ("Write", file(path)),
            Effect::Edit { path, .. } => ("Edit", file(path)),
            Effect::Move { from, to } => ("Move", format!("{} → {}", file(from), file(to))),
            Effect::Delete { path } => ("Delete", file(path)),
            Effect::Search { pattern, path, glob } => {
                let glob = glob.as_ref().map(|glob| format!("  {glob}")).unwrap_or_default();
                ("Search", format!("{pattern}{glob}{}", within(path)))
            }
            Effect::Glob { pattern, path } => ("Find", format!("{pattern}{}", within(path))),
            Effect::WebSearch { query } => ("Web search", query.clone()),
            Effect::WebFetch { url } => ("Fetch", url.clone()),
            Effect::Plan { .. } => ("Plan", String::new()),
            Effect::Delegate { prompt, description, role } => {
                card.input = prompt.trim().to_owned();
                ("Delegate", description.clone().or(role.clone()).unwrap_or_default())
            }
            Effect::Mcp { server, tool } => ("MCP", format!("{server} · {tool}")),
        };
        Self { verb: verb.into(), subject, effect: Some(effect), ..card }
    }

    pub fn hunks(&self) -> Vec<Hunk<'_>> {
        self.effect.as_ref().map(hunks_of).unwrap_or_default()
    }

    /// Whether its hunks' line numbers are the file's. Those made from a call's own text are not.
    pub fn is_numbered(&self) -> bool {
        !matches!(self.effect, Some(Effect::Edit { diff: None, .. }))
    }

    pub fn plan(&self) -> &[PlanStep] {
        if let Some(Effect::Plan { steps }) = &self.effect { steps } else { &[] }
    }

    /// Whether its output only confirms what the card shows.
    pub fn is_routine(&self) -> bool {
        let is_change = |effect: &Effect| effect.changes_files() || matches!(effect, Effect::Plan { .. });
        !self.failed && self.effect.as_ref().is_some_and(is_change)
    }

    /// Whether its output is a file that is there to be read.
    pub fn is_read(&self) -> bool {
        !self.failed && matches!(self.effect, Some(Effect::Read { .. }))
    }

    fn is_shell_with_output(&self) -> bool {
        matches!(self.effect, Some(Effect::Shell { output: Some(_), .. }))
    }

    /// How it ended, unless that was well.
    pub fn trouble(&self) -> Option<String> {
        match self.effect {
            Some(Effect::Shell { exit_code: Some(code), .. }) if code != 0 => Some(format!("exit {code}")),
            _ if self.failed => Some("failed".into()),
            _ => self.is_unanswered.then(|| "no result".into()),
        }
    }
}

/// How many lines the hunks add and remove.
pub(crate) fn tally(hunks: &[Hunk<'_>]) -> [usize; 2] {
    ['+', '-'].map(|sign| hunks.iter().map(|hunk| hunk.count(sign)).sum())
}
