//! Telling a spent plan from other errors of a model's API, and reading when it resets.

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

/// How the vendors say that a plan or a balance is used up, in lower case.
const SPENT: &[&str] = &[
    "usage limit",
    "usage_limit_",
    "account's rate limit",
    "account_rate_limit",
    "free_tier_limit",
    "hit your limit",
    "session limit",
    "weekly limit",
    "hour limit reached",
    "out of extra usage",
    "credit balance is too low",
    "insufficient_quota",
    "exceeded your current quota",
    "exhausted your capacity",
    "exhausted your daily quota",
];
/// How they say that a limit passes within moments, though the rest of the message reads like a spent plan.
const PASSING: &[&str] = &["per minute", "perminute", "suggested retry after", "not your usage limit"];

/// What one answer of a model's API says of the person's plan.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    /// When the answer came.
    pub at: Timestamp,
    /// Whether the request was refused because the plan is used up.
    pub is_spent: bool,
    /// When the plan's fullest window starts anew.
    pub resets: Option<Timestamp>,
    /// How much of that window is used.
    pub used_percent: Option<f64>,
}

impl Quota {
    /// A request was answered.
    pub fn available(at: Timestamp) -> Self {
        Self { at, is_spent: false, resets: None, used_percent: None }
    }

    /// A request was refused because the plan is used up. A reset that is not after the refusal is ignored.
    pub fn spent(at: Timestamp, resets: Option<Timestamp>) -> Self {
        Self { is_spent: true, resets: resets.filter(|resets| *resets > at), ..Self::available(at) }
    }

    /// The spent plan that an API's error reports; `None` for an overload, a passing limit or any other error.
    ///
    /// Give it only text that the agent recorded as an error: a model can write the same words.
    ///
    /// ```
    /// use session_core::agent::Quota;
    /// let at = "2027-01-02T15:00:00Z".parse()?;
    /// let quota = Quota::from_error("You have exhausted your capacity. Your quota will reset after 2h0m0s.", at);
    /// assert_eq!(quota.unwrap().resets, Some("2027-01-02T17:00:00Z".parse()?));
    /// assert_eq!(Quota::from_error("529 Overloaded", at), None);
    /// # Ok::<(), jiff::Error>(())
    /// ```
    pub fn from_error(error: &str, at: Timestamp) -> Option<Self> {
        let error = error.to_lowercase().replace('’', "'");
        let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| error.contains(phrase));
        (has_any(SPENT) && !has_any(PASSING)).then(|| Self::spent(at, reset_in(&error, at)))
    }
}

/// The reset that an error in lower case names.
fn reset_in(error: &str, at: Timestamp) -> Option<Timestamp> {
    let after = |words: &str| error.split_once(words).map(|(_, rest)| rest);
    let unix = after("\"resets_at\"").or(after("limit reached|")).and_then(|rest| {
        let digits = rest.trim_start_matches([':', ' ']).split(|c: char| !c.is_ascii_digit()).next()?;
        Timestamp::from_second(digits.parse().ok()?).ok()
    });
    let delay = || at.checked_add(duration(after("reset after ").or(after("try again in "))?)?).ok();
    let clock = || clock_time(after("resets ").or(after("try again at "))?, at);
    unix.or_else(delay).or_else(clock)
}

/// Reads "1h59m52s." or "~45 min." up to the end of its sentence.
fn duration(text: &str) -> Option<SignedDuration> {
    let sentence = text.split([']', '\n', '"']).next()?.split(". ").next()?;
    sentence.trim_matches(['~', '.', ' ']).parse().ok()
}

