//! oh-my-pi's tools. Its edits name lines by number, so only an edit's result tells what changed.

use session_core::kit::Field::*;
use session_core::kit::*;

/// Nearly every call has an `i`, a label for the screen that is no part of what the call does.
const fn tool(name: &'static str, kind: Kind, keys: &'static [(Field, &'static str)]) -> Tool {
    Tool::new(name, kind, keys).with_local_options(&["i"])
}

pub static TOOLS: Toolbox = Toolbox::new(&[
    tool("bash", Kind::Shell, &[(Command, "command"), (Cwd, "cwd")])
        .with_local_options(&["i", "timeout", "pty", "async"]),
    tool("read", Kind::Read, &[(Path, "path")]),
    tool("write", Kind::Write, &[(Path, "path"), (Content, "content")]),
    tool(
        "edit",
        Kind::Edit,
        &[
            (Path, "path"),
            (Replacements, "edits"),
            (Old, "oldText"),
            (New, "newText"),
            (Old, "old_string"),
            (New, "new_string"),
        ],
    ),
    tool("grep", Kind::Search, &[(Pattern, "pattern"), (Path, "path")]),
    tool("glob", Kind::Glob, &[(Pattern, "path")]),
    tool("web_search", Kind::WebSearch, &[(Query, "query")]),
]);

/// An edit of one file by line numbers gets an effect without replacements, which [`finish`] fills in.
pub fn call(id: String, name: String, input: Input) -> Call {
    let mut call = TOOLS.call(id, name, input);
    if call.name == "edit" && call.effects.is_empty() {
        let arguments = call.input.to_value();
        let lines = arguments["input"].as_str().unwrap_or_default().lines();
        let mut paths =
            lines.filter_map(|line| Some(line.strip_prefix('[')?.strip_suffix(']')?.rsplit_once('#')?.0));
        if let Some(path) = paths.next().filter(|first| paths.all(|other| other == *first)) {
            call.effects =
                vec![Effect::Edit { path: path.into(), replacements: Vec::new(), all: false, diff: None }];
        }
    }
    call
}

/// Completes a call that has its result: an edit gets its replacements, and a command loses its timing.
pub fn finish(call: &mut Call) {
    if let ([Effect::Edit { replacements, diff, .. }], None) = (call.effects.as_mut_slice(), &call.extras) {
        *replacements =
            diff::parse(diff.as_deref().unwrap_or_default()).iter().map(diff::Hunk::to_replacement).collect();
        match replacements.is_empty() {
            true => call.effects.clear(),
            false => call.extras = Some(Extras { has_local_options: true, ..Extras::default() }),
        }
    }
    let is_shell = call.is_shell();
    if let Some(text) = call.outcome.as_mut().filter(|_| is_shell).and_then(Outcome::first_text_mut)
        && let Some((output, time)) =
            text.strip_suffix(" seconds").and_then(|text| text.rsplit_once("\n\nWall time: "))
        && time.parse::<f64>().is_ok()
    {
        text.truncate(output.len());
    }
}

/// A diff whose lines are like `-2|old` as unified hunks. Added lines have their new number, and others their old.
pub fn unified(numbered: &str) -> Option<String> {
    let (mut hunks, mut next_old, mut growth) = (Vec::<diff::Hunk>::new(), None, 0_isize);
    for line in numbered.lines() {
        let sign = line.chars().next().filter(|sign| " +-".contains(*sign));
        let parsed = sign.and_then(|sign| {
            let (number, text) = line[1..].split_once('|')?;
            Some((sign, number.trim().parse::<usize>().ok()?, text))
        });
        let Some((sign, number, text)) = parsed else {
            next_old = None;
            continue;
        };
        let old =
            if sign == '+' { next_old.unwrap_or(number.saturating_add_signed(-growth)) } else { number };
        if next_old != Some(old) {
            hunks.push(diff::Hunk {
                old_start: old,
                new_start: old.saturating_add_signed(growth),
                lines: Vec::new(),
            });
        }
        hunks.last_mut()?.lines.push((sign, text));
        next_old = Some(old.saturating_add(usize::from(sign != '+')));
        growth += isize::from(sign == '+') - isize::from(sign == '-');
    }
    hunks.retain(|hunk| hunk.lines.iter().any(|(sign, _)| *sign != ' '));
    (!hunks.is_empty()).then(|| diff::to_unified(&hunks))
}

#[test]
fn a_gap_in_the_numbers_starts_a_hunk() {
    let hunks = "@@ -1,2 +1,3 @@\n a\n-b\n+c\n+d\n@@ -9,2 +10,1 @@\n e\n-f\n";
    assert_eq!(unified(" 1|a\n-2|b\n+2|c\n+3|d\n 9|e\n-10|f").as_deref(), Some(hunks));
}
