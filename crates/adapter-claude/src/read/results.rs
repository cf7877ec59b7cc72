//! A tool's result, with what `toolUseResult` adds to it.

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::Outcome;
use session_core::read::lenient::parse_raw;

use super::blocks::Block;

pub struct ToolResult {
    pub call: String,
    pub outcome: Outcome,
    pub diff: Option<String>,
}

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
    pub fn result(&self, block: Block<'_>) -> ToolResult {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Hunk {
            old_start: usize,
            old_lines: usize,
            new_start: usize,
            new_lines: usize,
            lines: Vec<String>,
        }
        let (call, mut outcome) = block.into_result();
        // A sub-agent's report, without the notice around it.
        if let Some(report) =
            parse_raw::<Vec<Block>>(self.agent_id.and(self.content)).filter(|report| !report.is_empty())
        {
            outcome.parts = report.into_iter().filter_map(Block::into_part).collect();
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
        ToolResult { call, outcome, diff: hunks.map(|hunks| hunks.into_iter().map(unified).collect()) }
    }
}
