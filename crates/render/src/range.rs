use std::str::FromStr;

use segue::core::Transcript;

/// Turn numbers from 1, both ends included: `N`, `A..B`, `A..`, `..B` or `..`.
///
/// ```
/// let range: render::TurnRange = "3..5".parse()?;
/// assert!(range.contains(5) && !range.contains(6));
/// # Ok::<(), render::RangeError>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct TurnRange {
    first: usize,
    last: usize,
}

/// Why some text is not a [`TurnRange`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each displays as its explanation")]
pub enum RangeError {
    #[error("give a turn's number, from 1, or a range such as 3..5, 3.. or ..5")]
    Malformed,
    #[error("the range ends before it starts; put the earlier turn first")]
    Backwards,
}

impl TurnRange {
    /// Every turn.
    pub const ALL: Self = Self { first: 1, last: usize::MAX };

    /// Its first turn.
    pub fn first(self) -> usize {
        self.first
    }

    /// Refuses a range that starts after the transcript's last turn. One may end after it.
    pub fn check(self, transcript: &Transcript) -> Result<(), segue::Error> {
        let (turn, turns) = (self.first, transcript.turns().count());
        if turn > turns {
            return Err(segue::Error::NoSuchTurn { session: transcript.session.clone(), turn, turns });
        }
        Ok(())
    }

    /// Whether `turn` is in it.
    pub fn contains(self, turn: usize) -> bool {
        (self.first..=self.last).contains(&turn)
    }
}

impl FromStr for TurnRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        let number = |text: &str| text.trim().parse().ok().filter(|n| *n > 0).ok_or(RangeError::Malformed);
        let end = |text: &str, open| if text.trim().is_empty() { Ok(open) } else { number(text) };
        let (first, last) = match text.split_once("..=").or(text.split_once("..")) {
            Some((first, last)) => (end(first, 1)?, end(last, usize::MAX)?),
            None => (number(text)?, number(text)?),
        };
        if first <= last { Ok(Self { first, last }) } else { Err(RangeError::Backwards) }
    }
}
