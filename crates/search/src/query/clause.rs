//! From what a person types to what must match. Any text is a valid query.

use std::ops::Range;

use tantivy::Term;
use tantivy::query::{PhraseQuery, Query, RegexPhraseQuery, RegexQuery, TermQuery};
use tantivy::schema::IndexRecordOption;
use tantivy::tokenizer::TokenStream;

use crate::index::layer::TEXT;
use crate::words::Terms;
use crate::{Error, Result};

/// A set of clauses is the bits of a `u64`.
const MOST_CLAUSES: usize = 64;
const MOST_WORDS: usize = 1000;
/// A single letter starts a good part of all words.
const SHORTEST_PREFIX: usize = 2;

/// Words that must stand side by side: a phrase, or what was typed without a space, such as a path.
#[derive(Debug, Clone)]
pub struct Clause {
    pub words: Vec<Word>,
    /// Whether the last word may go on.
    pub is_prefix: bool,
    /// Whether a closing quote says that it does not.
    is_closed: bool,
}

#[derive(Debug, Clone)]
pub struct Word {
    pub whole: String,
    /// Its parts, if it is in `camelCase`.
    pub parts: Vec<String>,
    /// Where it is in the query.
    pub span: Range<usize>,
}

pub fn parse(text: &str, is_typing: bool) -> Result<Vec<Clause>> {
    let (mut clauses, mut terms) = (Vec::<Clause>::new(), Terms::of(text));
    let (mut end, mut is_quoted, mut words) = (0, false, 0);
    let mut close = |clause: Option<&mut Clause>, gap: &str| {
        let quotes = gap.matches(['"', '“', '”']).count();
        if let Some(clause) = clause {
            (clause.is_prefix, clause.is_closed) = (gap.starts_with('*'), is_quoted && quotes > 0);
        }
        is_quoted ^= quotes % 2 == 1;
        quotes > 0 || !is_quoted && gap.contains(char::is_whitespace)
    };
    while let Some(term) = terms.next() {
        if term.offset_from < end {
            let word = clauses.last_mut().and_then(|clause| clause.words.last_mut());
            word.into_iter().for_each(|word| word.parts.push(term.text.clone()));
            continue;
        }
        let word =
            Word { whole: term.text.clone(), parts: Vec::new(), span: term.offset_from..term.offset_to };
        let is_apart = close(clauses.last_mut(), &text[end..term.offset_from]);
        match clauses.last_mut().filter(|_| !is_apart) {
            Some(clause) => clause.words.push(word),
            None => clauses.push(Clause { words: vec![word], is_prefix: false, is_closed: false }),
        }
        (end, words) = (term.offset_to, words + 1);
        if clauses.len() > MOST_CLAUSES || words > MOST_WORDS {
            return Err(Error::TooManyWords(if words > MOST_WORDS { MOST_WORDS } else { MOST_CLAUSES }));
        }
    }
    close(clauses.last_mut(), &text[end..]);
    if let Some(last) = clauses.last_mut().filter(|_| is_typing && end == text.len()) {
        last.is_prefix = true;
    }
    Ok(clauses)
}

impl Clause {
    /// All of them as one phrase.
    pub fn joined(clauses: &[Self]) -> Self {
        let words = clauses.iter().flat_map(|clause| clause.words.clone()).collect();
        Self { words, is_prefix: clauses.last().is_some_and(|last| last.is_prefix), is_closed: true }
    }

    /// Lets the last word go on, if it is long enough to tell. Gives whether that changes anything.
    pub fn loosen(&mut self) -> bool {
        let is_telling = self.words.last().is_some_and(|word| word.whole.len() >= 4);
        let changes = is_telling && !self.is_closed && !self.is_prefix;
        self.is_prefix |= changes;
        changes
    }

    /// The queries of which any is a match: `userName` is that word, or those parts of a longer one.
    pub fn queries(&self) -> tantivy::Result<Vec<Box<dyn Query>>> {
        let words = || self.words.iter().enumerate();
        let wholes: Vec<_> = words().map(|(at, word)| (at, word.whole.as_str())).collect();
        let parts = words().flat_map(|(at, word)| {
            let terms = if word.parts.is_empty() { std::slice::from_ref(&word.whole) } else { &word.parts };
            terms.iter().map(move |term| (at, term.as_str()))
        });
        let mut spellings = vec![wholes, parts.collect()];
        spellings.dedup();
        let mut queries = Vec::new();
        for terms in &spellings {
            queries.push(exact(terms));
            if self.is_prefix && terms.last().is_some_and(|(_, last)| last.len() >= SHORTEST_PREFIX) {
                queries.push(unfinished(terms)?);
            }
        }
        Ok(queries)
    }

    /// Whether `term` is the clause's word number `at`, or a part of that.
    pub fn accepts(&self, at: usize, term: &str) -> bool {
        let Word { whole, parts, .. } = &self.words[at];
        let mut open = [whole].into_iter().chain(parts.last()).filter(|start| start.len() >= SHORTEST_PREFIX);
        whole == term
            || parts.iter().any(|part| part == term)
            || self.is_prefix && at + 1 == self.words.len() && open.any(|start| term.starts_with(start))
    }
}

fn exact(terms: &[(usize, &str)]) -> Box<dyn Query> {
    let term = |text| Term::from_field_text(TEXT, text);
    match terms {
        [(_, only)] => Box::new(TermQuery::new(term(only), IndexRecordOption::WithFreqs)),
        _ => {
            Box::new(PhraseQuery::new_with_offset(terms.iter().map(|(at, text)| (*at, term(text))).collect()))
        }
    }
}

fn unfinished(terms: &[(usize, &str)]) -> tantivy::Result<Box<dyn Query>> {
    let literal = |text: &str| text.chars().map(|c| format!("\\x{{{:x}}}", u32::from(c))).collect::<String>();
    let mut patterns: Vec<_> = terms.iter().map(|(at, text)| (*at, literal(text))).collect();
    patterns.last_mut().into_iter().for_each(|(_, last)| *last += ".+");
    if let [(_, only)] = patterns.as_slice() {
        return Ok(Box::new(RegexQuery::from_pattern(only, TEXT)?));
    }
    let mut phrase = RegexPhraseQuery::new_with_offset(TEXT, patterns);
    phrase.set_max_expansions(u32::MAX);
    Ok(Box::new(phrase))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, is_typing: bool) -> Vec<String> {
        let show = |clause: Clause| {
            let words: Vec<_> = clause.words.into_iter().map(|word| word.whole).collect();
            words.join(" ") + if clause.is_prefix { "*" } else { "" }
        };
        parse(text, is_typing).unwrap().into_iter().map(show).collect()
    }

    #[test]
    fn spaces_part_clauses_except_in_quotes() {
        assert_eq!(parsed("a \"b c\" src/d.rs “e f” g*", false), ["a", "b c", "src d rs", "e f", "g*"]);
        assert_eq!(parsed("-(a OR: \"b c", false), ["a", "or", "b c"]);
    }

    #[test]
    fn only_a_word_that_is_being_typed_is_a_prefix() {
        assert_eq!(parsed("a \"b c", true), ["a", "b c*"]);
        assert_eq!(parsed("a b ", true), ["a", "b"]);
        assert_eq!(parsed("\"a\"", true), ["a"]);
    }
}
