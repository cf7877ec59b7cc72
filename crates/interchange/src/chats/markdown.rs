//! The Markdown that `segue export` writes. Its calls come back as text in the replies.

use session_core::Part;

use super::text::{Fences, body};
use super::{Block, Chat, Message, Role, TEXT};

const END_OF_FOLD: &str = "</details>";

/// Where a line belongs.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Section {
    /// Between a turn's heading and its first speaker.
    Above,
    Prompt,
    Reply,
    Reasoning,
    Note,
}

/// The chat in `lines`, if segue wrote them.
pub fn read(lines: &[&str]) -> Option<Chat> {
    let mut filled = lines.iter().filter(|line| !line.trim().is_empty());
    let title = filled.next()?.strip_prefix("# ")?;
    let (facts, heading) = (filled.next()?, filled.next()?);
    (facts.contains(" · ") && turn_number(heading).is_some()).then_some(())?;

    let (mut sections, mut fences) = (vec![(Section::Above, Vec::new())], Fences::default());
    let (mut next_turn, mut around_fold) = (turn_number(heading), Section::Above);
    let mut has_prompt = false;
    for line in lines.iter().skip_while(|line| *line != heading) {
        let current = sections.last().map_or(Section::Above, |(section, _)| *section);
        let next = match (current, speaker(line)) {
            _ if fences.is_open() => None,
            // A reply may have such a heading of its own, but hardly with the very next number.
            _ if turn_number(line) == next_turn => {
                next_turn = next_turn.map(|number| number + 1);
                Some(Section::Above)
            }
            (Section::Above, Some("You")) => Some(Section::Prompt),
            // A session can start with a reply, which then belongs to turn 1.
            (Section::Reply, Some("You")) if !has_prompt => Some(Section::Prompt),
            (Section::Above | Section::Prompt, Some(_)) => Some(Section::Reply),
            (Section::Reasoning | Section::Note, _) => {
                (line.trim_end() == END_OF_FOLD).then_some(around_fold)
            }
            _ if let Some(fold) = fold(line) => {
                around_fold = current;
                Some(fold)
            }
            _ => None,
        };
        has_prompt |= next == Some(Section::Prompt);
        fences.pass(line);
        match next {
            Some(section) => sections.push((section, Vec::new())),
            None => sections.last_mut()?.1.push(*line),
        }
    }

    let mut messages = Vec::new();
    for (section, lines) in sections {
        let (role, blocks) = match section {
            Section::Above | Section::Note => (Role::Context, blocks(unfenced(&lines))),
            Section::Prompt => (Role::User, blocks(unfenced(&unquoted(&lines)))),
            Section::Reply => (Role::Assistant, blocks(&lines)),
            Section::Reasoning => (Role::Assistant, vec![Block::Thinking(body(lines.into_iter()))]),
        };
        match messages.last_mut() {
            Some(Message { role: Role::Assistant, blocks: earlier, .. }) if role == Role::Assistant => {
                earlier.extend(blocks)
            }
            _ if blocks.is_empty() => {}
            _ => messages.push(Message::new(role, blocks)),
        }
    }
    Some(Chat::unnamed(TEXT, Some(title.replace('\\', "")), messages))
}

fn turn_number(line: &str) -> Option<usize> {
    line.strip_prefix("## Turn ")?.trim_end().parse::<u32>().ok().map(|number| number as usize)
}

/// The name in `**Name**` or `**Name** · detail`.
fn speaker(line: &str) -> Option<&str> {
    let (name, rest) = line.strip_prefix("**")?.split_once("**")?;
    (rest.trim().is_empty() || rest.starts_with(" · ")).then_some(name)
}

/// The section that a fold opens. The fold around a long output, which gives its length, stays in the reply.
fn fold(line: &str) -> Option<Section> {
    match line.trim_end().strip_prefix("<details><summary>")?.strip_suffix("</summary>")? {
        "Reasoning" => Some(Section::Reasoning),
        summary => (!summary.starts_with(|c: char| c.is_ascii_digit())).then_some(Section::Note),
    }
}

/// The lines inside the fence that the export puts around a note, and around a prompt that it cannot quote.
fn unfenced<'a, 'b>(lines: &'b [&'a str]) -> &'b [&'a str] {
    let is_filled = |line: &&str| !line.trim().is_empty();
    let ends = lines.iter().position(is_filled).zip(lines.iter().rposition(is_filled));
    let is_one_fence = |(first, last): &(usize, usize)| {
        let closing = lines[*first].strip_suffix("text").filter(|fence| fence.starts_with("```"));
        lines[first + 1..]
            .iter()
            .position(|line| Some(*line) == closing)
            .is_some_and(|index| first + 1 + index == *last)
    };
    ends.filter(is_one_fence).map_or(lines, |(first, last)| &lines[first + 1..last])
}

fn unquoted<'a>(lines: &[&'a str]) -> Vec<&'a str> {
    if !lines.iter().find(|line| !line.trim().is_empty()).is_some_and(|line| line.starts_with('>')) {
        return lines.into();
    }
    lines.iter().map(|line| line.strip_prefix("> ").or(line.strip_prefix('>')).unwrap_or(line)).collect()
}

/// The text without the export's folds and escapes, and then its images.
fn blocks(lines: &[&str]) -> Vec<Block> {
    let (mut text, mut images, mut fences) = (Vec::new(), Vec::new(), Fences::default());
    for line in lines {
        let image = line.strip_prefix("![image](").and_then(|rest| rest.trim_end().strip_suffix(')'));
        match image {
            _ if fences.is_open() => text.push(line.to_string()),
            Some(url) => images.push(Block::Part(Part::from_url(url))),
            None if line.starts_with("*Compacted: ") && line.trim_end().ends_with(".*") => {}
            None if line.starts_with("<details><summary>") || line.trim_end() == END_OF_FOLD => {}
            None => text.push(line.replace("\\<", "<").replace("\\![", "![")),
        }
        fences.pass(line);
    }
    let text = body(text.iter().map(String::as_str));
    (!text.is_empty()).then(|| Block::text(text)).into_iter().chain(images).collect()
}
