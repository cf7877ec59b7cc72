use std::collections::BTreeMap;

use serde::{Serialize, Serializer};

/// One kind of thing that was dropped, cut, repaired or masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`describe` words each of them")]
pub enum Loss {
    DamagedRecord,
    RepairedRecord,
    RelinkedRecord,
    MissingHistory,
    OrphanResult,
    MissingResult,
    PrivateCommand,
    TurnOutOfScope,
    TurnDigested,
    OutputShortened,
    TextShortened,
    MediaDropped,
    ImageConverted,
    SecretMasked,
    ReasoningDropped,
    TargetPrunes,
    TargetDropsImage,
    TargetDescribesImage,
    // The rest is bookkeeping.
    SealedReasoning,
    SealedSummary,
    UnsentMessage,
    UnknownRecord,
    CallRepaired,
    ToolOptionDropped,
}

impl Loss {
    /// Whether a person should hear of it. The rest appears only in JSON.
    pub fn affects_conversation(self) -> bool {
        self < Self::SealedReasoning
    }

    /// A phrase for people.
    ///
    /// ```
    /// assert_eq!(session_core::Loss::SecretMasked.describe(2), "2 secrets masked");
    /// ```
    pub fn describe(self, count: usize) -> String {
        let (noun, fate) = match self {
            Self::DamagedRecord => ("damaged record", "skipped"),
            Self::RepairedRecord => ("damaged record", "repaired"),
            Self::RelinkedRecord => ("record", "rejoined after a missing parent"),
            Self::MissingHistory => ("file", "of earlier history missing"),
            Self::OrphanResult => ("tool result", "with no call dropped"),
            Self::MissingResult => ("unanswered call", "closed"),
            Self::PrivateCommand => ("private command", "left out"),
            Self::TurnOutOfScope => ("earlier turn", "left out"),
            Self::TurnDigested => ("old turn", "replaced by a digest"),
            Self::OutputShortened => ("tool output", "shortened"),
            Self::TextShortened => ("oversized text", "shortened"),
            Self::MediaDropped => ("attachment", "replaced by a note"),
            Self::ImageConverted => ("image", "converted"),
            Self::SecretMasked => ("secret", "masked"),
            Self::ReasoningDropped => ("reasoning block", "left out"),
            Self::TargetPrunes => ("turn", "large enough for the agent to trim its output"),
            Self::TargetDropsImage => ("image", "too small for the agent to send"),
            Self::TargetDescribesImage => ("image", "that the agent may send only as a description"),
            Self::SealedReasoning => ("sealed reasoning block", "dropped"),
            Self::SealedSummary => ("encrypted compaction", "replaced by the full history"),
            Self::UnsentMessage => ("message", "that no model gets dropped"),
            Self::UnknownRecord => ("record", "of an unknown type ignored"),
            Self::CallRepaired => ("call", "given a legal id, name or input"),
            Self::ToolOptionDropped => ("call", "stripped of options such as a timeout"),
        };
        format!("{} {fate}", crate::text::counted(count, noun))
    }
}

/// Everything that a read or a hand-off lost, by kind.
///
/// ```
/// use session_core::{Loss, Report};
/// let mut report = Report::default();
/// report.note(Loss::DamagedRecord, "a.jsonl:7");
/// assert_eq!(report.count(Loss::DamagedRecord), 1);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Report(BTreeMap<Loss, Tally>);

#[derive(Debug, Clone, Default, PartialEq, Eq)]
struct Tally {
    count: usize,
    examples: Vec<String>,
}

const MOST_EXAMPLES: usize = 8;

impl Report {
    /// Counts `count` more of this kind.
    pub fn add(&mut self, loss: Loss, count: usize) {
        if count > 0 {
            self.0.entry(loss).or_default().count += count;
        }
    }

    /// Counts one more, with a place or a name that tells which.
    pub fn note(&mut self, loss: Loss, example: impl Into<String>) {
        self.absorb(loss, Tally { count: 1, examples: vec![example.into()] });
    }

    /// Adds another report to this one.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(loss, tally)| self.absorb(loss, tally));
    }

    fn absorb(&mut self, loss: Loss, more: Tally) {
        let tally = self.0.entry(loss).or_default();
        tally.count += more.count;
        for example in more.examples {
            if tally.examples.len() < MOST_EXAMPLES && !tally.examples.contains(&example) {
                tally.examples.push(example);
            }
        }
    }

    /// How many of this kind.
    pub fn count(&self, loss: Loss) -> usize {
        self.0.get(&loss).map_or(0, |tally| tally.count)
    }

    /// The first few places or names noted for this kind.
    pub fn examples(&self, loss: Loss) -> &[String] {
        self.0.get(&loss).map_or(&[], |tally| &tally.examples)
    }

    /// What of the conversation was lost, on one line; `None` if nothing was.
    pub fn summary(&self) -> Option<String> {
        let losses = self.losses().filter(|(loss, _)| loss.affects_conversation());
        losses.map(|(loss, count)| loss.describe(count)).reduce(|line, next| line + "; " + &next)
    }

    /// Each kind with its count, the gravest first.
    pub fn losses(&self) -> impl Iterator<Item = (Loss, usize)> {
        self.0.iter().map(|(loss, tally)| (*loss, tally.count))
    }
}

impl FromIterator<Report> for Report {
    fn from_iter<I: IntoIterator<Item = Report>>(reports: I) -> Self {
        let mut all = Self::default();
        reports.into_iter().for_each(|report| all.merge(report));
        all
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Item<'a> {
            kind: Loss,
            count: usize,
            conversation: bool,
            description: String,
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            examples: &'a [String],
        }
        serializer.collect_seq(self.0.iter().map(|(&kind, tally)| Item {
            kind,
            count: tally.count,
            conversation: kind.affects_conversation(),
            description: kind.describe(tally.count),
            examples: &tally.examples,
        }))
    }
}
