//! Finds the values in a text that something points to as secrets.
//!
//! One pass looks for *anchors*: short literals such as `ghp_`, `password` or `://`. A reader for that syntax then
//! picks out the value, and [`judge`] decides. A reader looks at a bounded window, or else at text that the pass will
//! not visit again, so the time is linear.

mod anchors;
mod assignments;
mod commands;
mod headers;
mod lists;
mod pairs;
mod parts;
mod private_keys;
mod quotes;
mod sentences;
mod statements;
mod tables;
mod urls;
mod vendors;

use std::ops::Range;

use self::anchors::Rule;
pub(super) use self::parts::telling_parts;
use super::bytes::{WINDOW, contains, is_base64_url, is_name, is_visible, line_before, run_end};
use super::judge::names::{self, Keyword, Name};
use super::judge::{FileKind, Place, Sign, Verdict, judge};
use super::texts::Text;
use super::view::{View, json_strings};

/// A secret's value.
pub(super) struct Finding {
    pub(super) kind: &'static str,
    /// One piece, or one for each line of a private key.
    pub(super) pieces: Vec<String>,
    /// Whether it is a plain word, which the conversation may also use as a name.
    pub(super) is_word: bool,
}

/// The secrets in `text`, given the kind of file that it comes from. Few texts need that worked out.
pub(super) fn find(text: Text<'_>, file: &dyn Fn() -> FileKind, found: &mut Vec<Finding>) {
    match text {
        Text::Plain(text) => {
            let view = View::visible(text);
            let mut search = Search::new(&view.text, file, found);
            anchors::scan(search.text, |rule, anchor| search.follow(rule, anchor));
        }
        Text::Json(json) => {
            for string in json_strings(json) {
                find(Text::Plain(&View::json_string(&json[string.clone()]).text), file, found);
                // A key, or a word of a command, points to a value in another string.
                if string.len() <= 64
                    && json[string.clone()].bytes().all(|b| is_name(b) || b == b'/' || b == b' ')
                {
                    let mut search = Search::new(json, file, found);
                    anchors::scan(json[string.clone()].as_bytes(), |rule, anchor| {
                        search.follow(rule, string.start + anchor.start..string.start + anchor.end);
                    });
                }
            }
        }
    }
}

/// The search of one text.
struct Search<'a> {
    text: &'a [u8],
    file: &'a dyn Fn() -> FileKind,
    found: &'a mut Vec<Finding>,
    /// Where the last secret stands. An anchor inside it is part of its value.
    last: Range<usize>,
}

impl<'a> Search<'a> {
    fn new(text: &'a str, file: &'a dyn Fn() -> FileKind, found: &'a mut Vec<Finding>) -> Self {
        Self { text: text.as_bytes(), file, found, last: 0..0 }
    }

    fn follow(&mut self, rule: Rule, anchor: Range<usize>) {
        if self.last.contains(&anchor.start) {
            return;
        }
        match rule {
            Rule::Vendor(vendor) => vendor.find(self, anchor),
            Rule::Name(keyword) => self.follow_name(keyword, anchor),
            Rule::Program(program) => program.find(self, anchor),
            Rule::Syntax(read) => read(self, anchor),
        }
    }

    fn follow_name(&mut self, keyword: Keyword, anchor: Range<usize>) {
        let Some(end) = names::end(self.text, &anchor) else { return };
        if sentences::is_mere_word(self.text, keyword, &anchor, end) {
            return;
        }
        let Some(name) = Name::read(self.text, keyword, anchor, end) else { return };
        // Further from a name, only a sure one is followed: not a map's key, nor a member such as `token.kind`.
        let is_member = name.has_more_words && self.text[name.span.clone()].contains(&b'.');
        let readers = [
            headers::find,
            assignments::find,
            pairs::find,
            tables::find,
            lists::find,
            statements::find,
            sentences::find,
        ];
        let is_unsure = name.is_plain_key && !sentences::is_subject(self.text, &name) || is_member;
        for read in &readers[..if is_unsure { 3 } else { readers.len() }] {
            if read(self, &name) {
                break;
            }
        }
    }

    /// The kind of file that the text at `at` is from. A search tool names it at the start of each line.
    fn file_at(&self, at: usize) -> FileKind {
        let line = line_before(self.text, at);
        let path = &line[..run_end(line, 0, WINDOW, |b| is_visible(b) && b != b':')];
        let is_named = (self.file)() == FileKind::Unknown && line.get(path.len()) == Some(&b':');
        if is_named { FileKind::of_path(path) } else { (self.file)() }
    }

    /// Records the value at `span` if it is judged a secret, and tells whether it was.
    fn offer(&mut self, span: Range<usize>, sign: Sign, place: Place) -> bool {
        if span.len() < super::known::SHORTEST {
            return false;
        }
        let place = self.file_at(span.start).correct(place);
        self.offer_in_any_file(span, sign, place)
    }

    fn offer_in_any_file(&mut self, span: Range<usize>, sign: Sign, place: Place) -> bool {
        let Some(value) = self.text.get(span.clone()) else { return false };
        let Some(verdict) = judge(value, sign.strength, place) else { return false };
        let is_word = verdict == Verdict::Chosen && value.iter().all(|&b| is_base64_url(b));
        if is_word && self.is_also_a_name(&span) {
            return false;
        }
        self.record(vendors::kind_of(value).unwrap_or(sign.kind), &[span], is_word);
        true
    }

    /// Whether the value at `span` is also a user's or a database's name nearby, as a project's own default is.
    fn is_also_a_name(&self, span: &Range<usize>) -> bool {
        let start = span.start.saturating_sub(WINDOW);
        let around = &self.text[start..self.text.len().min(span.end + WINDOW)];
        memchr::memmem::find_iter(around, &self.text[span.clone()]).any(|at| {
            let lead = line_before(around, at);
            let label = lead.trim_ascii_end().rsplit(|b| b" ;&,".contains(b)).next().unwrap_or_default();
            let is_labelled = ["user", "db", "database", "name"].iter().any(|word| contains(label, word))
                && !["pass", "pw", "secret", "://"].iter().any(|word| contains(label, word))
                && label.iter().rev().find(|b| !b"\"'".contains(b)).is_some_and(|b| b"=:".contains(b))
                && label.iter().filter(|b| b"=:".contains(b)).count() == 1;
            let is_whole = !around.get(at + span.len()).is_some_and(|&b| is_base64_url(b));
            start + at != span.start && is_whole && (is_labelled || lead.ends_with(b"/"))
        })
    }

    fn record(&mut self, kind: &'static str, spans: &[Range<usize>], is_word: bool) {
        let (Some(first), Some(last)) = (spans.first(), spans.last()) else { return };
        self.last = first.start..last.end;
        // A window may have ended inside a character.
        let valid_start =
            |span: &Range<usize>| Some(self.text[span.clone()].utf8_chunks().next()?.valid().to_owned());
        self.found.push(Finding { kind, pieces: spans.iter().filter_map(valid_start).collect(), is_word });
        if kind == vendors::AWS_ACCESS_KEY {
            vendors::find_aws_secret(self, last.end);
        }
    }
}
