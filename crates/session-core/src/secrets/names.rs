//! What a name, such as `DB_PASSWORD`, `apiKey` or `--token`, says about its value.

use crate::secrets::shape::{self, byte, byte_before, ends_with, is_one_of, run_end};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keyword {
    Password,
    /// `pass` and `pwd`, which also mean other things.
    ShortPassword,
    Secret,
    Token,
    Key,
    Credential,
    Signature,
    Authorization,
    Cookie,
}

/// The words that a secret's name ends in.
pub(super) const KEYWORDS: &[(&str, Keyword)] = &[
    ("password", Keyword::Password),
    ("passwd", Keyword::Password),
    ("passphrase", Keyword::Password),
    ("pass", Keyword::ShortPassword),
    ("pwd", Keyword::ShortPassword),
    ("secret", Keyword::Secret),
    ("token", Keyword::Token),
    ("key", Keyword::Key),
    ("credential", Keyword::Credential),
    ("credentials", Keyword::Credential),
    ("auth", Keyword::Credential),
    ("sig", Keyword::Signature),
    ("signature", Keyword::Signature),
    ("authorization", Keyword::Authorization),
    ("cookie", Keyword::Cookie),
];

/// What may follow the keyword without changing the meaning, as in `SECRET_KEY_BASE`.
const SUFFIXES: &[&str] =
    &["base", "data", "value", "prod", "production", "dev", "staging", "live", "old", "new"];

/// Words before the keyword that rule a secret out.
const HARMLESS: &[&str] = &[
    "no",
    "is",
    "has",
    "use",
    "ask",
    "show",
    "hide",
    "allow",
    "require",
    "forgot",
    "invalid",
    "next",
    "page",
    "continuation",
    "sync",
    "cancel",
    "public",
    "pub",
    "publishable",
    "cache",
    "idempotency",
    "gpg",
    "existing",
];
const PASSWORD_OWNERS: &[&str] = &[
    "db", "database", "mysql", "pg", "postgres", "redis", "mongo", "smtp", "mail", "email", "ftp", "ssh",
    "admin", "root", "user", "auth", "proxy", "store", "key", "require",
];
const TOKEN_OWNERS: &[&str] =
    &["access", "refresh", "auth", "api", "bearer", "session", "security", "private", "bot", "secret"];
const KEY_OWNERS: &[&str] =
    &["api", "secret", "access", "account", "auth", "master", "encryption", "signing", "subscription"];
const LIKELY_KEY_OWNERS: &[&str] = &["private", "client", "app", "license", "shared"];

/// What a value has to look like to be a secret.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Expect {
    /// Any literal, since people choose passwords.
    Anything,
    /// Something a program issued, since the name has other uses: a lexer has tokens too.
    Issued,
    /// Something long and random, since the name usually means something else.
    Random,
    Authorization,
    Cookie,
}

pub(super) struct Name<'a> {
    pub(super) spelling: &'a [u8],
    pub(super) keyword: &'static str,
    pub(super) kind: &'static str,
    pub(super) expect: Expect,
    /// The byte before the name.
    pub(super) before: u8,
}

/// Where the name ends whose keyword ends at `at`, or `None` if it goes on to mean something else.
pub(super) fn end(text: &[u8], at: usize) -> Option<usize> {
    if !shape::is_base64_url(byte(text, at)) {
        return Some(at);
    }
    let from = at + usize::from(matches!(byte(text, at), b'_' | b'-'));
    let end = run_end(text, from, 12, shape::is_base64_url);
    let suffix = &text[from..end];
    (matches!(suffix, [b'0'..=b'9']) || is_one_of(suffix, SUFFIXES)).then_some(end)
}

