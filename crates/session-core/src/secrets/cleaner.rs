//! Learning which values of a conversation are secrets, and masking them wherever they stand.

use std::cell::LazyCell;
use std::collections::BTreeSet;
use std::fmt;
use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::find::{Finding, find, telling_parts};
use super::judge::FileKind;
use super::known::{Known, Occurrence};
use super::texts::{self, Text};
use super::{MASK_OPEN, Masked, MaskedSecret, Rules};
use crate::{Effect, Entry, EntryId, Transcript};

/// The fewest entries that are worth handing to another core.
const CHUNK: usize = 16;

/// Masks the secrets of one conversation.
///
/// It first learns which values are secrets, and then replaces each of them wherever it recurs. A mask is named
/// after the entry in which its value was first found, and owes nothing to the value. So it is the same in every
/// hand-off, on any machine, and there is nothing to test a guess against.
///
/// ```
/// use session_core::read::{At, History};
/// use session_core::secrets::Cleaner;
/// use session_core::{Meta, Part, Reply};
///
/// let mut history = History::new("demo:1".parse()?);
/// history.prompt(At::key("a"), vec![Part::text("DB_PASSWORD=hunter2")]);
/// history.reply(At::key("b"), Reply::saying("I will log in with hunter2."));
/// let conversation = history.finish(Meta::default(), "demo.jsonl".as_ref())?;
///
/// // To write only the reply, learn from all that came before it.
/// let mut cleaner = Cleaner::default();
/// cleaner.learn(&conversation.entries);
/// let reply = cleaner.mask_entries(conversation.entries[1..].to_vec());
/// assert_eq!(reply[0].text(), format!("I will log in with {}.", reply.secrets()[0].mask));
/// # Ok::<(), session_core::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Cleaner {
    allows_secrets: bool,
    /// Shared, as a clone of a pattern starts with cold caches.
    rules: Option<Arc<Rules>>,
    pub(super) known: Known,
    /// Each secret, under the number that `known` has for it.
    pub(super) secrets: Vec<MaskedSecret>,
    pub(super) masks: HashSet<String>,
    /// The number of the turn that each prompt starts.
    turns: HashMap<EntryId, usize>,
    /// The identities of the entries given to `learn`, which need not be searched again when they are masked.
    searched: HashSet<u64>,
}

impl Cleaner {
    /// A cleaner that also follows a person's own rules. [`Cleaner::default`] has none.
    pub fn new(rules: impl Into<Arc<Rules>>) -> Self {
        Self { rules: Some(rules.into()), ..Self::default() }
    }

    /// A cleaner that changes nothing, for when the person allows secrets.
    pub fn allowing_secrets() -> Self {
        Self { allows_secrets: true, ..Self::default() }
    }

    /// Whether it was made by [`Cleaner::allowing_secrets`].
    pub fn allows_secrets(&self) -> bool {
        self.allows_secrets
    }

    /// Learns the secrets of entries that may never be written, such as those before an append.
    ///
    /// Give it the whole conversation, unmasked and in order, before masking any part of it.
    pub fn learn(&mut self, entries: &[Entry]) {
        self.search(entries, true);
    }

    /// Masks a transcript, and lists its secrets in its report.
    pub fn mask(mut self, mut transcript: Transcript) -> Masked<Transcript> {
        let secrets = self.mask_in_place(&mut transcript);
        self.vouch_for(transcript, secrets)
    }

    /// Masks entries: their own secrets, and those learned before.
    pub fn mask_entries(&mut self, mut entries: Vec<Entry>) -> Masked<Vec<Entry>> {
        self.search(&entries, false);
        let used = self.replace_in_entries(&mut entries);
        self.vouch_for(entries, self.list(used))
    }

    /// Masks a text that is no part of an entry, such as a title, even if it was cut in the middle of a secret.
    pub fn mask_text(&mut self, text: &str) -> Masked<String> {
        let (mut text, mut used) = (text.to_owned(), BTreeSet::new());
        self.mask_loose_text(&mut text, &mut used);
        self.vouch_for(text, self.list(used))
    }

    pub(crate) fn mask_in_place(&mut self, transcript: &mut Transcript) -> Vec<MaskedSecret> {
        self.search(&transcript.entries, false);
        let mut used = BTreeSet::new();
        for text in transcript.meta.title.iter_mut().chain(&mut transcript.meta.git_branch) {
            self.mask_loose_text(text, &mut used);
        }
        used.extend(self.replace_in_entries(&mut transcript.entries));
        let secrets = self.list(used);
        transcript.report.add_secrets(&secrets);
        secrets
    }

    fn vouch_for<T>(&self, content: T, secrets: Vec<MaskedSecret>) -> Masked<T> {
        Masked { content, secrets, allows_secrets: self.allows_secrets }
    }

    fn list(&self, used: BTreeSet<usize>) -> Vec<MaskedSecret> {
        used.into_iter().map(|secret| self.secrets[secret].clone()).collect()
    }

