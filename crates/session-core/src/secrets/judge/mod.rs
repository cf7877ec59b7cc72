//! Whether a value is a secret, given the name that points to it and the place where it stands.
//!
//! | Value | Is a secret |
//! |---|---|
//! | Generated, such as `q7Rk2xVb9TzLm4Wd` | Wherever a telling name points to it |
//! | Chosen by a person, such as `hunter2` | Only in settings, URLs and commands |
//! | A reference, placeholder, type, version, common word or default | Never |

mod files;
pub(super) mod names;
pub(super) mod spelling;
mod stand_ins;

pub(super) use self::files::FileKind;
use self::spelling::{is_common_word, is_patterned, randomness, reads_as_words, words};
use crate::secrets::bytes::{Words, has_digit, is_name, is_token};

/// Words that make a phrase a sentence about a password, and not a passphrase.
const GRAMMAR: Words =
    Words("a an the is are be was must should not no of to for in or and if with at de required");

/// What a name, a flag or a column says of its value.
#[derive(Clone, Copy)]
pub(super) struct Sign {
    pub(super) kind: &'static str,
    pub(super) strength: Strength,
}

impl Sign {
    pub(super) const PASSWORD: Self = Self { kind: "password", strength: Strength::Password };
    pub(super) const TOKEN: Self = Self { kind: "token", strength: Strength::Secret };
}

/// How sure a name is that its value is a secret.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub(super) enum Strength {
    /// The name has other uses: a lexer has tokens, and a map has keys.
    Weak,
    /// It names something that a service usually issues.
    Secret,
    /// It names something that a person may have chosen.
    Password,
}

/// The syntax in which a value stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    /// Where nothing but a literal can stand: an env file, a URL or a command.
    Literal,
    /// A line of YAML, JSON, TOML or INI, which a line of a program may resemble.
    Setting,
    /// A program, or prose.
    Code,
}

/// What kind of secret a value is.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Verdict {
    Generated,
    Chosen,
}

/// The verdict on `value`, or `None` if it is no secret.
pub(super) fn judge(value: &[u8], strength: Strength, place: Place) -> Option<Verdict> {
    let value = &value[..value.len().min(128)];
    let may_be_chosen = place != Place::Code && strength != Strength::Weak;
    let shortest = match (strength, may_be_chosen) {
        (Strength::Password, true) => 6,
        (Strength::Password, false) | (Strength::Secret, true) => 8,
        (Strength::Secret, false) => 12,
        (Strength::Weak, _) => 16,
    };
    if value.len() < shortest || stand_ins::is_stand_in(value) {
        None
    } else if is_generated(value, strength, place) {
        Some(Verdict::Generated)
    } else {
        (may_be_chosen && is_chosen(value, strength, place)).then_some(Verdict::Chosen)
    }
}

fn is_generated(value: &[u8], strength: Strength, place: Place) -> bool {
    let has_alphabet = match strength {
        Strength::Weak => value.iter().all(|&b| is_token(b)),
        _ => value.iter().all(u8::is_ascii_graphic),
    };
    // A name such as `tls_aes_128_gcm` is all abbreviations, and none of its parts is long.
    let has_long_part = value.split(|b| b"_.:".contains(b)).any(|part| part.len() >= 8)
        || !value.iter().all(|&b| is_name(b) || b == b':');
    let is_snake_case = value.contains(&b'_') && value.iter().all(|&b| b.is_ascii_lowercase() || b == b'_');
    let least = match strength {
        _ if is_snake_case => 40.0,
        Strength::Password => 8.0,
        _ => 12.0,
    };
    let is_long_and_random = |run: &[u8]| run.len() >= 20 && randomness(run) > least;
    has_alphabet
        && has_long_part
        && value.iter().any(u8::is_ascii_alphabetic)
        && (randomness(value) > least || value.split(|b| !b.is_ascii_alphanumeric()).any(is_long_and_random))
        && !(place == Place::Code && is_patterned(value))
}

fn is_chosen(value: &[u8], strength: Strength, place: Place) -> bool {
    let (is_password, is_literal) = (strength == Strength::Password, place == Place::Literal);
    let has_symbol = value.iter().any(|&b| b.is_ascii_punctuation() && !is_name(b) && b != b':');
    let word_count = words(value).count();
    if stand_ins::is_well_known(value) {
        false
    } else if value.contains(&b' ') {
        let is_sentence =
            stand_ins::is_telling(value) || value.split(|&b| b == b' ').any(|word| GRAMMAR.has(word));
        is_password && !is_sentence && (is_literal || value[0].is_ascii_lowercase())
    } else if word_count == 0 {
        is_password && (is_literal || value.is_ascii())
    } else if has_symbol {
        // Not a field of a query or a phrase about secrets, such as `name=value` or `lock&key`.
        let value: &[u8] = &percent_encoding::percent_decode(value).collect::<Vec<_>>();
        let is_small_letters = !value.iter().any(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
        !(is_small_letters
            && value.iter().any(|b| b"=&".contains(b))
            && words(value).all(|word| word.len() == 2 || is_common_word(word)))
    } else if has_digit(value) {
        !(is_label(value) && value.iter().any(|b| b"-_.:".contains(b)))
    } else if !value.is_ascii() {
        is_literal
    } else if is_label(value) && word_count > 1 {
        false
    } else if words(value).all(is_common_word) {
        // Two words are more often a name, such as `read-only`.
        word_count >= 3 && (is_password || is_literal) || is_password && is_literal
    } else {
        // In a setting, `Wachtwoord` is a translation and `newpasswd` a variable.
        let is_one_small_word = value.iter().all(u8::is_ascii_lowercase) && !is_label(value);
        let is_phrase = word_count >= 3 && value.contains(&b'-');
        let is_name_of_words =
            reads_as_words(value) && words(value).all(|word| word.len() >= 3 && word[1].is_ascii_lowercase());
        is_literal || is_password && (is_one_small_word || is_phrase || !is_name_of_words)
    }
}

/// Whether `value` is the name of a secret, as in `db-credentials` or `X-Api-Key`.
fn is_label(value: &[u8]) -> bool {
    stand_ins::is_telling(value) && reads_as_words(value)
}