impl<'a> Name<'a> {
    /// The name that ends at `end`, if it can name a secret.
    pub(super) fn read(text: &'a [u8], keyword_end: usize, end: usize) -> Option<Self> {
        let &(keyword, meaning) = KEYWORDS.iter().find(|(word, _)| ends_with(&text[..keyword_end], word))?;
        let keyword_start = keyword_end - keyword.len();
        let mut start = keyword_start;
        while keyword_start - start < 64
            && matches!(byte_before(text, start), b if shape::is_base64_url(b) || b == b'.')
        {
            start -= 1;
        }
        let (spelling, before) = (&text[start..end], byte_before(text, start));
        let owner = last_word(&text[start..keyword_start]);
        if is_one_of(owner, HARMLESS) {
            return None;
        }
        let owned_by = |owners| is_one_of(owner, owners);
        let shouted = is_shouted(spelling);
        let in_query = matches!(before, b'?' | b'&' | b';') && byte(text, end) == b'=';
        let (kind, expect) = match meaning {
            Keyword::Password => ("password", Expect::Anything),
            Keyword::ShortPassword if owned_by(PASSWORD_OWNERS) || (in_query && !shouted) => {
                ("password", Expect::Anything)
            }
            // A test runner's verdict, as in `PASS: TestSha256`.
            Keyword::ShortPassword if spelling == b"PASS" && byte(text, end) == b':' => return None,
            Keyword::ShortPassword if owner.is_empty() || byte_before(text, keyword_start) == b'_' => {
                ("password", Expect::Issued)
            }
            Keyword::Secret => ("secret", Expect::Anything),
            Keyword::Token if owned_by(TOKEN_OWNERS) || in_query || spelling == b"--token" => {
                ("token", Expect::Anything)
            }
            Keyword::Token if shouted && byte(text, end) == b'=' => ("token", Expect::Anything),
            Keyword::Token => ("token", Expect::Issued),
            Keyword::Key if shape::contains(spelling, "aws") && shape::contains(spelling, "secret") => {
                ("aws-secret-key", Expect::Anything)
            }
            Keyword::Key if owned_by(&["access"]) && !in_query => ("api-key", Expect::Issued),
            Keyword::Key if owned_by(KEY_OWNERS) => ("api-key", Expect::Anything),
            Keyword::Key if owned_by(LIKELY_KEY_OWNERS) || in_query || (shouted && !owner.is_empty()) => {
                ("api-key", Expect::Random)
            }
            Keyword::Credential => ("credential", Expect::Random),
            Keyword::Signature if in_query => ("signature", Expect::Issued),
            Keyword::Authorization => ("token", Expect::Authorization),
            Keyword::Cookie => ("cookie", Expect::Cookie),
            Keyword::ShortPassword | Keyword::Key | Keyword::Signature => return None,
        };
        Some(Self { spelling, keyword, kind, expect, before })
    }

    /// Reads all of `text` as a name.
    pub(super) fn of(text: &'a [u8]) -> Option<Self> {
        let mut keyword_ends = (text.len().saturating_sub(12)..=text.len()).rev();
        keyword_ends.find_map(|at| {
            end(text, at).filter(|&end| end == text.len()).and_then(|end| Self::read(text, at, end))
        })
    }

    pub(super) fn is_flag(&self) -> bool {
        self.spelling.starts_with(b"--") && self.spelling.get(2).is_some_and(u8::is_ascii_alphabetic)
    }

    /// Whether the literal `value` is a secret under this name.
    pub(super) fn accepts(&self, value: &[u8]) -> bool {
        let value = &value[..value.len().min(shape::WINDOW)];
        let fits = match self.expect {
            Expect::Anything => !self.is_described_by(value),
            Expect::Issued => shape::looks_issued(value),
            _ => value.len() >= 16 && shape::looks_issued(value) && shape::looks_random(value),
        };
        fits && !shape::is_placeholder(value)
    }

    /// Whether `value` is a label, a sentence or another name, as in `API_KEY = "X-Api-Key"`.
    fn is_described_by(&self, value: &[u8]) -> bool {
        if value.contains(&b' ') {
            let words = value.split(|&b| b == b' ').count();
            return self.kind != "password"
                || shape::contains(value, self.keyword)
                || matches!(value, [.., b' ' | b':' | b'.'])
                || (words > 2 && value[0].is_ascii_uppercase() && !shape::has_digit(value));
        }
        fn letters(word: &[u8]) -> impl Iterator<Item = u8> {
            word.iter().rev().filter(|b| b.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase)
        }
        let repeats_name = ends_with(value, self.keyword)
            && letters(value).zip(letters(self.spelling)).all(|(a, b)| a == b)
            && (value.len() <= self.spelling.len() || self.spelling.len() > self.keyword.len());
        let is_variable = is_shouted(value) && value.contains(&b'_') && !shape::looks_issued(value);
        repeats_name || is_variable
    }
}

/// Whether `word` is spelled like an environment variable.
pub(super) fn is_shouted(word: &[u8]) -> bool {
    word.iter().any(u8::is_ascii_uppercase) && !word.iter().any(u8::is_ascii_lowercase)
}

/// The last word of a name in snake, kebab or camel case.
fn last_word(name: &[u8]) -> &[u8] {
    let end = name.iter().rposition(u8::is_ascii_alphanumeric).map_or(0, |last| last + 1);
    let starts_word = |&at: &usize| {
        let before = name[at - 1];
        !before.is_ascii_alphanumeric() || (before.is_ascii_lowercase() && name[at].is_ascii_uppercase())
    };
    &name[(1..end).rev().find(starts_word).unwrap_or(0)..end]
}
