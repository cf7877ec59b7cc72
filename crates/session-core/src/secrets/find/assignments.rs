//! A name followed at once by its value: in env files, shell, YAML, TOML, JSON, XML, code, queries and flags.

use std::ops::Range;

use super::Search;
use super::quotes::{self, Quote};
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, contains, ends_line, has_digit, is_bare, is_blank, is_name, is_quote,
    is_upper_case, is_visible, is_word, line_before, run_end, run_start, skip_blanks,
};
use crate::secrets::judge::names::{Keyword, Name};
use crate::secrets::judge::spelling::{is_common_word, randomness, reads_as_words, words};
use crate::secrets::judge::{FileKind, Place, Strength};

/// After one of these, a name and its value have only a blank between them: `ENV API_TOKEN …`.
const SETTERS: Words = Words("env set setx setenv add put config -x -gx -ux --global");

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Separator {
    /// `name=value`
    Tight,
    /// `name = value`, `name := value`, `name => value`
    Spaced,
    Colon,
    /// `--name value`
    Blank,
}

/// The separator at `from`, and where the value starts.
pub(super) fn read_separator(text: &[u8], from: usize) -> Option<(Separator, usize)> {
    let at = skip_blanks(text, from);
    let is_word_end = |length| !is_visible(byte(text, at + length)) || is_quote(byte(text, at + length));
    match (byte(text, at), byte(text, at + 1)) {
        (b':', b':') => None,
        (b'=', b'=' | b'~') if at > from || !is_visible(byte(text, at + 2)) => None,
        (b'=', b'>') | (b':' | b'?', b'=') if at > from || is_word_end(2) && ends_quoted(text, from) => {
            Some((Separator::Spaced, skip_blanks(text, at + 2)))
        }
        // In a shell, `NAME= command` assigns nothing.
        (b'=', _) if at == from => Some((Separator::Tight, at + 1)),
        (b'=', _) => Some((Separator::Spaced, skip_blanks(text, at + 1))),
        (b':', _) => Some((Separator::Colon, skip_blanks(text, at + 1))),
        _ => (at > from).then_some((Separator::Blank, at)),
    }
}

fn ends_quoted(text: &[u8], at: usize) -> bool {
    is_quote(byte_before(text, at))
}

pub(super) fn find(search: &mut Search<'_>, name: &Name) -> bool {
    let text = search.text;
    if let Some(value) =
        element_text(text, name.span.end).or_else(|| default_of_variable(text, name.span.start))
    {
        return offer(search, name, value, Place::Literal);
    }
    let is_quoted = ends_quoted(text, name.span.start)
        || matches!(byte_before(text, name.span.start), b':' | b'/' | b' ');
    let after_name = if is_quoted { quotes::skip_closing(text, name.span.end) } else { name.span.end };
    let in_list = name.is_flag(text) && after_name > name.span.end && byte(text, after_name) == b',';
    let next_word = || (Separator::Blank, run_end(text, after_name + 1, 64, |b| b.is_ascii_whitespace()));
    let Some((separator, start)) = in_list.then(next_word).or_else(|| read_separator(text, after_name))
    else {
        return false;
    };
    let assignment = Assignment::new(text, name, separator, after_name > name.span.end);
    if separator == Separator::Blank && !assignment.takes_next_word() {
        return false;
    }
    let Some(value) = assignment.value(start) else { return false };
    let file = search.file_at(name.span.start);
    // In a program, what has no quotes is an expression, unless it lies in a string or a comment.
    if !value.is_quoted && file.is_program() && separator == Separator::Spaced {
        return false;
    }
    let place = match assignment.place(&value) {
        Place::Setting if file == FileKind::Config && name.sign.strength == Strength::Password => {
            Place::Literal
        }
        place => place,
    };
    let is_type = separator == Separator::Colon && text[value.end..].starts_with(b" = ");
    let is_call = place == Place::Code && text[value.span.clone()].iter().any(|&b| b == b'(' || is_quote(b))
        || separator == Separator::Spaced && is_call_to_line_end(text, start);
    // A resource's name has colons between all its parts, as in `…:secret:db-a1b2c3`.
    let is_segment = separator == Separator::Colon
        && start == after_name + 1
        && byte_before(text, name.span.start) == b':';
    let is_constant =
        place == Place::Code && is_upper_case(&text[value.span.clone()]) && value.span.len() < 16;
    // A badge's token is made to be published.
    let is_badge = byte_before(text, name.span.start) == b'?' && assignment.lead.ends_with(b".svg?")
        || contains(assignment.lead, "shields.io");
    if !value.is_quoted && (is_type || is_call || is_segment || is_constant || is_badge) {
        return false;
    }
    let span = default_of_variable(text, value.span.start + 2).unwrap_or(value.span);
    offer(search, name, span, place)
}

