//! What a name, such as `DB_PASSWORD`, `apiKey` or `--token`, says about its value.

use std::ops::Range;

use super::spelling::words;
use super::{Sign, Strength};
use crate::secrets::bytes::{
    Words, byte, byte_before, contains, is_name, is_upper_case, run_end, run_start, skip_blanks,
};

/// What a keyword means.
#[derive(Clone, Copy, PartialEq)]
pub(in crate::secrets) enum Keyword {
    Password,
    /// `pass`, `pwd` and the like, which also mean other things.
    ShortPassword,
    Secret,
    Token,
    Key,
    /// Such as `auth`. Its value may be a user and a password.
    Credential,
    /// A secret only in a URL or an env file, such as `sig` or `salt`.
    Signature,
    Authorization,
    Cookie,
}

/// The words that make a name telling. Some come with an underscore, as they alone are too common.
pub(in crate::secrets) const KEYWORDS: &[(Words, Keyword)] = &[
    (Words("password passwd passwort passphrase passcode mnemonic masterauth"), Keyword::Password),
    (Words("pass pwd psk"), Keyword::ShortPassword),
    (Words("secret"), Keyword::Secret),
    (Words("token jwt _pat service_role sonar.login"), Keyword::Token),
    (Words("key"), Keyword::Key),
    (Words("credential creds auth"), Keyword::Credential),
    (Words("sig signature salt pepper _seed"), Keyword::Signature),
    (Words("authorization"), Keyword::Authorization),
    (Words("cookie"), Keyword::Cookie),
];

/// After the keyword, these leave its meaning as it is, as in `DB_PASSWORD_LOCAL`.
const QUALIFIERS: Words = Words(
    "base data value string str plain text raw local prod production dev development staging stage test qa uat live \
     old new current previous primary secondary replica admin root readonly ro rw confirmation confirm encoded b v",
);
/// After the keyword, these name something about the secret, or a file.
const ATTRIBUTES: Words = Words(
    "id ids name names file filename path dir url uri endpoint host domain type kind length len size count min max \
     hash hashed hasher digest sha checksum fingerprint thumbprint algorithm alg encoder encoding scheme format \
     policy pattern regex prefix suffix header field label hint prompt message msg error command cmd env var ref arn \
     version ttl timeout expiry expires expiration age time at date address addr mint contract user username email \
     provider method mode source store backend manager issuer audience scope alias uuid guid index usage sid public \
     rs go py js ts tsx jsx java rb php c h json yml yaml toml md txt pem pub html css lock",
);
/// Before `key` or `token`, these rule a secret out.
const HARMLESS_OWNERS: Words = Words(
    "next prev page pagination continuation cursor sync cancel cancellation resume public pub publishable site \
     cache idempotency partition sort row foreign object storage lock dedupe gpg host verifying \
     verification trace",
);
const PASSWORD_OWNERS: Words = Words(
    "db database mysql pg postgres redis mongo smtp mail email ftp ssh admin root user auth proxy store key require \
     bind wpa rcon become sudo",
);
const TOKEN_OWNERS: Words =
    Words("access refresh auth api bearer session security private bot secret app oauth personal");
const KEY_OWNERS: Words = Words(
    "api secret access account auth master encryption signing subscription private priv client app license shared \
     admin service role preshared unseal recovery",
);

/// A telling name in a text.
pub(in crate::secrets) struct Name {
    /// With its leading dashes, if it is a flag.
    pub(in crate::secrets) span: Range<usize>,
    pub(in crate::secrets) keyword: Keyword,
    pub(in crate::secrets) sign: Sign,
    pub(in crate::secrets) is_upper_case: bool,
    /// Whether more words follow the keyword, as in `token.expired` or `API_KEY_MISTRAL`.
    pub(in crate::secrets) has_more_words: bool,
    pub(in crate::secrets) is_plural: bool,
    /// Whether it is no more than `key`, which maps, caches and tables use for what is not secret.
    pub(in crate::secrets) is_plain_key: bool,
}

/// Where the name ends whose keyword is at `keyword`, or `None` if that is only the start of a longer word.
pub(in crate::secrets) fn end(text: &[u8], keyword: &Range<usize>) -> Option<usize> {
    let after = keyword.end + usize::from(is_plural(text, keyword.end));
    let next = byte(text, after);
    let starts_word = text[after - 1].is_ascii_lowercase() || byte(text, after + 1).is_ascii_lowercase();
    if next.is_ascii_lowercase() || (next.is_ascii_uppercase() && !starts_word) {
        return None;
    }
    let end = run_end(text, after, 48, is_name);
    Some(end - text[after..end].iter().rev().take_while(|b| b".-".contains(b)).count())
}

/// Whether an `s` in the keyword's own letter case follows its end. In `tokenSecret` the `S` starts a word.
fn is_plural(text: &[u8], end: usize) -> bool {
    byte(text, end) == if text[end - 1].is_ascii_lowercase() { b's' } else { b'S' }
}

