//! Unified diffs, for the cards that show an edit.

use std::fmt;

use crate::{Effect, Replacement};

/// One hunk. Displays as unified text with exact counts.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Hunk<'a> {
    /// Its first line's number before the change.
    pub old_start: usize,
    /// Its first line's number after it.
    pub new_start: usize,
    /// Each line with its sign: ` `, `-` or `+`.
    pub lines: Vec<(char, &'a str)>,
}

impl<'a> Hunk<'a> {
    /// The lines that differ between two texts, with the common start and end as context.
    ///
    /// ```
    /// let hunk = session_core::tools::diff::Hunk::between("a\nb", "a\nc");
    /// assert_eq!(hunk.to_string(), "@@ -1,2 +1,2 @@\n a\n-b\n+c\n");
    /// ```
    pub fn between(old: &'a str, new: &'a str) -> Self {
        let split = |text: &'a str| text.split('\n').filter(|_| !text.is_empty()).collect::<Vec<_>>();
        let (old, new) = (split(old), split(new));
        let head = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
        let tail = old[head..].iter().rev().zip(new[head..].iter().rev()).take_while(|(a, b)| a == b).count();
        let (old_end, new_end) = (old.len() - tail, new.len() - tail);
        let runs = [
            (' ', &old[..head]),
            ('-', &old[head..old_end]),
            ('+', &new[head..new_end]),
            (' ', &old[old_end..]),
        ];
        let lines = runs.into_iter().flat_map(|(sign, lines)| lines.iter().map(move |line| (sign, *line)));
        Self { old_start: usize::from(!old.is_empty()), new_start: 1, lines: lines.collect() }
    }

    /// How many lines have this sign.
    pub fn count(&self, sign: char) -> usize {
        self.lines.iter().filter(|(each, _)| *each == sign).count()
    }

    /// How many lines it spans before and after the change.
    pub fn lengths(&self) -> (usize, usize) {
        (self.lines.len() - self.count('+'), self.lines.len() - self.count('-'))
    }

    /// Each line with its sign and its number: in the old file if it was removed, else in the new one.
    pub fn numbered(&self) -> impl Iterator<Item = (char, usize, &'a str)> {
        self.lines.iter().scan((self.old_start, self.new_start), |(old, new), &(sign, text)| {
            let number = if sign == '-' { *old } else { *new };
            *old = old.saturating_add(usize::from(sign != '+'));
            *new = new.saturating_add(usize::from(sign != '-'));
            Some((sign, number, text))
        })
    }

    /// The hunk as one replacement of whole lines.
    pub fn to_replacement(&self) -> Replacement {
        let without = |other: char| {
            let lines = self.lines.iter().filter(|(sign, _)| *sign != other);
            lines.map(|(_, text)| *text).collect::<Vec<_>>().join("\n")
        };
        Replacement { old: without('+'), new: without('-') }
    }

    pub(super) fn write_lines(&self, out: &mut impl fmt::Write) -> fmt::Result {
        self.lines.iter().try_for_each(|(sign, text)| {
            out.write_char(*sign).and(out.write_str(text)).and(out.write_char('\n'))
        })
    }
}

impl fmt::Display for Hunk<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (old, new) = self.lengths();
        writeln!(f, "@@ -{},{old} +{},{new} @@", self.old_start, self.new_start)?;
        self.write_lines(f)
    }
}

/// The diff from its first hunk on.
pub fn without_header(unified: &str) -> Option<&str> {
    if unified.starts_with("@@") { Some(unified) } else { unified.find("\n@@").map(|at| &unified[at + 1..]) }
}

/// The hunks of a unified diff.
pub fn parse(unified: &str) -> Vec<Hunk<'_>> {
    let mut hunks: Vec<Hunk> = Vec::new();
    for line in unified.split_terminator('\n') {
        if let Some(ranges) = line.strip_prefix("@@") {
            let start = |sign| ranges.split_once(sign)?.1.split([',', ' ']).next()?.parse().ok();
            hunks.push(Hunk {
                old_start: start('-').unwrap_or(1),
                new_start: start('+').unwrap_or(1),
                lines: Vec::new(),
            });
        } else if let (Some(hunk), Some(line)) = (hunks.last_mut(), signed(line)) {
            hunk.lines.push(line);
        }
    }
    hunks
}

/// A line's sign and text. Editors strip the space off an empty line of context.
pub(super) fn signed(line: &str) -> Option<(char, &str)> {
    match line.chars().next() {
        None => Some((' ', "")),
        Some(sign @ (' ' | '-' | '+')) => Some((sign, &line[1..])),
        Some(_) => None,
    }
}

/// Hunks as unified text.
pub fn to_unified(hunks: &[Hunk<'_>]) -> String {
    use fmt::Write;
    let mut text = String::with_capacity(
        hunks.iter().flat_map(|hunk| &hunk.lines).map(|(_, line)| line.len() + 2).sum::<usize>() + 32,
    );
    hunks.iter().for_each(|hunk| write!(text, "{hunk}").unwrap_or_default());
    text
}

/// What a card shows of an edit or a write: the diff as applied, else one made from the call's own text.
pub fn hunks_of(effect: &Effect) -> Vec<Hunk<'_>> {
    match effect {
        Effect::Edit { diff: Some(diff), .. } => parse(diff),
        Effect::Edit { .. } => requested(effect),
        Effect::Write { content, .. } => {
            vec![Hunk::between("", content.strip_suffix('\n').unwrap_or(content))]
        }
        _ => Vec::new(),
    }
}

/// The hunks between the old and the new text of each of an edit's replacements.
pub(super) fn requested(edit: &Effect) -> Vec<Hunk<'_>> {
    let Effect::Edit { replacements, .. } = edit else { return Vec::new() };
    replacements.iter().map(|Replacement { old, new }| Hunk::between(old, new)).collect()
}

/// The hunks of an edit as it was applied, if they are known and have the file's own lines.
///
/// Some agents store a diff without the indentation that its lines share. The edit's own text shows that.
pub(super) fn applied(edit: &Effect) -> Option<Vec<Hunk<'_>>> {
    let Effect::Edit { replacements, diff: Some(diff), .. } = edit else { return None };
    let hunks = parse(diff);
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut deepest = foldhash::HashMap::<&str, usize>::default();
    for (_, line) in hunks.iter().flat_map(|hunk| &hunk.lines).filter(|(sign, _)| *sign != ' ') {
        let depth = deepest.entry(line.trim()).or_default();
        *depth = indent(line).max(*depth);
    }
    deepest.remove("");
    let requested = replacements.iter().flat_map(|each| each.old.lines().chain(each.new.lines()));
    let mut depths = requested.filter_map(|line| Some((*deepest.get(line.trim())?, indent(line)))).peekable();
    let is_dedented = depths.peek().is_some() && depths.all(|(stored, real)| stored < real);
    (!hunks.is_empty() && !is_dedented).then_some(hunks)
}

/// A diff for each of `count` edits: a hunk each if they pair up, else all for the first.
pub(super) fn share_out(unified: Option<&str>, count: usize) -> Vec<Option<String>> {
    let Some(unified) = unified else { return vec![None; count] };
    let hunks = parse(unified);
    let share = |index: usize| match index {
        _ if hunks.len() == count => hunks[index].to_string(),
        0 => unified.to_owned(),
        _ => String::new(),
    };
    (0..count).map(share).map(Some).collect()
}