/// Whether a call with several arguments starts at `start`, and takes the rest of the line: `Piecewise((0, x))`.
fn is_call_to_line_end(text: &[u8], start: usize) -> bool {
    let name_end = run_end(text, start, 64, is_name);
    let line = text[start..run_end(text, start, 2 * WINDOW, |b| b != b'\n')].trim_ascii_end();
    byte(text, name_end) == b'(' && contains(line, ", ") && matches!(line.last(), Some(b')' | b','))
}

/// Offers a value under `name`.
pub(super) fn offer(search: &mut Search<'_>, name: &Name, span: Range<usize>, place: Place) -> bool {
    let value = &search.text[span.clone()];
    // A table's primary key is no secret, but Azure's is, and that is in base64.
    let is_of_table =
        name.sign.strength == Strength::Weak && contains(&search.text[name.span.clone()], "primary");
    if is_of_table && !value.ends_with(b"=") {
        return false;
    }
    if name.is_plain_key && !matches!(byte_before(search.text, name.span.start), b'?' | b'&') {
        // Programs are full of keys for test vectors, and of ids and digests that are the keys of maps.
        let has_owner = words(&search.text[name.span.clone()]).count() > 1;
        let is_mixed = value.iter().any(u8::is_ascii_uppercase) && value.iter().any(u8::is_ascii_lowercase);
        let is_path = value.contains(&b':')
            || reads_as_words(value.split(|b| b"/.".contains(b)).next().unwrap_or(value));
        let is_telling = (has_owner || is_mixed) && !is_path && search.file_at(span.start) != FileKind::Test;
        if value.len() < 20 || !is_telling || name.is_plural {
            return false;
        }
    }
    search.offer(span, name.sign, place)
}

/// The value in `<name>value</name>`, given the end of the first name.
pub(super) fn element_text(text: &[u8], name_end: usize) -> Option<Range<usize>> {
    let is_tag = byte(text, name_end) == b' '
        && byte_before(text, run_start(text, name_end, 64, |b| is_name(b) || b == b':')) == b'<';
    let close = if is_tag { run_end(text, name_end, WINDOW, |b| b != b'>' && b != b'\n') } else { name_end };
    let start = (byte(text, close) == b'>').then_some(close + 1)?;
    let end = run_end(text, start, 8 * WINDOW, |b| b != b'<' && b != b'\n');
    text[end..].starts_with(b"</").then_some(start..end)
}

/// The default in `${NAME:-default}`, `${NAME:=default}` or `${NAME:default}`, given the start of the name.
fn default_of_variable(text: &[u8], name: usize) -> Option<Range<usize>> {
    let colon = text.get(..name)?.ends_with(b"${").then(|| run_end(text, name, 64, is_name))?;
    let start = match text[colon..] {
        [b':', b'?' | b'+', ..] => return None,
        [b':', b'-' | b'=', ..] => colon + 2,
        [b':', ..] => colon + 1,
        _ => return None,
    };
    let end = run_end(text, start, WINDOW, |b| b != b'}' && b != b'\n');
    let quoted = quotes::literal(text, start).map(|(contents, _)| contents);
    (byte(text, end) == b'}').then(|| quoted.unwrap_or(start..end))
}

/// A name and its separator, with what stands before them.
pub(super) struct Assignment<'a> {
    text: &'a [u8],
    name: &'a Name,
    separator: Separator,
    is_name_quoted: bool,
    /// The line before the name.
    lead: &'a [u8],
    starts_line: bool,
    /// The mark of the string that the whole assignment lies in.
    enclosing: Option<u8>,
}