impl Name {
    /// The name that has `keyword` at `anchor` and ends at `end`, if it can name a secret.
    pub(in crate::secrets) fn read(
        text: &[u8],
        keyword: Keyword,
        anchor: Range<usize>,
        end: usize,
    ) -> Option<Self> {
        let word_start = anchor.start + usize::from(text[anchor.start] == b'_');
        let start = run_start(text, word_start, 64, is_name);
        let spelling = &text[start..end];
        let is_upper_case = is_upper_case(&text[word_start..end]);
        // A type, such as `AWS::IAM::AccessKey`. Constants are in capitals, and Puppet's settings in small letters.
        if text[..start].ends_with(b"::") && text[start].is_ascii_uppercase() && !is_upper_case {
            return None;
        }
        // In prose and in a table's heading, a space parts the words: `API key`.
        let is_spaced = start == word_start && byte_before(text, start) == b' ';
        let before = if is_spaced { run_start(text, start - 1, 16, is_name) } else { start };
        let owner = words(&text[before..word_start]).last().unwrap_or_default();
        let in_query = matches!(byte_before(text, start), b'?' | b'&' | b';') && byte(text, end) == b'=';
        let is_variable = is_upper_case && start < word_start;
        let is_glued = byte_before(text, word_start).is_ascii_alphabetic()
            && text[word_start - 1].is_ascii_uppercase() == text[word_start].is_ascii_uppercase();
        let is_assigned = b"=:\"'".contains(&byte(text, skip_blanks(text, end)));
        let owned_by = |owners: Words| owners.has(owner);

        let (kind, strength) = match keyword {
            // Assemblers have mnemonics too, and only a wallet's is put in a variable.
            Keyword::Password if !is_upper_case && contains(&text[anchor.clone()], "mnemonic") => {
                return None;
            }
            Keyword::Password => ("password", Strength::Password),
            Keyword::ShortPassword if owned_by(PASSWORD_OWNERS) => ("password", Strength::Password),
            Keyword::Secret => ("secret", Strength::Secret),
            Keyword::Token | Keyword::Key if !is_spaced && owned_by(HARMLESS_OWNERS) => return None,
            // `_PAT` also ends the names of patterns.
            Keyword::Token if word_start > anchor.start => ("token", Strength::Weak),
            Keyword::Token
                if owned_by(TOKEN_OWNERS) || in_query || is_upper_case || spelling.starts_with(b"--") =>
            {
                ("token", Strength::Secret)
            }
            Keyword::Token => ("token", Strength::Weak),
            Keyword::Key if contains(spelling, "aws") && contains(spelling, "secret") => {
                ("aws-secret-key", Strength::Secret)
            }
            Keyword::Key if owned_by(KEY_OWNERS) => ("api-key", Strength::Secret),
            Keyword::Authorization => ("token", Strength::Weak),
            Keyword::Cookie => ("cookie", Strength::Weak),

            Keyword::Credential if !is_glued || is_upper_case || text[word_start].is_ascii_uppercase() => {
                ("credential", Strength::Weak)
            }
            // The rest are short, and end many words: `monkey`, `bypass`, `OLDPWD`.
            _ if is_glued => return None,
            // A test runner's verdict, as in `PASS: TestSha256`.
            Keyword::ShortPassword if spelling == b"PASS" && byte(text, end) != b'=' => return None,
            Keyword::ShortPassword if is_variable || in_query => ("password", Strength::Password),
            Keyword::ShortPassword if is_assigned => ("password", Strength::Secret),
            Keyword::ShortPassword => ("password", Strength::Weak),
            Keyword::Key => ("api-key", Strength::Weak),
            Keyword::Signature if in_query || is_variable => ("signature", Strength::Weak),
            Keyword::Signature | Keyword::Credential => return None,
        };

        let rest = &text[anchor.end..end];
        let is_plural = is_plural(text, anchor.end);
        let later_words = || words(&rest[usize::from(is_plural)..]);
        if later_words().any(|word| ATTRIBUTES.has(word)) {
            return None;
        }
        let has_more_words = later_words().any(|word| !QUALIFIERS.has(word));
        let is_plain_key =
            keyword == Keyword::Key && !is_upper_case && (strength == Strength::Weak || has_more_words);
        let strength = match strength {
            Strength::Password if has_more_words && is_upper_case => Strength::Secret,
            _ if has_more_words || is_plural && later_words().next().is_none() => Strength::Weak,
            _ => strength,
        };
        Some(Self {
            span: start..end,
            keyword,
            sign: Sign { kind, strength },
            is_upper_case,
            has_more_words,
            is_plural,
            is_plain_key,
        })
    }

    pub(in crate::secrets) fn is_flag(&self, text: &[u8]) -> bool {
        text[self.span.start] == b'-' && !self.is_upper_case
    }
}
