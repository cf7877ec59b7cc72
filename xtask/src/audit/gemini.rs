//! What the records of Gemini CLI's log claim.

use std::collections::HashSet;

use serde_json::Value;

use super::record::{Claim, Fact, items, known_or_not, text};

/// How the texts start that Gemini CLI writes in the person's or the model's name.
const STOCK: [&str; 7] = [
    "<session_context>",
    "<hook_context>",
    "Here is the user's editor context",
    "Here is a summary of changes",
    "System: ",
    "Got it. Thanks for the",
    "[The previous response was interrupted",
];

pub fn facts(records: &[Value]) -> Vec<Fact> {
    let mut facts: Vec<Fact> = Vec::new();
    // Each message's id, with the index of its first fact.
    let mut starts: Vec<(&str, usize)> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        if let Some(id) = record["$rewindTo"].as_str() {
            let start = starts.iter().find(|(known, _)| *known == id).map_or(0, |(_, start)| *start);
            facts[start..].iter_mut().for_each(|fact| fact.is_rewound = true);
        }
        let removed: HashSet<_> = items(&record["$patch"]["removeIds"]).iter().map(text).collect();
        for (at, (_, start)) in starts.iter().enumerate().filter(|(_, (id, _))| removed.contains(id)) {
            let end = starts.get(at + 1).map_or(facts.len(), |(_, next)| *next);
            facts[*start..end].iter_mut().for_each(|fact| fact.is_rewound = true);
        }
        let listed = items(&record["messages"]).iter().chain(items(&record["$set"]["messages"]));
        for message in listed.chain([record]) {
            starts.extend(message["id"].as_str().map(|id| (id, facts.len())));
            facts.extend(facts_in(message).into_iter().map(|fact| fact.at(index, false)));
        }
    }
    facts
}

fn facts_in(record: &Value) -> Vec<Fact> {
    let role = text(&record["type"]);
    if !record["id"].is_string() {
        let known = ["$set", "$patch", "$rewindTo", "projectHash", "segue"];
        let key = known.into_iter().find(|key| !record[key].is_null());
        return vec![key.map_or(Fact::new(&["record", role], Claim::Unknown), |key| {
            Fact::new(&[key], Claim::Bookkeeping)
        })];
    }
    if !matches!(role, "user" | "gemini") {
        return vec![Fact::new(&[role], known_or_not(role, "info warning error"))];
    }
    let calls =
        items(&record["toolCalls"]).iter().map(|call| Fact::new(&[role, "call"], Claim::Call(call_id(call))));
    // Where a prompt was expanded, `displayContent` has what was typed.
    let is_expanded = role == "user" && record["displayContent"].is_array();
    let content = &record[if is_expanded { "displayContent" } else { "content" }];
    items(content).iter().map(|it| part(role, it, record["segue"]["note"].is_string())).chain(calls).collect()
}

fn call_id(call: &Value) -> String {
    text(&call["id"]).trim_start_matches(&format!("{}__", text(&call["name"]))).into()
}

fn part(role: &str, part: &Value, is_note: bool) -> Fact {
    let (kind, claim) = match part.as_str().or(part["text"].as_str()) {
        Some(words) if part["thought"] == true || STOCK.iter().any(|start| words.starts_with(start)) => {
            ("stock-text", Claim::Bookkeeping)
        }
        Some(words) if role == "gemini" => ("text", Claim::Said(words.into())),
        Some(words) if words.starts_with("I ran the following shell command") => {
            ("shell", Claim::Context(words.lines().nth(2).unwrap_or_default().into()))
        }
        Some(words) if is_note || words.contains("<state_snapshot>") => {
            ("summary", Claim::Context(words.into()))
        }
        // A message is written again each time that it changes, so a prompt may be here several times.
        Some(words) => ("prompt", Claim::Echo(words.trim_start_matches('\u{200b}').into())),
        None if part["functionCall"].is_object() => ("call", Claim::Call(call_id(&part["functionCall"]))),
        None if part["functionResponse"].is_object() => {
            ("result", Claim::Result(call_id(&part["functionResponse"])))
        }
        None if part["inlineData"].is_object() => {
            ("media", Claim::Media(text(&part["inlineData"]["data"]).into()))
        }
        None => ("part", Claim::Unknown),
    };
    Fact::new(&[role, kind], claim)
}
