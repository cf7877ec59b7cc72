//! What a read or a hand-off lost, and how to tell a person of it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;

use crate::secrets::MaskedSecret;
use crate::text::{counted, one_line};

/// One kind of thing that was dropped, cut, repaired or masked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
#[allow(missing_docs, reason = "`describe` words each of them")]
pub enum Loss {
    SessionUnreadable,
    MessageMissing,
    UnknownRecord,
    UnknownBlock,
    DamagedRecord,
    RepairedRecord,
    RelinkedRecord,
    RecoveredTurn,
    MissingHistory,
    OrphanResult,
    MissingResult,
    PrivateCommand,
    TurnRewound,
    TurnOutOfScope,
    MessageFiltered,
    ShortenedEarlier,
    MaskedEarlier,
    TurnDigested,
    OutputShortened,
    TextShortened,
    MediaDropped,
    ImageConverted,
    SecretMasked,
    ReasoningDropped,
    TargetPrunes,
    TargetDropsImage,
    TargetDropsImageAfterSummary,
    TargetDescribesImage,
    // The rest is bookkeeping.
    SealedReasoning,
    SealedSummary,
    UnsentMessage,
    UnknownBookkeeping,
    CallRepaired,
    ToolOptionDropped,
}

impl Loss {
    /// Whether this kind is told to the person. The other kinds are bookkeeping, and appear only in JSON.
    pub fn affects_conversation(self) -> bool {
        self < Self::SealedReasoning
    }

