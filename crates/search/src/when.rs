//! Times as people type and read them.

use std::str::FromStr;

use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};

/// An instant, or a whole day in the local time zone.
///
/// ```
/// let since = "3d".parse::<search::When>()?.start("2027-01-05T12:00Z".parse()?)?;
/// assert_eq!(since.to_string(), "2027-01-02T12:00:00Z");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone, Copy)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum When {
    Instant(Timestamp),
    Local(DateTime),
    Day(Date),
    DaysAgo(i8),
    Ago(Span),
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim().to_lowercase();
        let days_ago = ["today", "yesterday"]
            .iter()
            .position(|word| *word == text)
            .map(|days| Self::DaysAgo(days as i8));
        days_ago
            .or_else(|| text.parse().ok().map(Self::Instant))
            .or_else(|| text.parse().ok().filter(|_| text.contains(':')).map(Self::Local))
            .or_else(|| text.parse().ok().map(Self::Day))
            .or_else(|| text.parse().ok().map(|span: Span| Self::Ago(span.abs())))
            .ok_or("give a date (2027-01-31), a time (2027-01-31T14:00), an age (3d, 12h, 2w), `today` or `yesterday`")
    }
}

impl When {
    /// Its first instant.
    pub fn start(self, now: Timestamp) -> Result<Timestamp, jiff::Error> {
        self.instant(now, 0)
    }

    /// The first instant after it.
    pub fn end(self, now: Timestamp) -> Result<Timestamp, jiff::Error> {
        self.instant(now, 1)
    }

    fn instant(self, now: Timestamp, days_later: i8) -> Result<Timestamp, jiff::Error> {
        let now = now.to_zoned_datetime(TimeZone::system());
        let zone = now.time_zone().clone();
        let zoned = match self {
            Self::Instant(instant) => return Ok(instant),
            Self::Local(time) => time.to_zoned_datetime(zone),
            Self::Day(day) => day.checked_add(days_later.days())?.to_zoned_datetime(zone),
            Self::DaysAgo(days) => {
                now.date().checked_add((days_later - days).days())?.to_zoned_datetime(zone)
            }
            Self::Ago(span) => now.checked_sub(span),
        };
        Ok(zoned?.timestamp())
    }
}
