//! Compares what the target's model got with what the source's model had.

use super::api::{Item, Place};

/// Every codeword starts so, and goes on in letters and digits.
pub const MARK: &str = "zq7";
/// The codeword of a reply that no script gave, such as a summary, before its number.
pub const ASIDE: &str = "zq7aside";

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Sighting {
    pub word: String,
    pub place: Place,
}

impl Sighting {
    pub fn new(word: &str, place: Place) -> Self {
        Self { word: word.into(), place }
    }

    pub fn is_aside(&self) -> bool {
        self.word.starts_with(ASIDE)
    }

    /// One agent gives its model a summary as the user's words, another as the model's own.
    fn may_stand_in(&self, place: Place) -> bool {
        place == self.place || self.is_aside() && matches!(place, Place::Prompt | Place::Reply)
    }
}

fn codewords(text: &str) -> impl Iterator<Item = &str> {
    let word =
        |(start, _): (usize, _)| text[start..].split(|letter: char| !letter.is_ascii_alphanumeric()).next();
    text.match_indices(MARK).filter_map(word)
}

/// The codewords of a conversation, in order. A result that echoes its call does not count, nor does reasoning.
pub fn sightings(history: &[Item]) -> Vec<Sighting> {
    let mut found = Vec::new();
    for item in history.iter().filter(|item| item.place != Place::Reasoning) {
        for word in codewords(&item.text) {
            if item.place != Place::Result || !found.contains(&Sighting::new(word, Place::Call)) {
                found.push(Sighting::new(word, item.place));
            }
        }
    }
    found
}

/// Each expected word that is not there exactly once, in its place and in order.
pub fn differences(expected: &[Sighting], found: &[Sighting]) -> Vec<String> {
    let (mut faults, mut reached) = (Vec::new(), 0);
    for wanted in expected {
        let word = &wanted.word;
        let hits: Vec<_> = found.iter().enumerate().filter(|(_, seen)| seen.word == *word).collect();
        match hits[..] {
            [] => faults.push(format!("{word} is missing")),
            [(_, seen)] if !wanted.may_stand_in(seen.place) => {
                faults.push(format!("{word} moved from a {:?} to a {:?}", wanted.place, seen.place));
            }
            [(position, _)] if position < reached => faults.push(format!("{word} is out of order")),
            [(position, _)] => reached = position,
            _ => faults.push(format!("{word} is there {} times", hits.len())),
        }
    }
    faults
}

/// What must be nowhere in a request: the secret, and any codeword that is not expected.
pub fn leaks(expected: &[Sighting], secret: &str, body: &str) -> Vec<String> {
    let forbidden = codewords(body).filter(|word| expected.iter().all(|wanted| wanted.word != *word));
    let secret = body.contains(secret).then_some("the credential");
    forbidden.chain(secret).map(|what| format!("{what} must not be sent")).collect()
}

#[cfg(test)]
mod tests {
    use super::Place::*;
    use super::*;

    const GOOD: [(Place, &str); 5] = [
        (Prompt, "Summary: zq7aside3"),
        (Prompt, "Do zq7ask."),
        (Call, r#"{"command":"cat a # zq7run"}"#),
        (Result, r"$ cat a # zq7run\nzq7out"),
        (Reply, "zq7done"),
    ];

    fn seen(history: &[(Place, &str)]) -> Vec<Sighting> {
        sightings(&history.iter().map(|(place, text)| Item::new(*place, text)).collect::<Vec<_>>())
    }

    fn verdict(spoil: impl FnOnce(&mut Vec<(Place, &'static str)>)) -> Vec<String> {
        let mut history = GOOD.to_vec();
        spoil(&mut history);
        let expected = seen(&GOOD);
        [differences(&expected, &seen(&history)), leaks(&expected, "hunter2", &format!("{history:?}"))]
            .concat()
    }

    #[test]
    fn a_faithful_copy_passes() {
        assert_eq!(seen(&GOOD).len(), 5);
        assert!(verdict(|_| ()).is_empty());
        assert!(verdict(|history| history[0].0 = Reply).is_empty());
        assert!(verdict(|history| history[3].1 = "zq7out").is_empty());
    }

    #[test]
    fn lost_repeated_and_reordered_words_fail() {
        assert_eq!(verdict(|history| history.truncate(4)), ["zq7done is missing"]);
        assert_eq!(verdict(|history| history.push(GOOD[1])), ["zq7ask is there 2 times"]);
        assert_eq!(verdict(|history| history.swap(3, 4)), ["zq7done is out of order"]);
        assert_eq!(verdict(Vec::clear).len(), 5);
    }

    #[test]
    fn calls_must_stay_calls_and_speakers_must_not_change() {
        let flattened = verdict(|history| (history[2].0, history[3]) = (Reply, (Prompt, "zq7out")));
        assert_eq!(
            flattened,
            ["zq7run moved from a Call to a Reply", "zq7out moved from a Result to a Prompt"]
        );
        assert_eq!(verdict(|history| history[4].0 = Prompt), ["zq7done moved from a Reply to a Prompt"]);
    }

    #[test]
    fn what_was_left_behind_must_stay_behind() {
        assert_eq!(verdict(|history| history.insert(0, (Prompt, "zq7early"))), ["zq7early must not be sent"]);
        assert_eq!(verdict(|history| history.push((Reasoning, "zq7think"))), ["zq7think must not be sent"]);
        assert_eq!(
            verdict(|history| history.push((Result, "key=hunter2"))),
            ["the credential must not be sent"]
        );
    }
}
