use std::fmt;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use session_core::agent::Row;
use session_core::text::{counted, one_line};
use session_core::{Entry, Report};

use crate::{LaunchOptions, RowJson, Session};

/// What a hand-off or a branch did, or in a dry run would do.
#[derive(Debug)]
pub struct HandOff {
    /// The session to resume.
    pub session: Session,
    /// What a list shows of it.
    pub row: Row,
    /// How it came to be.
    pub action: Action,
    /// What was written. For a copy that was up to date, what it holds.
    pub carried: Carried,
    /// How many turns the session has, and which are new to its agent.
    pub turns: Turns,
    /// What was lost on the way.
    pub report: Report,
    /// What went wrong without harming the session.
    pub warnings: Vec<String>,
    /// The source, if a digest stands for some of its turns and no archive has it.
    pub worth_keeping: Option<session_core::SessionRef>,
    /// Whether nothing was written, as asked.
    pub dry_run: bool,
}

impl HandOff {
    /// A session that was left as it is.
    pub(crate) fn as_stored(session: Session, row: Row, dry_run: bool) -> Self {
        Self {
            session,
            row,
            action: Action::Reused,
            carried: Carried::default(),
            turns: Turns::default(),
            report: Report::default(),
            warnings: Vec::new(),
            worth_keeping: None,
            dry_run,
        }
    }

    /// What was done, in a sentence or two for a person. Losses are in the [`report`](Self::report).
    pub fn summary(&self) -> String {
        let (title, agent) = (one_line(&self.row.title, Row::TITLE_CHARS), self.session.installation.name());
        let Self { carried, turns, .. } = self;
        match self.action {
            Action::Created => format!("\"{title}\" is now in {agent}: {carried}."),
            Action::Reused => format!("\"{title}\" is already in {agent}, and up to date."),
            Action::Forked if turns.total == 0 => {
                format!("\"{title}\" is a branch in {agent}, with {carried}.")
            }
            Action::Appended if turns.total == 0 => format!("Added {carried} to \"{title}\" in {agent}."),
            Action::Appended | Action::Forked => format!("Back in {agent}: {turns}."),
            Action::Superseded(Reason::Damaged) => {
                format!("Repaired in {agent} as \"{title}\": {turns}. The damaged session stays as it is.")
            }
            Action::Superseded(reason) => {
                format!("Back in {agent}: {turns}. This is a new session, \"{title}\", as {reason}.")
            }
        }
    }
}

/// The turns of a conversation, as one agent gets them.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize)]
pub struct Turns {
    /// How many its session has.
    pub total: usize,
    /// How many of those it had in no session before.
    pub new: usize,
    /// The names of the agents in which the new ones were typed.
    pub new_from: Vec<String>,
}

impl fmt::Display for Turns {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.total, "turn"))?;
        let agents = match &self.new_from[..] {
            [] => return Ok(()),
            [only] => only.clone(),
            [others @ .., last] => format!("{} and {last}", others.join(", ")),
        };
        write!(f, ", {} of them new from {agents}", self.new)
    }
}

/// How the session to resume came to be.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(tag = "action", content = "reason", rename_all = "snake_case")]
pub enum Action {
    /// It is the conversation's first session in that agent.
    Created,
    /// It already had everything.
    Reused,
    /// It got the newest entries.
    Appended,
    /// It is a fork of the agent's own records, with what happened elsewhere added.
    Forked,
    /// It takes the place of an earlier session.
    Superseded(Reason),
}

/// Why an earlier session could not be brought up to date.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "each displays as its explanation")]
pub enum Reason {
    OtherOptions,
    ScopeMoved,
    BothGrew,
    Rewound,
    Compacted,
    ReplyGrew,
    Open,
    NoSafeAppend,
    NoRoom,
    Unreadable,
    Damaged,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::OtherOptions => "the earlier session was made for another folder or with other options",
            Self::ScopeMoved => "the earlier session has other turns than the scope takes now",
            Self::BothGrew => "the missing turns belong between those of the earlier session",
            Self::Rewound => "the earlier session has turns that were rewound since",
            Self::Compacted => "the conversation was compacted since",
            Self::ReplyGrew => "the earlier session has only the start of a reply",
            Self::Open => "the earlier session is still open",
            Self::NoSafeAppend => "nothing can safely be added to the earlier session",
            Self::NoRoom => "the new turns do not fit in the earlier session",
            Self::Unreadable => "the earlier session is empty, unreadable or archived",
            Self::Damaged => "the earlier session is damaged",
        })
    }
}

/// How much of the conversation there is in some entries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Carried {
    /// Prompts.
    pub turns: usize,
    /// Model steps.
    pub replies: usize,
    /// Tool calls.
    pub calls: usize,
    /// Images and documents.
    pub images: usize,
}

impl Carried {
    pub(crate) fn of(entries: &[Entry]) -> Self {
        let count = |entry: &Entry| {
            let parts = entry.parts().iter().chain(entry.calls().iter().flat_map(|call| call.parts()));
            let images = parts.filter(|part| part.as_media().is_some()).count();
            Self {
                turns: entry.is_prompt().into(),
                replies: entry.reply().is_some().into(),
                calls: entry.calls().len(),
                images,
            }
        };
        entries.par_iter().with_min_len(1024).filter(|entry| !entry.is_aside()).map(count).sum()
    }
}

impl std::iter::Sum for Carried {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::default(), |sum, part| Self {
            turns: sum.turns + part.turns,
            replies: sum.replies + part.replies,
            calls: sum.calls + part.calls,
            images: sum.images + part.images,
        })
    }
}

impl fmt::Display for Carried {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&counted(self.turns, "turn"))?;
        let others = [(self.calls, "tool call"), (self.images, "image")];
        others
            .into_iter()
            .filter(|(count, _)| *count > 0)
            .try_for_each(|(count, noun)| write!(f, ", {}", counted(count, noun)))
    }
}

/// The target's row, plus `resume` and `report`.
impl Serialize for HandOff {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Json<'a> {
            #[serde(flatten)]
            row: RowJson<'a>,
            resume: Option<Vec<String>>,
            dry_run: bool,
            report: ReportJson<'a>,
        }
        #[derive(Serialize)]
        struct ReportJson<'a> {
            #[serde(flatten)]
            action: Action,
            carried: Carried,
            turns: &'a Turns,
            losses: &'a Report,
            warnings: &'a [String],
        }
        let resume = self.session.launch(None, &LaunchOptions::default()).ok().map(|launch| launch.0.argv);
        let report = ReportJson {
            action: self.action,
            carried: self.carried,
            turns: &self.turns,
            losses: &self.report,
            warnings: &self.warnings,
        };
        Json { row: (&self.row).into(), resume, dry_run: self.dry_run, report }.serialize(serializer)
    }
}
