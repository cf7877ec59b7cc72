//! Texts with generated secrets, from the tables in `fixtures/secrets`. No whole key sits in the source.

/// The forms that the masking was written against.
pub const FORMS: &str = include_str!("../../../fixtures/secrets/forms.txt");
/// Forms that were written after it, as a test of how well it generalises.
pub const LATER_FORMS: &str = include_str!("../../../fixtures/secrets/later-forms.txt");
/// Texts that hold no secret.
pub const ORDINARY: &str = include_str!("../../../fixtures/secrets/ordinary.txt");

const ALPHANUMERIC: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const COMMON_SYMBOLS: &str = "!@#$%^&*";
const ALL_PUNCTUATION: &str = r##"!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~"##;

/// A text, and the secrets in it.
#[derive(Debug, Clone)]
pub struct Sample {
    /// What it was generated from.
    pub form: String,
    /// Text that must stay, and then a secret, in turn.
    pieces: Vec<String>,
}

impl Sample {
    /// The text, with its secrets.
    pub fn text(&self) -> String {
        self.pieces.concat()
    }

    /// The secrets, as the text spells them.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        self.pieces.iter().skip(1).step_by(2).map(String::as_str)
    }

    /// The text with `█` for each secret, as [`blot_masks`] gives it after a perfect masking.
    pub fn blotted(&self) -> String {
        self.pieces.iter().step_by(2).map(String::as_str).collect::<Vec<_>>().join("█")
    }
}

/// `text` with `█` for each mask.
pub fn blot_masks(text: &str) -> String {
    let mut pieces = text.split("[REDACTED:");
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |all, piece| all + "█" + piece.split_once(']').map_or(piece, |(_, rest)| rest))
}

/// One sample of each form in a table. The same seed gives the same secrets.
pub fn samples(table: &str, seed: u64) -> Vec<Sample> {
    let mut random = fastrand::Rng::with_seed(seed);
    let forms = table.lines().filter(|line| !line.is_empty() && !line.starts_with("##"));
    let sample = |form: &str| {
        let text = fill(form, &mut random).replace('⏎', "\n").replace('⇥', "\t").replace('␛', "\x1b");
        Sample { form: form.into(), pieces: text.split(['«', '»']).map(Into::into).collect() }
    };
    forms.map(sample).collect()
}

/// Replaces each generator, such as `<a24>`, by random characters.
fn fill(form: &str, random: &mut fastrand::Rng) -> String {
    let form = form.replace("<uuid>", "<h8>-<h4>-4<h3>-a<h3>-<h12>");
    let mut pieces = form.split('<');
    let first = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(first, |text, piece| {
        let generator = piece.split_once('>').and_then(|(name, rest)| {
            let (letter, length) = name.split_at_checked(1)?;
            Some((alphabet(letter)?, length.parse().ok()?, rest))
        });
        match generator {
            Some((alphabet, length, rest)) => text + &draw(&alphabet, length, random) + rest,
            None => text + "<" + piece,
        }
    })
}

fn alphabet(letter: &str) -> Option<String> {
    let (small, capitals, digits) = (&ALPHANUMERIC[..26], &ALPHANUMERIC[26..52], &ALPHANUMERIC[52..]);
    let parts = match letter {
        "a" => [ALPHANUMERIC, ""],
        "h" => ["abcdef", digits],
        "u" => [ALPHANUMERIC, "-_"],
        "b" => [ALPHANUMERIC, "+/"],
        "l" => [small, digits],
        "C" => [capitals, digits],
        "d" => [digits, ""],
        "p" => [ALPHANUMERIC, COMMON_SYMBOLS],
        _ => return None,
    };
    Some(parts.concat())
}

fn draw(alphabet: &str, length: usize, random: &mut fastrand::Rng) -> String {
    (0..length).filter_map(|_| random.choice(alphabet.bytes()).map(char::from)).collect()
}

/// `count` passwords of 12 to 32 characters, each in env, YAML and JSON form. A third of them have only letters and
/// digits, a third also `!@#$%^&*`, and a third all punctuation.
pub fn passwords(count: usize, seed: u64) -> Vec<Sample> {
    let mut random = fastrand::Rng::with_seed(seed);
    let alphabets = ["", COMMON_SYMBOLS, ALL_PUNCTUATION].map(|symbols| [ALPHANUMERIC, symbols].concat());
    let in_each_form = |alphabet: &String| {
        let password = draw(alphabet, random.usize(12..=32), &mut random);
        let json = serde_json::Value::from(password.as_str()).to_string();
        [
            ("env", ["DB_PASSWORD=", &password, ""]),
            ("YAML", ["db:\n  password: ", &password, ""]),
            ("JSON", [r#"{"user": "app", "password": ""#, &json[1..json.len() - 1], r#""}"#]),
        ]
        .map(|(form, pieces)| Sample { form: form.into(), pieces: pieces.map(Into::into).into() })
    };
    alphabets.iter().cycle().take(count).flat_map(in_each_form).collect()
}
