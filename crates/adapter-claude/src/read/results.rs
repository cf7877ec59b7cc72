//! A tool's result, with what `toolUseResult` adds to it.

use foldhash::HashSet;
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

/// What precedes the person's own words in the result of a call that they refused.
pub const FEEDBACK: &str = "To tell you how to proceed, the user said:";

/// What a card is drawn from. Any tool may put anything here, so every field is left raw.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Display<'a> {
    #[serde(borrow)]
    structured_patch: Option<&'a RawValue>,
    agent_id: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    original_file: Option<&'a RawValue>,
    old_string: Option<&'a RawValue>,
    new_string: Option<&'a RawValue>,
}

impl Display<'_> {
    pub fn add_to(&self, result: &mut ToolResult) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Hunk {
            old_start: usize,
            old_lines: usize,
            new_start: usize,
            new_lines: usize,
            lines: Vec<String>,
        }
        // A sub-agent's report, without the notice around it.
        let report =
            parse_raw::<Pieces>(self.agent_id.and(self.content).filter(|raw| raw.get().starts_with('[')));
        if let Some(parts) =
            report.map(|it| it.into_parts(&mut Report::default())).filter(|it| !it.is_empty())
        {
            result.outcome.parts = parts;
        }
        let unified = |mut hunk: Hunk| {
            self.restore_tabs(&mut hunk.lines);
            format!(
                "@@ -{},{} +{},{} @@\n{}\n",
                hunk.old_start,
                hunk.old_lines,
                hunk.new_start,
                hunk.new_lines,
                hunk.lines.join("\n")
            )
        };
        let hunks = parse_raw::<Vec<Hunk>>(self.structured_patch).filter(|hunks| !hunks.is_empty());
        result.diff = hunks.map(|hunks| hunks.into_iter().map(unified).collect());
    }

    /// Claude Code stores each tab of an indentation as two spaces in a diff. This puts the tabs back.
    fn restore_tabs(&self, lines: &mut [String]) {
        let texts = [self.old_string, self.new_string, self.original_file];
        let has = |raw: &&RawValue, start: &str| {
            raw.get()[1..].starts_with(start) || raw.get().contains(&format!("\\n{start}"))
        };
        if !texts.iter().flatten().any(|raw| has(raw, "\\t")) {
            return;
        }
        // A file may indent with both, so a line that the edit itself indents with spaces stays as it is.
        let edited =
            [self.old_string, self.new_string].map(|raw| parse_raw::<String>(raw).unwrap_or_default());
        let spaced: HashSet<_> =
            edited.iter().flat_map(|text| text.lines()).filter(|line| line.starts_with(' ')).collect();
        for line in lines {
            let Some(text) = line.get(1..).filter(|text| !spaced.contains(text)) else { continue };
            let tabs = (text.len() - text.trim_start_matches(' ').len()) / 2;
            line.replace_range(1..1 + 2 * tabs, &"\t".repeat(tabs));
        }
    }
}

/// Takes out of a refused call's result what the person typed when they refused it.
pub fn take_feedback(outcome: &mut Outcome) -> Option<String> {
    let is_refusal = outcome.failed;
    let text =
        outcome.first_text_mut().filter(|text| is_refusal && text.starts_with("The user doesn't want to"))?;
    let start = text.find(FEEDBACK)? + FEEDBACK.len();
    let feedback = text.split_off(start).trim().to_owned();
    text.push_str(" what their next message says.");
    text.remove(start - 1);
    Some(feedback)
}
