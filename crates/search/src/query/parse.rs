//! From what a person types to the clauses that are looked for. Any text is a valid query.

use std::ops::Range;

use super::date::{self, DatePart};
use super::english;
use crate::words::{each_term, stands_alone};
use crate::{Error, Result};

/// A set of clauses is the bits of a `u64`.
pub const MOST_CLAUSES: usize = 64;
const MOST_WORDS: usize = 1000;
/// A single letter starts a good part of all words.
const SHORTEST_PREFIX: usize = 2;
/// In a script without spaces, a run of this many characters is a sentence rather than a word.
const SENTENCE: std::ops::RangeInclusive<usize> = 5..=32;

/// One thing to look for: a word, or words that must stand side by side, such as a phrase or a path.
#[derive(Debug, Clone)]
pub struct Clause {
    /// Never empty.
    pub words: Vec<Word>,
    pub style: Style,
    /// Whether the last word may go on.
    pub is_prefix: bool,
    /// The day, month or year that it may mean.
    pub date: Option<DatePart>,
}

/// How a clause was written, which says how to take it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// In quotes: a session must have it, as it is.
    Quoted,
    /// A name from code, a path or a hash. It matches as it is, and sessions that have it come first.
    Identifier,
    /// A word that any question may have, such as `fix`. It does not make a session a hit.
    Vague,
    Plain,
}

#[derive(Debug, Clone)]
pub struct Word {
    pub whole: String,
    /// Its parts, if it is in `camelCase`.
    pub parts: Vec<String>,
    /// Its bytes in the query.
    pub span: Range<usize>,
    /// How many words come before it in the query, filler included.
    pub position: usize,
}

impl Clause {
    fn new(words: Vec<Word>, style: Style) -> Self {
        Self { words, style, is_prefix: false, date: None }
    }

    pub fn first(&self) -> &Word {
        &self.words[0]
    }

    pub fn last(&self) -> &Word {
        &self.words[self.words.len() - 1]
    }

    /// Its bytes in the query.
    pub fn span(&self) -> Range<usize> {
        self.first().span.start..self.last().span.end
    }

    /// Whether other forms of its words match too.
    pub fn is_prose(&self) -> bool {
        matches!(self.style, Style::Plain | Style::Vague)
    }

    /// If it is plain words that hyphens join, a clause for each that is no filler.
    pub fn hyphenated(&self) -> Option<Vec<Self>> {
        let is_joined = self.words.len() > 1 && self.words.is_sorted_by(|a, b| a.span.end < b.span.start);
        let words = self.words.iter().filter(|word| !english::is_filler(&word.whole));
        let clauses: Vec<_> = words.map(|word| Self::new(vec![word.clone()], style_of_word(word))).collect();
        Some(clauses).filter(|clauses| is_joined && self.style == Style::Plain && !clauses.is_empty())
    }

    fn repeats(&self, other: &Self) -> bool {
        let terms = |clause: &Self| clause.words.iter().map(|word| word.whole.clone()).collect::<Vec<_>>();
        (self.style, self.is_prefix) == (other.style, other.is_prefix) && terms(self) == terms(other)
    }
}

/// The clauses of `text` in order, each once, without filler.
pub fn parse(text: &str, is_typing: bool) -> Result<Vec<Clause>> {
    let mut written = as_written(text)?;
    for clause in &mut written {
        let rest = &text[clause.span().end..];
        let is_open = rest.starts_with('*') || is_typing && rest.is_empty();
        clause.is_prefix = is_open && clause.last().whole.len() >= SHORTEST_PREFIX;
        if clause.style == Style::Plain {
            clause.style = style_of(clause, text);
        }
    }
    date::mark(&mut written, text);

    let mut clauses = Vec::<Clause>::new();
    for clause in written.into_iter().flat_map(split_sentence) {
        // A first word that is being typed may become one that is no filler.
        let is_starred = text[clause.span().end..].starts_with('*');
        let may_go_on = clause.is_prefix && (is_starred || clauses.is_empty());
        if (may_go_on || !is_filler(&clause, text)) && !clauses.iter().any(|earlier| clause.repeats(earlier))
        {
            clauses.push(clause);
        }
        if clauses.len() > MOST_CLAUSES {
            return Err(Error::TooManyWords(MOST_CLAUSES));
        }
    }
    Ok(clauses)
}