    fn search(&mut self, entries: &[Entry], remember: bool) {
        if self.allows_secrets {
            return;
        }
        let search = |entry: &Entry| {
            let (identity, mut findings) =
                ((remember || !self.searched.is_empty()).then(|| texts::identity(entry)), Vec::new());
            if !identity.is_some_and(|identity| self.searched.contains(&identity)) {
                texts::read(entry, |text, call| {
                    let file = LazyCell::new(|| call.map_or(FileKind::Unknown, FileKind::of_call));
                    self.find(text, &|| *file, &mut findings);
                });
            }
            (identity, findings)
        };
        let results: Vec<_> = entries.par_iter().with_min_len(CHUNK).map(search).collect();
        let path_parts = LazyCell::new(|| path_parts(entries));
        let mut turn = self.turns.len().max(1);
        for (entry, (identity, findings)) in entries.iter().zip(results) {
            if entry.is_prompt() {
                let next = self.turns.len() + 1;
                turn = *self.turns.entry(entry.id).or_insert(next);
            }
            self.searched.extend(identity.filter(|_| remember));
            if !findings.is_empty() {
                // An entry that was masked before has used the first of its numbers.
                for (number, finding) in (count_masks(entry)..).zip(findings) {
                    // A project's name is a common word in its own conversation, and often its default password.
                    if !(finding.is_word && path_parts.contains(finding.pieces[0].as_str())) {
                        self.add(finding, Some(turn), entry.id.derive(number));
                    }
                }
            }
        }
    }

    fn find(&self, text: Text<'_>, file: &dyn Fn() -> FileKind, findings: &mut Vec<Finding>) {
        find(text, file, findings);
        if let Some(rules) = &self.rules {
            rules.find(text, findings);
        }
    }

    /// Gives a secret its mask, unless it has one. `place` tells where it was found.
    fn add(&mut self, finding: Finding, turn: Option<usize>, mut place: EntryId) {
        let is_allowed = || self.rules.as_ref().is_some_and(|rules| rules.allows(&finding));
        if finding.pieces.iter().all(|piece| self.known.contains(piece)) || is_allowed() {
            return;
        }
        let mut mask = mask_for(finding.kind, place);
        while !self.masks.insert(mask.clone()) {
            place = place.derive(0);
            mask = mask_for(finding.kind, place);
        }
        for piece in &finding.pieces {
            self.known.add(piece, self.secrets.len());
        }
        if let [value] = &finding.pieces[..] {
            for part in telling_parts(value) {
                self.known.add(&part, self.secrets.len());
            }
        }
        self.secrets.push(MaskedSecret { kind: finding.kind, turn, mask });
    }

    fn mask_loose_text(&mut self, text: &mut String, used: &mut BTreeSet<usize>) {
        if self.allows_secrets {
            return;
        }
        if let Some(head) = self.known.cut_short(text) {
            *text = self.with_masks(text, vec![head], used);
        }
        let mut findings = Vec::new();
        self.find(Text::Plain(text), &|| FileKind::Unknown, &mut findings);
        for finding in findings {
            self.add(finding, None, EntryId(self.secrets.len() as u64).derive(0));
        }
        texts::rewrite_plain(text, &mut |text| self.replace(text, used));
    }

    /// Gives the numbers of the secrets that were met.
    fn replace_in_entries(&self, entries: &mut [Entry]) -> BTreeSet<usize> {
        if self.known.is_empty() {
            return BTreeSet::new();
        }
        let replace = |entry: &mut Entry| {
            let mut used = BTreeSet::new();
            texts::rewrite(entry, |text| self.replace(text, &mut used));
            entry.trace.masked |= !used.is_empty();
            used
        };
        entries.par_iter_mut().with_min_len(CHUNK).flat_map_iter(replace).collect()
    }

    /// The text with masks, or `None` if it holds no known value.
    fn replace(&self, text: Text<'_>, used: &mut BTreeSet<usize>) -> Option<String> {
        let occurrences = match text {
            _ if self.known.is_empty() => return None,
            Text::Plain(text) => self.known.in_text(text),
            Text::Json(json) => self.known.in_json(json),
        };
        (!occurrences.is_empty()).then(|| self.with_masks(text.as_str(), occurrences, used))
    }

    fn with_masks(&self, text: &str, occurrences: Vec<Occurrence>, used: &mut BTreeSet<usize>) -> String {
        let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
        for Occurrence { span, secret } in occurrences {
            masked.extend([&text[copied..span.start], &self.secrets[secret].mask]);
            copied = span.end;
            used.insert(secret);
        }
        masked + &text[copied..]
    }
}

impl fmt::Debug for Cleaner {
    /// The values that it has learned are left out.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Cleaner").field("secrets", &self.secrets).finish_non_exhaustive()
    }
}

/// A mask such as `[REDACTED:password-kqzvb]`. Its tag has no vowel, so it never spells a word.
fn mask_for(kind: &str, place: EntryId) -> String {
    const LETTERS: &[u8; 20] = b"bcdfghjklmnpqrstvwxz";
    let tag: String =
        (0..5).map(|digit| char::from(LETTERS[(place.0 / 20u64.pow(digit) % 20) as usize])).collect();
    format!("{MASK_OPEN}{kind}-{tag}]")
}

/// The names of the folders and files that the calls work with.
fn path_parts(entries: &[Entry]) -> HashSet<&str> {
    let effects = entries.iter().flat_map(Entry::calls).flat_map(|call| &call.effects);
    let paths = effects.filter_map(|effect| match effect {
        Effect::Read { path, .. } | Effect::Shell { cwd: Some(path), .. } => Some(path.as_str()),
        _ => effect.changed_paths().next(),
    });
    paths.flat_map(|path| path.split(['/', '\\', '.'])).collect()
}

fn count_masks(entry: &Entry) -> u64 {
    let mut count = 0;
    texts::read(entry, |text, _| count += text.as_str().matches(MASK_OPEN).count() as u64);
    count
}