pub(super) struct Value {
    pub(super) span: Range<usize>,
    is_quoted: bool,
    /// After its closing quote, if it has one.
    end: usize,
}

impl<'a> Assignment<'a> {
    pub(super) fn new(text: &'a [u8], name: &'a Name, separator: Separator, is_name_quoted: bool) -> Self {
        let lead = line_before(text, name.span.start);
        let enclosing = quotes::enclosing(text, name.span.start).filter(|_| !is_name_quoted);
        let starts_line = enclosing.is_none() && is_margin(lead);
        Self { text, name, separator, is_name_quoted, lead, starts_line, enclosing }
    }

    /// Whether a blank is enough to assign: after a flag, a command such as `set`, or in `.netrc` and `redis.conf`.
    fn takes_next_word(&self) -> bool {
        let mut earlier = self.lead.split(|&b| is_blank(b)).rev().filter(|word| !word.is_empty());
        let spelling = &self.text[self.name.span.clone()];
        let is_setting = self.name.is_upper_case || words(spelling).count() > 1;
        let is_netrc = || {
            let before = &self.text[self.name.span.start.saturating_sub(WINDOW)..self.name.span.start];
            spelling == b"password" && contains(before, "machine ") && contains(before, "login ")
        };
        self.name.is_flag(self.text)
            || is_setting && earlier.next().is_some_and(|word| SETTERS.has(word))
            || self.starts_line && self.name.keyword == Keyword::ShortPassword && spelling.len() > 4
            || spelling == b"PASSWORD"
                && ["USER ", "ROLE ", "LOGIN "].iter().any(|word| contains(self.lead, word))
            || spelling == b"password" && byte(self.text, self.name.span.end + 1) == b'\''
            || is_netrc()
    }

    /// The value that starts at `start`.
    pub(super) fn value(&self, start: usize) -> Option<Value> {
        let text = self.text;
        let word_end = match run_end(text, start, 2 * WINDOW, is_visible) {
            end if end - start < 2 * WINDOW => end,
            // Only a token is longer, and the pass does not read a secret again.
            _ if text[start..start + 2 * WINDOW].iter().all(|&b| is_bare(b))
                && !reads_as_words(&text[start..]) =>
            {
                run_end(text, start, 256 * WINDOW, is_bare)
            }
            end => end,
        };
        // On a line of its own, a generated password may hold any character, even quotes.
        let fills_line = self.starts_line && !self.is_name_quoted && ends_line(text, word_end);
        let bare = |end| Value { span: start..end, is_quoted: false, end };
        let Some(quote) = Quote::read(text, start) else {
            let end = self.bare_end(start..word_end, fills_line);
            return (!self.is_name_quoted || self.starts_line).then(|| bare(end));
        };
        if self.enclosing == Some(quote.mark) && quote.backslashes == 0 {
            // In `"password: " + name + "!"` the quote closes a string.
            return None;
        }
        let quoted = quote.contents(text).map(|span| Value { end: quote.end(&span), span, is_quoted: true });
        let is_followed_by_code = |value: &Value| {
            let rest = text.get(value.end..word_end).unwrap_or_default();
            rest.iter().all(|b| b",;".contains(b) || *b == b')' && !self.name.is_upper_case)
                || b".,;".contains(&rest[0]) && reads_as_words(rest)
        };
        match quoted {
            Some(value)
                if !fills_line || is_followed_by_code(&value) && !matches!(text[start], b'@' | b'\\') =>
            {
                Some(value)
            }
            _ if !fills_line => None,
            _ if is_quote(text[start]) && word_end > quote.start && text[word_end - 1] == quote.mark => {
                Some(Value { span: quote.start..word_end - 1, is_quoted: true, end: word_end })
            }
            _ => Some(bare(word_end)),
        }
    }