    /// Words `count` losses of this kind for a person.
    ///
    /// ```
    /// assert_eq!(session_core::Loss::SecretMasked.describe(2), "2 secrets masked");
    /// ```
    pub fn describe(self, count: usize) -> String {
        let (noun, fate) = match self {
            Self::UnknownRecord => ("record", "left out that segue does not understand"),
            Self::UnknownBlock => ("message part", "left out that segue does not understand"),
            Self::SessionUnreadable => ("session", "of this conversation could not be read"),
            Self::MessageMissing => ("message", "missing, as no session has the text any more"),
            Self::TurnRewound => ("rewound turn", "left out"),
            Self::MessageFiltered => ("message", "left out by a filter"),
            Self::ShortenedEarlier => {
                ("message", "still shortened, as no session has the whole text any more")
            }
            Self::MaskedEarlier => ("message", "still masked, as no session has the secret any more"),
            Self::DamagedRecord => ("damaged record", "skipped"),
            Self::RepairedRecord => ("damaged record", "repaired"),
            Self::RelinkedRecord => ("gap", "in the session's file bridged"),
            Self::RecoveredTurn => ("turn", "recovered that the agent had lost track of"),
            Self::MissingHistory => ("earlier part", "of the session not found"),
            Self::OrphanResult => ("tool result", "left out (the call is missing)"),
            Self::MissingResult => ("call", "without a result marked as interrupted"),
            Self::PrivateCommand => ("private command", "left out"),
            Self::TurnOutOfScope => ("earlier turn", "left out"),
            Self::TurnDigested => ("old turn", "replaced by a digest"),
            Self::OutputShortened => ("tool output", "shortened"),
            Self::TextShortened => ("oversized text", "shortened"),
            Self::MediaDropped => ("attachment", "replaced by a note"),
            Self::ImageConverted => ("image", "converted"),
            Self::SecretMasked => ("secret", "masked"),
            Self::ReasoningDropped => ("reasoning block", "left out"),
            Self::TargetPrunes => ("turn", "whose tool output the agent may trim"),
            Self::TargetDropsImage => ("image", "too small for the agent to send"),
            Self::TargetDropsImageAfterSummary => {
                ("image", "that the agent will not send, as the session has a summary")
            }
            Self::TargetDescribesImage => ("image", "that the agent may send only as a description"),
            Self::SealedReasoning => ("encrypted reasoning block", "left out"),
            Self::SealedSummary => ("encrypted summary block", "replaced by the full history"),
            Self::UnsentMessage => ("message", "left out (shown on screen, never sent to the model)"),
            Self::UnknownBookkeeping => ("record", "of an unknown type, with no text, ignored"),
            Self::CallRepaired => ("call", "changed to have an id, name and input that models accept"),
            Self::ToolOptionDropped => ("call", "carried without options that only the first agent has"),
        };
        format!("{} {fate}", counted(count, noun))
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
    /// For a kind that segue does not understand: the agent and version that wrote the session.
    writer: Option<String>,
    secrets: Vec<MaskedSecret>,
}

/// The kinds that show a change in an agent's format.
const UNKNOWN: [Loss; 3] = [Loss::UnknownRecord, Loss::UnknownBlock, Loss::UnknownBookkeeping];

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
        self.absorb(loss, Tally { count: 1, examples: vec![example.into()], ..Tally::default() });
    }

    /// Counts a record of a type that the reader does not know. `json` is the record.
    ///
    /// The record is a loss of conversation if it holds text, and bookkeeping if it does not.
    ///
    /// ```
    /// use session_core::{Loss, Report};
    /// let mut report = Report::default();
    /// report.note_unknown("ping", r#"{"type":"ping","id":"p1"}"#);
    /// report.note_unknown("memo", r#"{"type":"memo","text":"Hi"}"#);
    /// report.written_by("Demo 2.0");
    /// assert_eq!(report.count(Loss::UnknownBookkeeping), 1);
    /// assert_eq!(
    ///     report.summary().unwrap(),
    ///     "1 record left out that segue does not understand (memo, written by Demo 2.0)"
    /// );
    /// ```
    pub fn note_unknown(&mut self, kind: &str, json: &str) {
        let has_text = serde_json::from_str(json).map_or(true, |record| holds_text("", &record));
        let kind = if kind.is_empty() { "no type" } else { kind };
        self.note(if has_text { Loss::UnknownRecord } else { Loss::UnknownBookkeeping }, one_line(kind, 60));
    }

    /// Names the agent and version that wrote the unknown records and blocks counted so far.
    pub fn written_by(&mut self, agent_and_version: &str) {
        for (_, tally) in self.0.iter_mut().filter(|(loss, _)| UNKNOWN.contains(loss)) {
            tally.writer = Some(one_line(agent_and_version, 60));
        }
    }

    /// Counts and lists secrets that were masked.
    pub fn add_secrets(&mut self, secrets: &[MaskedSecret]) {
        if !secrets.is_empty() {
            let tally = Tally { count: secrets.len(), secrets: secrets.to_vec(), ..Tally::default() };
            self.absorb(Loss::SecretMasked, tally);
        }
    }

    /// The secrets that were masked, by kind and turn.
    pub fn secrets(&self) -> &[MaskedSecret] {
        self.0.get(&Loss::SecretMasked).map_or(&[], |tally| &tally.secrets)
    }

    /// Adds another report to this one.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(loss, tally)| self.absorb(loss, tally));
    }

    /// Keeps only the kinds that `wanted` accepts.
    pub fn retain(&mut self, wanted: impl Fn(Loss) -> bool) {
        self.0.retain(|loss, _| wanted(*loss));
    }

    fn absorb(&mut self, loss: Loss, more: Tally) {
        let tally = self.0.entry(loss).or_default();
        tally.count += more.count;
        tally.writer = tally.writer.take().or(more.writer);
        tally.secrets.extend(more.secrets);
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

    /// Words the losses of one kind. Those that segue does not understand come with their types and writer.
    pub fn describe(&self, loss: Loss) -> String {
        let phrase = loss.describe(self.count(loss));
        let Some(tally) = self.0.get(&loss).filter(|_| UNKNOWN.contains(&loss)) else { return phrase };
        let types = tally.examples.iter().map(|kind| one_line(kind, 60));
        let details: Vec<_> = types.chain(tally.writer.iter().map(|by| format!("written by {by}"))).collect();
        if details.is_empty() { phrase } else { format!("{phrase} ({})", details.join(", ")) }
    }

    /// What of the conversation was lost, on one line; `None` if nothing was.
    pub fn summary(&self) -> Option<String> {
        let losses = self.losses().filter(|(loss, _)| loss.affects_conversation());
        let describe = |(loss, _)| match loss {
            Loss::SecretMasked => self.describe(loss) + &self.first_secrets(),
            _ => self.describe(loss),
        };
        losses.map(describe).reduce(|line, next| line + "; " + &next)
    }

    /// The kind and turn of the first few secrets, in brackets. JSON has them all.
    fn first_secrets(&self) -> String {
        const MOST: usize = 3;
        let name = |secret: &MaskedSecret| match secret.turn {
            Some(turn) => format!("{} in turn {turn}", secret.kind),
            None => secret.kind.into(),
        };
        let mut names: Vec<_> = self.secrets().iter().map(name).collect();
        names.dedup();
        if names.len() > MOST {
            names.truncate(MOST);
            names.push("…".into());
        }
        if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) }
    }

    /// Each kind with its count, the gravest first.
    pub fn losses(&self) -> impl Iterator<Item = (Loss, usize)> {
        self.0.iter().map(|(loss, tally)| (*loss, tally.count))
    }
}

/// Whether `value`, found under `key`, has a string that a person or a model may have written.
///
/// Ids, times, paths and the names of states are single words under keys of their own.
fn holds_text(key: &str, value: &Value) -> bool {
    const TEXT_KEYS: [&str; 10] =
        ["text", "content", "message", "prompt", "body", "input", "output", "result", "summary", "data"];
    const PLACE_KEYS: [&str; 4] = ["cwd", "path", "directory", "gitBranch"];
    match value {
        Value::String(text) if text.is_empty() || PLACE_KEYS.contains(&key) => false,
        Value::String(text) => TEXT_KEYS.contains(&key) || text.contains([' ', '\n']) || !text.is_ascii(),
        Value::Array(items) => items.iter().any(|item| holds_text(key, item)),
        Value::Object(members) => members.iter().any(|(key, member)| holds_text(key, member)),
        _ => false,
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
            #[serde(skip_serializing_if = "<[_]>::is_empty")]
            secrets: &'a [MaskedSecret],
        }
        serializer.collect_seq(self.0.iter().map(|(&kind, tally)| Item {
            kind,
            count: tally.count,
            conversation: kind.affects_conversation(),
            description: self.describe(kind),
            examples: &tally.examples,
            secrets: &tally.secrets,
        }))
    }
}
