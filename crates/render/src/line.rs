//! Styled lines, which a pager and the picker both draw.

use std::fmt;

use anstyle::{Ansi256Color, AnsiColor, Style};
use segue::Segue;
use segue::core::AgentId;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// What a piece of text is. Its colours read on light and dark backgrounds alike.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it all")]
pub enum Tone {
    Plain,
    Strong,
    Faint,
    Aside,
    Code,
    Added,
    Removed,
    Warning,
    Person,
    /// An agent's name, with its number in the 256-colour palette.
    Agent(u8),
}

impl Tone {
    /// The tone of an agent's name.
    pub fn of_agent(segue: &Segue, agent: AgentId) -> Self {
        const MID_TONES: [u8; 12] = [166, 35, 33, 168, 135, 136, 37, 64, 98, 131, 67, 101];
        let place = segue.installations().iter().position(|each| each.id() == agent);
        place.map_or(Self::Strong, |place| Self::Agent(MID_TONES[place % MID_TONES.len()]))
    }

    /// How a terminal shows it.
    pub fn style(self) -> Style {
        match self {
            Self::Plain => Style::new(),
            Self::Strong => Style::new().bold(),
            Self::Faint => Style::new().dimmed(),
            Self::Aside => Style::new().dimmed().italic(),
            Self::Code => Ansi256Color(31).on_default(),
            Self::Added => AnsiColor::Green.on_default(),
            Self::Removed => AnsiColor::Red.on_default(),
            Self::Warning => Ansi256Color(172).on_default(),
            Self::Person => Ansi256Color(69).on_default().bold(),
            Self::Agent(colour) => Ansi256Color(colour).on_default().bold(),
        }
    }
}

/// Text in one tone, with no line break and no control character but tabs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Span {
    /// What it is.
    pub tone: Tone,
    /// What it says.
    pub text: String,
}

/// One line. It displays with escape codes for its tones.
///
/// ```
/// use render::{Line, Tone};
/// let lines = Line::of(Tone::Plain, "fix the cart total").wrap(12);
/// assert_eq!(lines.iter().map(Line::text).collect::<Vec<_>>(), ["fix the cart", "total"]);
/// ```
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Line(pub Vec<Span>);

impl Line {
    /// A line of one span.
    pub fn of(tone: Tone, text: impl Into<String>) -> Self {
        Self::default().with(tone, text)
    }

    /// The same, with more text.
    pub fn with(mut self, tone: Tone, text: impl Into<String>) -> Self {
        self.0.extend(Some(Span { tone, text: text.into() }).filter(|span| !span.text.is_empty()));
        self
    }

    /// Its text without tones.
    pub fn text(&self) -> String {
        self.0.iter().map(|span| span.text.as_str()).collect()
    }

    /// How many columns it takes.
    pub fn width(&self) -> usize {
        self.0.iter().map(|span| span.text.width()).sum()
    }

    /// Breaks it to `width` columns, at spaces where it can. Tabs become spaces.
    pub fn wrap(mut self, width: usize) -> Vec<Self> {
        for span in self.0.iter_mut().filter(|span| span.text.contains('\t')) {
            span.text = span.text.replace('\t', "    ");
        }
        if self.width() <= width {
            return vec![self];
        }
        let chars: Vec<_> =
            self.0.iter().flat_map(|span| span.text.chars().map(|c| (span.tone, c))).collect();
        let (mut rest, mut lines) = (chars.as_slice(), Vec::new());
        while !rest.is_empty() {
            let mut used = 0;
            let overflow = rest.iter().position(|(_, c)| {
                used += c.width().unwrap_or(0);
                used > width
            });
            let (end, next) = overflow.map_or((rest.len(), rest.len()), |overflow| {
                let space = rest[..=overflow].iter().rposition(|(_, c)| *c == ' ');
                let space = space.filter(|space| *space > overflow / 2);
                space.map_or((overflow.max(1), overflow.max(1)), |space| (space, space + 1))
            });
            let runs = rest[..end].chunk_by(|a, b| a.0 == b.0);
            let spans = runs.map(|run| Span { tone: run[0].0, text: run.iter().map(|(_, c)| c).collect() });
            lines.push(Self(spans.collect()));
            rest = &rest[next..];
        }
        lines
    }
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|Span { tone, text }| write!(f, "{0}{text}{0:#}", tone.style()))
    }
}
