//! What Pi's entries claim.

use std::collections::HashSet;

use serde_json::Value;

use super::record::{Claim, Fact, items, known_or_not, parents, text, without_elements};

const ENTRIES: &str =
    "context_edit custom label model_change session session_info thinking_level_change usage";

pub fn facts(records: &[Value]) -> Vec<Fact> {
    // Only the person moves to another branch, so all that is off the last entry's branch was rewound.
    let parents = parents(records, "id", "parentId");
    let branch: HashSet<_> = std::iter::successors(records.len().checked_sub(1), |at| parents[*at]).collect();
    let is_whole = branch.iter().min().is_some_and(|root| records[*root]["parentId"].is_null() && *root <= 1);
    let mut facts = Vec::new();
    for (index, record) in records.iter().enumerate() {
        let is_rewound = is_whole && !branch.contains(&index);
        facts.extend(facts_in(record).into_iter().map(|fact| fact.at(index, is_rewound)));
    }
    facts
}

fn facts_in(record: &Value) -> Vec<Fact> {
    let (kind, message) = (text(&record["type"]), &record["message"]);
    let role = text(&message["role"]);
    let blocks = |content| items(content).iter().map(|it| block(kind, role, it)).collect();
    let claim = match (kind, role) {
        _ if matches!(text(&message["stopReason"]), "error" | "aborted")
            || message["excludeFromContext"] == true =>
        {
            return vec![Fact::new(&[role, "never-sent"], Claim::Bookkeeping)];
        }
        ("message", "user" | "assistant" | "custom" | "hookMessage") => return blocks(&message["content"]),
        ("message", "toolResult") => Claim::Result(text(&message["toolCallId"]).into()),
        ("message", "bashExecution") => Claim::Context(text(&message["command"]).into()),
        ("message", "system") => Claim::Bookkeeping,
        ("custom_message", _) if record["customType"] == "segue" && record["segue"].is_null() => {
            Claim::Bookkeeping
        }
        ("custom_message", _) => return blocks(&record["content"]),
        ("compaction" | "branch_summary", _) => Claim::Context(text(&record["summary"]).into()),
        _ => known_or_not(kind, ENTRIES),
    };
    vec![Fact::new(&[kind, role], claim)]
}

fn block(entry: &str, role: &str, block: &Value) -> Fact {
    let (kind, words) =
        (block["type"].as_str().unwrap_or("text"), block.as_str().unwrap_or(text(&block["text"])));
    let claim = match (kind, role) {
        ("text", "user") => Claim::Typed(without_elements(&without_elements(words, "file"), "skill")),
        ("text", "assistant") => Claim::Said(words.into()),
        ("text", _) => Claim::Context(words.into()),
        ("thinking", _) if block["redacted"] == true => Claim::Bookkeeping,
        ("thinking", _) => Claim::Thought(text(&block["thinking"]).into()),
        ("image", _) => Claim::Media(text(&block["data"]).into()),
        ("toolCall", _) => Claim::Call(text(&block["id"]).into()),
        _ => Claim::Unknown,
    };
    Fact::new(&[entry, role, kind], claim)
}
