//! Looking for what a record claims in what segue read.

use std::collections::{BTreeMap, HashMap, HashSet};

use segue::core::{Body, Entry, Loss, Part, Report};

use super::record::{Claim, Fact};

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Carried,
    Bookkeeping,
    Rewound,
    /// Left out, and counted in segue's report: a torn line, a result with no call, reasoning with no reply.
    Reported,
    Unexplained,
}

/// What segue read of one session.
#[derive(Default)]
pub struct Ledger<'a> {
    /// How often each line is in a prompt that no record has claimed yet.
    typed: HashMap<&'a str, usize>,
    said: HashSet<&'a str>,
    /// The text of every note and prompt.
    context: String,
    /// Whether each call has a result.
    calls: HashMap<&'a str, bool>,
    media: HashSet<&'a str>,
    /// How many of each kind of loss segue has reported that no record has claimed yet.
    losses: BTreeMap<Loss, usize>,
}

fn lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty())
}

impl<'a> Ledger<'a> {
    pub fn of(entries: &'a [Entry], report: &Report) -> Self {
        let mut ledger = Self { losses: report.losses().collect(), ..Self::default() };
        for entry in entries {
            ledger.media.extend(entry.parts().iter().filter_map(Part::as_media).map(|media| &*media.data));
            for text in entry.parts().iter().filter_map(Part::as_text) {
                ledger.context.extend([text, "\n"]);
                for line in lines(text).filter(|_| entry.is_prompt()) {
                    *ledger.typed.entry(line).or_default() += 1;
                }
            }
            if let Body::Reply(reply) = &entry.body {
                ledger.said.extend(lines(&reply.text).chain(lines(&reply.reasoning)));
                for call in &reply.calls {
                    *ledger.calls.entry(&call.id).or_default() |= call.outcome.is_some();
                }
            }
        }
        ledger
    }

    pub fn judge(mut self, mut facts: Vec<Fact>) -> Vec<(Fact, Verdict)> {
        // A prompt that was rewound and typed again must not claim the one that stands.
        facts.sort_by_key(|fact| fact.is_rewound);
        let judged = |fact: Fact| {
            let verdict = match &fact.claim {
                Claim::Bookkeeping => Verdict::Bookkeeping,
                claim if self.holds(claim) => Verdict::Carried,
                _ if fact.is_rewound => Verdict::Rewound,
                claim if self.reports(claim) => Verdict::Reported,
                _ => Verdict::Unexplained,
            };
            (fact, verdict)
        };
        facts.into_iter().map(judged).collect()
    }

    fn reports(&mut self, claim: &Claim) -> bool {
        let loss = match claim {
            Claim::Torn => Loss::DamagedRecord,
            Claim::Result(id) if !self.calls.contains_key(id.as_str()) => Loss::OrphanResult,
            // One step may have several blocks of reasoning, so the count is not used up.
            Claim::Thought(_) => return self.losses.contains_key(&Loss::UnsentMessage),
            _ => return false,
        };
        self.losses.get_mut(&loss).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
    }

    fn holds(&mut self, claim: &Claim) -> bool {
        match claim {
            Claim::Typed(text) => lines(text).all(|line| {
                self.typed.get_mut(line).filter(|left| **left > 0).map(|left| *left -= 1).is_some()
            }),
            Claim::Echo(text) => lines(text).all(|line| self.typed.contains_key(line)),
            Claim::Said(text) | Claim::Thought(text) => lines(text).all(|line| self.said.contains(line)),
            Claim::Context(text) => {
                lines(text).max_by_key(|line| line.len()).is_none_or(|line| self.context.contains(line))
            }
            Claim::Call(id) => self.calls.contains_key(id.as_str()),
            Claim::Result(id) => self.calls.get(id.as_str()) == Some(&true),
            Claim::Media(data) => self.media.contains(data.rsplit(',').next().unwrap_or_default()),
            Claim::Bookkeeping | Claim::Torn | Claim::Unknown => false,
        }
    }
}
