//! Which of the lines that look like labels are a chat's own, and which are only text in a message.
//!
//! A chat writes each speaker's label in one way. A label in another style counts only where the speakers would
//! otherwise not take turns.

use super::Role;
use super::labels::{Label, Marks};

/// A line that looks like a label.
#[derive(Debug, Clone, Copy)]
pub struct Candidate<'a> {
    /// The index of its line.
    pub line: usize,
    pub label: Label<'a>,
    /// Whether a blank line, a rule or the start of the text comes before it.
    pub stands_apart: bool,
}

/// A line that opens a message.
#[derive(Debug, Clone, Copy)]
pub struct Opening<'a> {
    /// The index of its line.
    pub line: usize,
    pub role: Role,
    /// What follows the label on that line.
    pub rest: &'a str,
}

/// The candidates that open a message.
pub fn openings<'a>(mut candidates: Vec<Candidate<'a>>) -> Vec<Opening<'a>> {
    name_stranger(&mut candidates);
    let known = candidates.iter().filter_map(|each| Some((each.label.role?, each)));
    let known: Vec<_> = known.collect();
    let Some((_, first)) = known.first() else { return Vec::new() };
    let usual = [Role::User, Role::Assistant].map(|role| {
        let of_role = || known.iter().filter(move |(each, _)| *each == role).map(|(_, each)| *each);
        of_role().find(|each| is_styled_like(each, first)).or_else(|| of_role().next())
    });
    let is_usual = |each: &&(Role, &Candidate<'a>)| {
        let style = |candidate: &Candidate<'a>| (candidate.label.name, candidate.label.marks);
        usual.iter().flatten().any(|usual| style(usual) == style(each.1))
    };
    let alike: Vec<_> = known.iter().filter(is_usual).collect();
    // Where labels follow a blank line, one that does not is text if its speaker has the next label too.
    let is_spaced = alike.iter().skip(1).filter(|(_, each)| each.stands_apart).count() * 2 >= alike.len();
    let own = alike.iter().enumerate().filter(|(index, (role, each))| {
        let is_repeated = alike.get(index + 1).is_some_and(|(next_role, _)| next_role == role);
        each.stands_apart || !is_spaced || !is_repeated
    });
    let mut later_usual = own.map(|(_, each)| **each).peekable();

    let mut openings: Vec<Opening<'_>> = Vec::new();
    for (role, each) in &known {
        let is_own = later_usual.next_if(|(_, next)| next.line == each.line).is_some();
        let takes_turn = openings.last().is_none_or(|last| last.role != *role);
        let is_needed = match later_usual.peek() {
            Some((next_role, _)) => next_role != role,
            // Nothing follows to tell by. A heading or a `user: root` is likelier to be part of the last message.
            None => {
                let is_plain = each.label.marks == Marks::default() && each.stands_apart;
                (each.label.marks == first.label.marks || is_plain)
                    && (is_capitalised(each) || !is_capitalised(first))
            }
        };
        if is_own || takes_turn && is_needed {
            openings.push(Opening { line: each.line, role: *role, rest: each.label.rest });
        }
    }
    openings
}

fn is_capitalised(candidate: &Candidate<'_>) -> bool {
    candidate.label.name.starts_with(char::is_uppercase)
}

fn is_styled_like(a: &Candidate<'_>, b: &Candidate<'_>) -> bool {
    a.label.marks == b.label.marks && is_capitalised(a) == is_capitalised(b)
}

/// Gives a role to a name that segue does not know, such as the person's own, if only the other speaker has labels.
fn name_stranger(candidates: &mut [Candidate<'_>]) {
    let known: Vec<_> = candidates.iter().enumerate().filter(|(_, each)| each.label.role.is_some()).collect();
    let Some((first, opening)) = known.first().map(|(index, each)| (*index, **each)) else { return };
    let alike: Vec<_> = known
        .iter()
        .filter(|(_, each)| each.label.name == opening.label.name)
        .map(|(index, _)| *index)
        .collect();
    if known.iter().any(|(_, each)| each.label.role != opening.label.role && is_styled_like(each, &opening)) {
        return;
    }
    let is_stranger =
        |each: &&Candidate<'_>| each.label.role.is_none() && each.label.marks == opening.label.marks;
    let (role, stranger) = match (opening.label.role, alike.get(1)) {
        // The person speaks first.
        (Some(Role::Assistant), _) => (Role::User, candidates[..first].iter().find(is_stranger)),
        // The model answers each prompt but perhaps the last, and one answer proves nothing.
        (_, Some(second)) => {
            let answers_all = |stranger: &&Candidate<'_>| {
                let speaks_in = |stretch: &[Candidate<'_>]| {
                    stretch.iter().any(|each| each.label.name == stranger.label.name)
                };
                speaks_in(&candidates[*second..])
                    && alike.windows(2).all(|pair| speaks_in(&candidates[pair[0]..pair[1]]))
            };
            (Role::Assistant, candidates[first..*second].iter().filter(is_stranger).take(8).find(answers_all))
        }
        _ => return,
    };
    let Some(name) = stranger.map(|stranger| stranger.label.name) else { return };
    for each in candidates.iter_mut().filter(|each| each.label.name == name) {
        each.label.role = Some(role);
    }
}
