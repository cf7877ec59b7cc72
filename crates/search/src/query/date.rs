//! Dates in a question: `the migration in March`. A turn of that time matches as if it had the word.

use jiff::civil::Date;

use super::parse::{Clause, Style};

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
/// People misremember days, and speak of things some days after they happened.
const DAYS_OFF: u16 = 3;

/// What one word of a date says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DatePart {
    Day { month: i8, day: i8 },
    Month(i8),
    Year(i16),
}

impl DatePart {
    pub fn covers(self, date: Date) -> bool {
        match self {
            Self::Day { month, day } => Date::new(date.year(), month, day)
                .is_ok_and(|named| named.day_of_year().abs_diff(date.day_of_year()) <= DAYS_OFF),
            Self::Month(month) => date.month() == month,
            Self::Year(year) => date.year() == year,
        }
    }
}

/// Marks each month's name among `clauses`, and a day and a year that stand beside it.
pub fn mark(clauses: &mut [Clause], text: &str) {
    let word = |clause: &Clause| {
        (clause.style != Style::Quoted && clause.words.len() == 1).then(|| clause.first().whole.clone())
    };
    let words: Vec<_> = clauses.iter().map(|clause| word(clause).unwrap_or_default()).collect();
    for (at, word) in words.iter().enumerate() {
        let Some((month, _)) = (1..).zip(MONTHS).find(|(_, name)| name == word) else { continue };
        let mut is_month = word != "may"
            || at > 0
                && (text[clauses[at].span()].starts_with('M') || ["in", "last"].contains(&&*words[at - 1]));
        for near in at.saturating_sub(2)..words.len().min(at + 3) {
            let digits = ["st", "nd", "rd", "th"].iter().find_map(|ending| words[near].strip_suffix(ending));
            clauses[near].date = match digits.unwrap_or(&words[near]).parse::<i16>() {
                Ok(day @ 1..=31) if near <= at + 1 => Some(DatePart::Day { month, day: day as i8 }),
                Ok(year @ 1970..=2999) if near > at => Some(DatePart::Year(year)),
                _ => continue,
            };
            is_month = true;
        }
        clauses[at].date = is_month.then_some(DatePart::Month(month));
    }
}