/// Reads "1pm (europe/rome)", "jan 5 at 1:30pm (utc)" or "jan 5th, 2027 6:47 pm" as the first such time after `at`.
fn clock_time(text: &str, at: Timestamp) -> Option<Timestamp> {
    let (before, is_pm) = text.char_indices().take(40).find_map(|(index, _)| {
        let (before, rest) = text.split_at(index);
        let follows_number = before.trim_end().ends_with(|c: char| c.is_ascii_digit());
        (follows_number && (rest.starts_with("am") || rest.starts_with("pm")))
            .then(|| (before, rest.starts_with("pm")))
    })?;
    let words: Vec<_> = before.split([' ', ',']).filter(|word| !word.is_empty()).collect();
    let (clock, date) = words.split_last()?;
    let (hour, minute) = clock.split_once(':').unwrap_or((clock, "0"));
    let hour = hour.parse::<i8>().ok()? % 12 + if is_pm { 12 } else { 0 };
    let time = Time::new(hour, minute.parse().ok()?, 0, 0).ok()?;

    let named = text.split_once('(').and_then(|(_, rest)| TimeZone::get(rest.split_once(')')?.0).ok());
    let zone = named.unwrap_or_else(TimeZone::system);
    let today = zone.to_datetime(at).date();
    let days = match date {
        [month, day, ..] => {
            let day = day.trim_end_matches(char::is_alphabetic);
            let in_year = |year: i16| Date::strptime("%Y %b %d", format!("{year} {month} {day}")).ok();
            [in_year(today.year()), in_year(today.year() + 1)]
        }
        _ => [Some(today), today.tomorrow().ok()],
    };
    // The message drops the seconds, so the named minute may have begun already.
    let end_of_minute = |time: Timestamp| time.checked_add(SignedDuration::from_mins(1)).ok();
    let times = days.into_iter().flatten().filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok());
    times.flat_map(|time| [Some(time), end_of_minute(time)]).flatten().find(|time| *time > at)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(error: &str) -> Option<Option<String>> {
        let quota = Quota::from_error(error, "2027-01-02T15:00:30Z".parse().unwrap());
        quota.map(|quota| quota.resets.map(|resets| resets.to_string()))
    }

    #[test]
    fn a_spent_plan_is_read_with_its_reset() {
        for (error, resets) in [
            ("You've hit your limit · resets 5pm (Europe/Rome)", "2027-01-02T16:00:00Z"),
            ("You’ve hit your session limit · resets 1:30am (UTC)", "2027-01-03T01:30:00Z"),
            ("You've hit your limit · resets 3pm (UTC)", "2027-01-02T15:01:00Z"),
            ("You've hit your weekly limit · resets Jan 5 at 12pm (UTC)", "2027-01-05T12:00:00Z"),
            (
                "You've hit your usage limit. Try again at Feb 3rd, 2027 6:47 PM (UTC).",
                "2027-02-03T18:47:00Z",
            ),
            ("Claude AI usage limit reached|1798915424", "2027-01-02T18:43:44Z"),
            (r#"{"type": "usage_limit_reached", "resets_at": 1798915424}"#, "2027-01-02T18:43:44Z"),
            (
                "You have hit your ChatGPT usage limit (plus plan). Try again in ~45 min.",
                "2027-01-02T15:45:30Z",
            ),
            (
                "[You have exhausted your capacity. Your quota will reset after 1h0m5s.]\nMore",
                "2027-01-02T16:00:35Z",
            ),
        ] {
            assert_eq!(read(error), Some(Some(resets.into())), "{error}");
        }
    }

    #[test]
    fn a_reset_that_is_missing_past_or_garbled_is_unknown() {
        for error in [
            "This request would exceed your account's rate limit. Please try again later.",
            r#"{"type":"usage_limit_reached","resets_at":5}"#,
            "You've hit your limit · resets 99:99pm",
            "usage limit; try again in 99999999999999h",
        ] {
            assert_eq!(read(error), Some(None), "{error}");
        }
    }

    #[test]
    fn overloads_and_passing_limits_are_no_spent_plan() {
        for error in [
            r#"529 {"type":"overloaded_error","message":"Overloaded"}"#,
            "429 This request would exceed your organization's rate limit of 50,000 input tokens per minute.",
            "Server is temporarily limiting requests (not your usage limit)",
            "You exceeded your current quota.\nSuggested retry after 34s.",
            "exceeded retry limit, last status: 429 Too Many Requests",
        ] {
            assert_eq!(read(error), None, "{error}");
        }
    }
}
