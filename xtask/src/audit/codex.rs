//! What the lines of a Codex rollout claim. Only the thread's current file is audited.

use serde_json::Value;

use super::record::{Claim, Fact, items, known_or_not, text};

const LINES: &str = "dynamic_tools_updated inter_agent_communication_metadata realtime_item retained_context
    security_risk_score segue session_meta token_usage_record turn_context world_state";
const ITEMS: &str = "additional_tools compaction compaction_summary configuration_update context_compaction
    ghost_snapshot tool_search_call tool_search_output";
/// Events that draw what an item holds, or that hold no conversation.
const EVENTS: &str = "agent_reasoning collab_agent_interaction_end collab_agent_spawn_end collab_close_end
    collab_waiting_end context_compacted dynamic_tool_call_request dynamic_tool_call_response error
    exec_command_end item_completed mcp_tool_call_end patch_apply_end sub_agent_activity task_complete
    task_started thread_goal_updated thread_name_updated thread_rolled_back thread_settings_applied token_count
    turn_aborted turn_complete turn_started view_image_tool_call web_search_end";
const INJECTED: &str =
    "codex_internal_context environment_context image /image recommended_plugins turn_aborted
    user_instructions";

pub fn facts(records: &[Value]) -> Vec<Fact> {
    let own_start = records.first().and_then(|it| it["payload"]["subagent_history_start_ordinal"].as_u64());
    let mut facts: Vec<Fact> = Vec::new();
    for (index, record) in records.iter().enumerate() {
        if record["ordinal"].as_u64().is_some_and(|ordinal| Some(ordinal) < own_start) {
            facts.push(Fact::new(&["copy-of-parent"], Claim::Bookkeeping));
            continue;
        }
        if let Some(turns) = record["payload"]["num_turns"].as_u64() {
            let prompts =
                facts.iter().enumerate().rev().filter(|(_, it)| it.claim.is_typed() && !it.is_rewound);
            let start = prompts.take(turns as usize).last().map_or(facts.len(), |(start, _)| start);
            facts[start..].iter_mut().for_each(|fact| fact.is_rewound = true);
        }
        facts.extend(facts_in(record).into_iter().map(|fact| fact.at(index, false)));
    }
    facts
}

fn facts_in(record: &Value) -> Vec<Fact> {
    let (line, payload) = (text(&record["type"]), &record["payload"]);
    let kind = text(&payload["type"]);
    let claim = match (line, kind) {
        // Until September 2025, a header and states with no type stood between bare items.
        ("", _) => return vec![Fact::new(&["header-or-state"], Claim::Bookkeeping)],
        _ if payload.is_null() => return item(record, false),
        ("response_item", _) if record["metadata"]["compaction_output"] == true => Claim::Bookkeeping,
        ("response_item", _) => return item(payload, record["segue"]["note"].is_string()),
        ("compacted", _) => Claim::Context(text(&payload["message"]).into()),
        ("event_msg", "user_message") => match user_text(text(&payload["message"])).1 {
            Claim::Typed(words) => Claim::Echo(words),
            other => other,
        },
        ("event_msg", "agent_message") => Claim::Said(text(&payload["message"]).into()),
        ("event_msg", _) => known_or_not(kind, EVENTS),
        _ => known_or_not(line, LINES),
    };
    vec![Fact::new(&[line, kind], claim)]
}

fn item(item: &Value, is_note: bool) -> Vec<Fact> {
    let (kind, role) = (text(&item["type"]), text(&item["role"]));
    let texts = |key: &str, separator: &str| {
        items(&item[key]).iter().map(|part| text(&part["text"])).collect::<Vec<_>>().join(separator)
    };
    let claim = match (kind, role) {
        ("message", "user") => {
            return items(&item["content"]).iter().map(|it| user_part(it, is_note)).collect();
        }
        ("message", "assistant") => Claim::Said(texts("content", "")),
        ("message", "developer" | "system") => Claim::Bookkeeping,
        ("reasoning", _) if items(&item["summary"]).is_empty() => {
            return vec![Fact::new(&["encrypted-reasoning"], Claim::Bookkeeping)];
        }
        ("reasoning", _) => Claim::Thought(texts("summary", "\n")),
        ("agent_message", _) => Claim::Context(texts("content", "\n")),
        _ if kind.starts_with("tool_search") => Claim::Bookkeeping,
        _ if kind.ends_with("_call") => {
            Claim::Call(item["call_id"].as_str().unwrap_or(text(&item["id"])).into())
        }
        _ if kind.ends_with("_call_output") => Claim::Result(text(&item["call_id"]).into()),
        _ => known_or_not(kind, ITEMS),
    };
    vec![Fact::new(&[kind, role], claim)]
}

fn user_part(part: &Value, is_note: bool) -> Fact {
    let (kind, claim) = match text(&part["type"]) {
        "input_text" if is_note => ("added-text", Claim::Context(text(&part["text"]).into())),
        "input_text" => user_text(text(&part["text"])),
        "input_image" if text(&part["image_url"]).starts_with("data:") => {
            ("image", Claim::Media(text(&part["image_url"]).into()))
        }
        "input_image" => ("image", Claim::Context(text(&part["image_url"]).into())),
        other => (other, Claim::Unknown),
    };
    Fact::new(&["user", kind], claim)
}

fn user_text(words: &str) -> (&'static str, Claim) {
    let tag = words.trim().strip_prefix('<').filter(|rest| rest.ends_with('>'));
    let tag = tag.and_then(|rest| rest.split(['>', ' ']).next()).unwrap_or_default();
    let second_line = words.trim().lines().nth(1).unwrap_or_default();
    if let Some(goal) = second_line.strip_prefix("User set the goal: ") {
        return ("goal", Claim::Typed(serde_json::from_str(goal).unwrap_or_else(|_| goal.into())));
    }
    match tag {
        _ if words.starts_with("# AGENTS.md instructions") => ("instructions", Claim::Bookkeeping),
        _ if INJECTED.split_whitespace().any(|known| known == tag) => ("environment", Claim::Bookkeeping),
        "subagent_notification" => {
            let report: Value = serde_json::from_str(second_line).unwrap_or_default();
            ("notification", Claim::Context(text(&report["status"]["completed"]).into()))
        }
        "user_shell_command" => ("shell", Claim::Context(words.lines().nth(2).unwrap_or_default().into())),
        "skill" | "user_action" | "hook_prompt" => ("added-text", Claim::Context(words.into())),
        _ if words.starts_with("Another language model started") => ("summary", Claim::Context(words.into())),
        _ => {
            let request = words.split_once("## My request").and_then(|(_, rest)| rest.split_once(':'));
            ("prompt", Claim::Typed(request.map_or(words, |(_, typed)| typed).into()))
        }
    }
}