/// Groups the words: those within one pair of quotes, and those that only a joining mark parts.
fn as_written(text: &str) -> Result<Vec<Clause>> {
    let mut words = Vec::<Word>::new();
    each_term(text, |term| match words.last_mut().filter(|_| term.is_part) {
        Some(word) => word.parts.push(term.text.into()),
        None => words.push(Word {
            whole: term.text.into(),
            parts: Vec::new(),
            span: term.span,
            position: words.len(),
        }),
    });
    if words.len() > MOST_WORDS {
        return Err(Error::TooManyWords(MOST_WORDS));
    }
    let (mut clauses, mut is_quoted) = (Vec::<Clause>::new(), false);
    for word in words {
        let gap = &text[clauses.last().map_or(0, |last| last.span().end)..word.span.start];
        let quotes = gap.matches(['"', '“', '”']).count();
        is_quoted ^= quotes % 2 == 1;
        let is_joined = quotes == 0 && (is_quoted || gap.chars().all(|c| "_-./\\:@".contains(c)));
        match clauses.last_mut().filter(|_| is_joined) {
            Some(clause) => clause.words.push(word),
            None => {
                clauses.push(Clause::new(vec![word], if is_quoted { Style::Quoted } else { Style::Plain }))
            }
        }
    }
    Ok(clauses)
}

fn style_of(clause: &Clause, text: &str) -> Style {
    let written = &text[clause.span()];
    let has = |test: fn(&u8) -> bool| written.as_bytes().iter().any(test);
    let is_code = written.contains(['_', '.', '/', '\\', ':', '@']) || has(u8::is_ascii_digit);
    // `GitHub` and `iPhone` are names too, but people write them in any case.
    let is_camel_case = |word: &Word| word.parts.len() > 2 || word.parts.len() == 2 && word.whole.len() > 7;
    if is_code && has(u8::is_ascii_alphabetic) && written.len() > 4 || clause.words.iter().any(is_camel_case)
    {
        Style::Identifier
    } else if let [only] = &clause.words[..] {
        style_of_word(only)
    } else {
        Style::Plain
    }
}

fn style_of_word(word: &Word) -> Style {
    if english::is_vague(&word.whole) { Style::Vague } else { Style::Plain }
}

/// In capitals, `AND` or `US` is a name.
fn is_filler(clause: &Clause, text: &str) -> bool {
    let written = &text[clause.span()];
    let is_name =
        written.len() > 1 && !written.contains(char::is_lowercase) && text.contains(char::is_lowercase);
    clause.style != Style::Quoted
        && clause.date.is_none()
        && !is_name
        && matches!(&clause.words[..], [only] if english::is_filler(&only.whole))
}

/// Nothing marks the words in a Chinese or Japanese sentence, so each two neighbours stand for one.
fn split_sentence(clause: Clause) -> Vec<Clause> {
    let is_character = |word: &Word| {
        word.whole.starts_with(|c: char| stands_alone(c) || matches!(c, '\u{1100}'..='\u{11ff}'))
    };
    if clause.style == Style::Quoted
        || !SENTENCE.contains(&clause.words.iter().filter(|word| is_character(word)).count())
    {
        return vec![clause];
    }
    let runs = clause.words.chunk_by(|a, b| is_character(a) == is_character(b));
    let pieces =
        runs.flat_map(|run| run.windows(if is_character(&run[0]) { run.len().min(2) } else { run.len() }));
    pieces.map(|words| Clause::new(words.into(), Style::Plain)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str, is_typing: bool) -> String {
        let show = |clause: Clause| {
            let words: Vec<_> = clause.words.iter().map(|word| word.whole.as_str()).collect();
            let words = words.join(" ") + if clause.is_prefix { "*" } else { "" };
            match clause.style {
                Style::Quoted => format!("\"{words}\""),
                Style::Identifier => format!("`{words}`"),
                Style::Vague => format!("({words})"),
                Style::Plain => words,
            }
        };
        parse(text, is_typing).unwrap().into_iter().map(show).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn quotes_and_joining_marks_keep_words_together() {
        assert_eq!(
            parsed("x \"b c\" src/d.rs “the f” go* dry-run", false),
            r#"x, "b c", `src d rs`, "the f", (go*), dry run"#
        );
        assert_eq!(parsed("-(x OR: feat(cli) \"b c", false), r#"x, or, feat, cli, "b c""#);
        assert_eq!(
            parsed("getUser GitHub readUserName 5fca74cf v2", false),
            "getuser, github, `readusername`, `5fca74cf`, v2"
        );
    }

    #[test]
    fn filler_and_repeats_are_left_out() {
        assert_eq!(parsed("Why didn't we fix Ada's test, the flaky test?", false), "(fix), ada, test, flaky");
        assert_eq!(parsed("HOW DID WE", false), "");
    }

    #[test]
    fn only_a_word_that_is_being_typed_is_a_prefix() {
        assert_eq!(parsed("x \"b cd", true), r#"x, "b cd*""#);
        assert_eq!(parsed("x yz ", true), "x, yz");
        assert_eq!(parsed("\"yz\"", true), r#""yz""#);
        assert_eq!([parsed("the", true), parsed("cart the", true)], ["the*", "cart"]);
    }

    #[test]
    fn a_sentence_without_spaces_is_split_into_pairs() {
        assert_eq!(parsed("数据库", false), "数 据 库");
        assert_eq!(parsed("修复api连接失败", false), "修 复, api, 连 接, 接 失, 失 败");
    }
}