    /// Where an unquoted value ends within `word`, which runs to the next white space.
    fn bare_end(&self, word: Range<usize>, fills_line: bool) -> usize {
        let (text, before) = (self.text, byte_before(self.text, self.name.span.start));
        let is_escaped = self.enclosing.is_some() || before == b'\n' && !self.lead.is_empty();
        let stops = |at: &usize| match text[*at] {
            mark if Some(mark) == self.enclosing => true,
            b'\\' if is_escaped || !fills_line => matches!(byte(text, at + 1), b'n' | b'r' | b'"' | b'\\'),
            b'&' | b'#' | b'"' | b'\'' | b'`' | b'<' | b'>' | b')' if matches!(before, b'?' | b'&') => true,
            b';' | b',' if before == text[*at] => true,
            b';' | b',' | b'&' => starts_field(&text[at + 1..word.end]),
            _ => false,
        };
        let end = word.clone().find(stops).unwrap_or(word.end);
        if fills_line && matches!(&text[word.start..end], [.., b'"', b'"', b'"'] | [.., b'\'', b'\'', b'\''])
        {
            // The end of a string of several lines.
            return end - 3;
        }
        let closers: &[u8] = if fills_line { b",;" } else { b",;.:)]}>\"'`\\" };
        let value = &text[word.start..end];
        let opens = |closer: &u8| {
            b")]}>".iter().zip(b"([{<").any(|(close, open)| close == closer && value.contains(open))
        };
        let most = if fills_line { 1 } else { value.len() };
        end - value.iter().rev().take(most).take_while(|b| closers.contains(b) && !opens(b)).count()
    }

    fn place(&self, value: &Value) -> Place {
        let Self { text, name, .. } = *self;
        let (word, next) = (&text[value.span.clone()], byte(text, value.end));
        let before = byte_before(text, name.span.start);
        let is_argument =
            matches!(next, b',' | b')') || matches!(self.lead.trim_ascii_end(), [.., b'(' | b',']);
        let is_identifier = word.iter().all(|&b| is_word(b) || matches!(b, b'.' | b'?' | b'!'));
        let is_variable = !value.is_quoted
            && is_identifier
            && if is_argument || next == b';' {
                !self.starts_line || is_upper_case(word) || reads_as_words(word) || randomness(word) < 0.0
            } else {
                words(word).count() > 1 && !has_digit(word) && words(word).all(is_common_word)
                    || word.iter().any(|b| b"._".contains(b)) && randomness(word) < -6.0
            };
        let fills_line = self.starts_line && ends_line(text, value.end);
        match self.separator {
            Separator::Blank => Place::Literal,
            Separator::Tight if name.is_flag(text) || matches!(before, b'?' | b'&' | b';') => Place::Literal,
            Separator::Tight
                if name.is_upper_case
                    && !(is_argument && (value.is_quoted || is_variable && !has_digit(word))) =>
            {
                Place::Literal
            }
            _ if is_variable && !(fills_line && name.is_upper_case && self.separator == Separator::Colon) => {
                Place::Code
            }
            Separator::Tight if !is_argument => Place::Setting,
            _ if fills_line || !value.is_quoted && self.starts_line && matches!(next, b',' | b';') => {
                Place::Setting
            }
            // JSON, or a program's table of settings.
            _ if self.is_name_quoted && (before == b'"' || name.is_upper_case) => Place::Setting,
            Separator::Colon if !value.is_quoted && has_digit(word) => Place::Setting,
            _ => Place::Code,
        }
    }
}

/// Whether `lead` is only what tools and shells put before a setting: indentation, a line number, a file's name,
/// a diff's sign, a list's dash or `export`.
fn is_margin(lead: &[u8]) -> bool {
    let file = run_end(lead, 0, WINDOW, |b| is_name(b) || b == b'/');
    let is_file = lead.get(file) == Some(&b':') && lead[..file].iter().any(|b| b"./".contains(b));
    let rest = &lead[if is_file { file } else { 0 }..];
    !rest.iter().any(|b| b"(,=".contains(b)) && words(rest).all(|word| Words("export env arg set").has(word))
}

/// Whether `rest` starts with the next field of a list, as in `Server=…`.
fn starts_field(rest: &[u8]) -> bool {
    let end = run_end(rest, 0, 48, is_name);
    let is_known = |word: &[u8]| word.len() >= 4 && is_common_word(word);
    byte(rest, end) == b'=' && words(&rest[..end]).any(is_known) && reads_as_words(&rest[..end])
}
