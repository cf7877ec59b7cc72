//! A tool's result, with what `toolUseResult` adds to it.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

/// What a card is drawn from. Any tool may put anything here, so every field is left raw.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub struct Display<'a> {
    #[serde(borrow)]
    structured_patch: Option<&'a RawValue>,
    agent_id: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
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
        let unified = |hunk: Hunk| {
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
}
