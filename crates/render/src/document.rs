use std::io;

use segue::core::secrets::Masked;
use segue::core::text::{counted, one_line};
use segue::core::write::{Lines, write_in_chunks};
use segue::core::{AgentId, Transcript, Turn};
use segue::{Error, Segue};

use crate::TurnRange;

/// A transcript to be shown, and which of it.
#[derive(Debug, Clone, Copy)]
pub struct Document<'a> {
    pub(crate) segue: &'a Segue,
    pub(crate) transcript: &'a Masked<Transcript>,
    range: TurnRange,
}

impl<'a> Document<'a> {
    /// All of `transcript`. `segue` names its agents.
    pub fn new(segue: &'a Segue, transcript: &'a Masked<Transcript>) -> Self {
        Self { segue, transcript, range: TurnRange::ALL }
    }

    /// Only these turns. A range may end past the last turn, but not start there.
    pub fn only(self, range: TurnRange) -> Result<Self, Error> {
        range.check(self.transcript)?;
        Ok(Self { range, ..self })
    }

    pub(crate) fn turns(&self) -> impl Iterator<Item = Turn<'a>> {
        self.transcript.turns().filter(|turn| self.range.contains(turn.number))
    }

    /// Writes what `draw` makes of each turn, in order. Turns are drawn on every core.
    pub(crate) fn write_turns(
        &self,
        out: &mut dyn io::Write,
        draw: impl Fn(Turn<'a>, &mut Lines) -> io::Result<()> + Sync,
    ) -> io::Result<()> {
        let turns: Vec<_> = self.turns().collect();
        write_in_chunks(out, turns.len(), 4, |index, out| draw(turns[index], out))
    }

    pub(crate) fn turn_count(&self) -> usize {
        self.transcript.turns().count()
    }

    pub(crate) fn name_of(&self, agent: AgentId) -> String {
        self.segue.name_of(agent)
    }

    pub(crate) fn workspace(&self) -> Option<String> {
        self.transcript.meta.workspace.as_ref().map(|path| one_line(path.as_str(), 200))
    }

    /// The facts that are shown under the title.
    pub(crate) fn facts(&self) -> Vec<String> {
        let Transcript { session, meta, .. } = &**self.transcript;
        let facts = [
            Some(session.to_string()),
            self.workspace(),
            meta.git_branch.as_ref().map(|branch| one_line(branch, 80)),
            Some(counted(self.turn_count(), "turn")),
        ];
        facts.into_iter().flatten().filter(|fact| !fact.is_empty()).collect()
    }
}

/// When a turn began, in UTC, as an export may be read in any time zone.
pub(crate) fn utc_time(turn: &Turn<'_>) -> Option<String> {
    Some(turn.prompt()?.time?.strftime("%Y-%m-%d %H:%M UTC").to_string())
}
