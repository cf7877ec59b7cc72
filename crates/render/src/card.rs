//! A tool call as a card: what it did on one line, then its diff, plan or output.

use camino::Utf8Path;
use segue::core::tools::diff::{Hunk, hunks_of};
use segue::core::{Call, Effect, Media, Part, PlanStep};

use crate::arguments;
use crate::clean;
use crate::wrappers::unwrapped;

/// What is shown of one call, or of one effect of a script. Its text has no escape codes.
#[derive(Default)]
pub(crate) struct Card<'a> {
    pub verb: String,
    /// A command, a path or a query; perhaps several lines.
    pub subject: String,
    /// A few words beside the subject, such as what the model said that a command is for.
    pub remark: String,
    /// Arguments that the subject does not give.
    pub input: String,
    pub output: String,
    pub media: Vec<&'a Media>,
    pub failed: bool,
    is_unanswered: bool,
    effect: Option<Effect>,
}

/// Arguments that fit on a line of this many bytes stand beside the subject.
const LONGEST_REMARK: usize = 100;

/// The cards of a call: one for each thing that it did, and one for a result that belongs to none of them.
pub(crate) fn cards<'a>(call: &'a Call, workspace: Option<&Utf8Path>) -> Vec<Card<'a>> {
    let mut cards: Vec<_> =
        call.effects.iter().map(|effect| Card::of(clean::effect(effect), workspace)).collect();
    let media: Vec<_> = call.parts().iter().filter_map(Part::as_media).collect();
    // A script or a patch needs no card of its own where those of its effects tell how it went.
    let is_told = |card: &Card<'_>| card.is_routine() || card.is_shell_with_output();
    let hides_failure = call.failed() && !cards.iter().any(|card| card.failed);
    if cards.len() > 1 && cards.iter().all(is_told) && media.is_empty() && !hides_failure {
        cards.iter_mut().for_each(|card| card.is_unanswered = call.outcome.is_none());
        return cards;
    }
    let mut own = match cards.len() {
        0 => Card { verb: clean::text(&call.name).replace('\n', " "), ..Card::default() },
        1 => cards.remove(0),
        _ => Card { verb: "Result".into(), ..Card::default() },
    };
    own.add_arguments(call);
    if own.output.is_empty() && (!own.is_shell_with_output() || hides_failure) {
        own.output = unwrapped(clean::text(&call.output())).trim_end().to_owned();
    }
    own.media = media;
    own.failed |= call.failed();
    own.is_unanswered = call.outcome.is_none();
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

    /// Adds the arguments that the call's effects do not show.
    fn add_arguments(&mut self, call: &Call) {
        let extras = call.extras.as_ref().map_or(&[][..], |extras| &extras.arguments);
        let is_opaque = matches!(call.effects.as_slice(), [] | [Effect::Mcp { .. }]);
        if !is_opaque && extras.is_empty() {
            return;
        }
        let is_wanted = |name: &str| is_opaque || extras.iter().any(|(extra, _)| extra == name);
        // Escape codes in JSON are harmless until they are decoded, as they are here.
        let lines: Vec<_> = arguments::lines(&clean::input(&call.input), is_wanted)
            .iter()
            .map(|line| clean::text(line))
            .collect();
        let line = lines.join(", ");
        if line.len() <= LONGEST_REMARK && !line.contains('\n') {
            self.remark = line.strip_prefix("description: ").unwrap_or(&line).into();
        } else {
            self.input = lines
                .into_iter()
                .chain([self.input.clone()])
                .collect::<Vec<_>>()
                .join("\n")
                .trim_end()
                .into();
        }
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

    /// Whether the call set the plan, and succeeded.
    pub fn is_plan(&self) -> bool {
        !self.failed && !self.plan().is_empty()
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

    /// A few words on what went wrong, if anything did.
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
