//! What Claude Code's records claim.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::record::{Claim, Fact, items, known_or_not, parents, text, without_elements};

const RECORDS: &str =
    "agent-color agent-name agent-setting ai-title api-request api-request-blob api-request-route
    api-request-shape atis-latch attribution-snapshot bridge-session call-started cost-state custom-title
    declined-call file-history-snapshot last-prompt mode permission-mode pr-link progress relocated
    saved_hook_context segue-origin summary tag tools-used worktree-state";
const SYSTEM_LINES: &str = "api_error away_summary bridge_status compact_boundary informational
    microcompact_boundary model_fallback stop_hook_summary turn_duration";
const ATTACHMENTS: &str = "agent_listing_delta auto_mode command_permissions compact_file_reference date
    date_change deferred_tools_delta deferred_tools_record diagnostics edited_text_file environment goal_status
    hook_additional_context hook_cancelled hook_non_blocking_error hook_success hook_system_message instructions
    invoked_skills mcp_instructions_delta model nested_memory opened_file_in_ide plan_file_reference plan_mode
    plan_mode_exit prompt_snapshot remote_session_change session_context skill_listing task_reminder
    todo_reminder ultra_effort_enter";
const REFUSAL: &str = "To tell you how to proceed, the user said:";

pub fn facts(records: &[Value]) -> Vec<Fact> {
    let mut seen = HashSet::new();
    let each: Vec<_> = (0..records.len())
        .map(|index| match records[index]["uuid"].as_str() {
            Some(uuid) if !seen.insert(uuid) => vec![Fact::new(&["repeated-record"], Claim::Bookkeeping)],
            _ => facts_in(&records[index], &records[index + 1..]),
        })
        .collect();
    let rewound = rewound(records, &each);
    let numbered = each.into_iter().zip(rewound).enumerate();
    numbered
        .flat_map(|(index, (facts, is_rewound))| facts.into_iter().map(move |it| it.at(index, is_rewound)))
        .collect()
}

/// A prompt was rewound if a later one goes on from the same reply. So was all that descends from it.
fn rewound(records: &[Value], facts: &[Vec<Fact>]) -> Vec<bool> {
    let parents = parents(records, "uuid", "parentUuid");
    let is_typed = |index: usize| {
        facts[index].iter().any(|fact| fact.claim.is_typed()) && records[index]["toolUseResult"].is_null()
    };
    let (mut anchors, mut last_prompt_after) = (Vec::new(), HashMap::new());
    for (index, parent) in parents.iter().enumerate() {
        let is_step = |parent: usize| {
            is_typed(parent)
                || records[parent]["type"] == "assistant"
                || records[parent]["subtype"] == "compact_boundary"
        };
        anchors.push(parent.and_then(|parent| if is_step(parent) { Some(parent) } else { anchors[parent] }));
        if is_typed(index) {
            last_prompt_after.insert(anchors[index], index);
        }
    }
    let is_root = |at: usize| records[at]["uuid"].is_string() && records[at]["parentUuid"].is_null();
    let last_plan = records.iter().rposition(|record| record["planContent"].is_string());
    let last_start =
        last_plan.and_then(|plan| (0..=plan).rfind(|at| is_root(*at) && records[*at]["subtype"].is_null()));
    let mut rewound = Vec::new();
    for (index, parent) in parents.iter().enumerate() {
        let is_replaced = is_typed(index) && last_prompt_after[&anchors[index]] != index;
        // Accepting a plan may clear the context, and start again from a new root.
        let is_cleared = parent.is_none() && records[index]["uuid"].is_string() && Some(index) < last_start;
        rewound.push(is_replaced || is_cleared || parent.is_some_and(|parent| rewound[parent]));
    }
    rewound
}

fn facts_in(record: &Value, later: &[Value]) -> Vec<Fact> {
    let (kind, content) = (text(&record["type"]), &record["message"]["content"]);
    let is_stock = record["message"]["model"] == "<synthetic>" || record["isApiErrorMessage"] == true;
    let is_side_chat = record["isSidechain"] == true && record["agentId"].is_null();
    if is_stock || is_side_chat || record["isVirtual"] == true || record["isDisplayOnly"] == true {
        return vec![Fact::new(&[kind, "never-sent"], Claim::Bookkeeping)];
    }
    let subtype = text(&record["subtype"]);
    match kind {
        "user" if is_stopped_command(text(content), later) => {
            vec![Fact::new(&[kind, "command-stopped-at-once"], Claim::Bookkeeping)]
        }
        "user" | "assistant" => items(content).iter().flat_map(|block| block_facts(record, block)).collect(),
        "system" if subtype == "local_command" => vec![user_text(kind, text(&record["content"]), true)],
        "system" => vec![Fact::new(&[kind, subtype], known_or_not(subtype, SYSTEM_LINES))],
        "attachment" => attachment(&record["attachment"]),
        "queue-operation" => vec![queued(record, later)],
        _ => vec![Fact::new(&[kind], known_or_not(kind, RECORDS))],
    }
}

fn is_stopped_command(words: &str, later: &[Value]) -> bool {
    let is_bare = words.starts_with("<command-message>") && !words.contains("<command-args>");
    let mut messages = later.iter().filter(|it| it["message"].is_object() && it["isMeta"] != true);
    is_bare
        && messages
            .next()
            .is_some_and(|it| text(&it["message"]["content"][0]["text"]).starts_with("[Request"))
}

fn block_facts(record: &Value, block: &Value) -> Vec<Fact> {
    let (role, kind) = (text(&record["type"]), block["type"].as_str().unwrap_or("text"));
    let words = block.as_str().unwrap_or(text(&block["text"]));
    let claim = match kind {
        "text" if role == "assistant" => Claim::Said(words.into()),
        "text" => {
            let is_beside_result =
                items(&record["message"]["content"]).iter().any(|it| it["type"] == "tool_result");
            let is_added = record["isMeta"] == true
                || record["isCompactSummary"] == true
                || is_beside_result && words.starts_with("Tool loaded");
            let is_from_agent = record["origin"]["kind"].as_str().is_some_and(|sender| sender != "human");
            let is_note = is_added || is_from_agent || record["segue"]["note"].is_string();
            return vec![user_text(role, words, is_note)];
        }
        "thinking" if block["thinking"] != "" => Claim::Thought(text(&block["thinking"]).into()),
        "thinking" | "redacted_thinking" => {
            return vec![Fact::new(&[role, "encrypted-thinking"], Claim::Bookkeeping)];
        }
        "image" | "document" => Claim::Media(text(&block["source"]["data"]).into()),
        _ if kind.ends_with("tool_use") => Claim::Call(text(&block["id"]).into()),
        _ if kind.ends_with("tool_result") => Claim::Result(text(&block["tool_use_id"]).into()),
        _ => Claim::Unknown,
    };
    let refusal = text(&block["content"]).split_once(REFUSAL).filter(|_| block["is_error"] == true);
    let typed = refusal.map(|(_, words)| Fact::new(&[role, "words-in-refusal"], Claim::Echo(words.into())));
    [Fact::new(&[role, kind], claim)].into_iter().chain(typed).collect()
}

/// `is_note` is whether the record says that nobody typed the text.
fn user_text(place: &str, words: &str, is_note: bool) -> Fact {
    let element = |name: &str| {
        let (_, rest) = words.split_once(&format!("<{name}>"))?;
        Some(rest.split_once(&format!("</{name}>"))?.0.trim())
    };
    let bare = without_elements(&without_elements(words, "system-reminder"), "ide_");
    let tag = bare.trim_start().strip_prefix('<').and_then(|rest| rest.split(['>', ' ']).next());
    let (name, arguments) =
        (element("command-name").unwrap_or_default(), element("command-args").unwrap_or_default());
    let (kind, claim) = match tag.unwrap_or_default() {
        _ if bare.trim().is_empty() || bare.starts_with("Caveat: The messages") => {
            ("reminder", Claim::Bookkeeping)
        }
        "local-command-caveat" => ("reminder", Claim::Bookkeeping),
        "command-name" if name == "/goal" && !matches!(arguments, "" | "clear") => {
            ("goal", Claim::Typed(arguments.into()))
        }
        "command-name" if arguments.is_empty() => ("built-in-command", Claim::Bookkeeping),
        "command-name" => ("built-in-command", Claim::Context(arguments.into())),
        "command-message" if !is_note => ("command", Claim::Typed(format!("{name} {arguments}"))),
        "local-command-stdout" | "local-command-stderr" => ("command-output", Claim::Bookkeeping),
        tag @ ("bash-input" | "bash-stdout") => {
            ("shell", Claim::Context(element(tag).unwrap_or_default().into()))
        }
        tag if tag.ends_with("-notification") => (
            "notification",
            Claim::Context(element("result").or(element("summary")).unwrap_or_default().into()),
        ),
        _ if words.contains("</teammate-message>") || words.contains("</cross-session-message>") => {
            let inner =
                words.lines().skip_while(|line| !line.starts_with('<')).filter(|line| !line.starts_with('<'));
            ("agent-message", Claim::Context(inner.collect::<Vec<_>>().join("\n")))
        }
        _ if is_note || bare.starts_with("[Request interrupted") => {
            // Taking elements out may have joined lines, so only those that are still whole are looked for.
            let whole = bare.lines().filter(|line| words.contains(line));
            ("added-text", Claim::Context(whole.collect::<Vec<_>>().join("\n")))
        }
        _ => {
            let typed = bare.lines().filter(|line| !line.contains("pasted_content id="));
            ("prompt", Claim::Typed(typed.collect::<Vec<_>>().join("\n")))
        }
    };
    Fact::new(&[place, kind], claim)
}

fn attachment(attachment: &Value) -> Vec<Fact> {
    let kind = text(&attachment["type"]);
    let claim = match kind {
        "queued_command" => {
            let is_note = attachment["isMeta"] == true;
            let texts =
                items(&attachment["prompt"]).iter().filter_map(|it| it.as_str().or(it["text"].as_str()));
            return texts.map(|words| user_text("queued", words, is_note)).collect();
        }
        "file" | "directory" | "selected_lines_in_ide" => {
            Claim::Context(attachment["filename"].as_str().unwrap_or(text(&attachment["path"])).into())
        }
        _ => known_or_not(kind, ATTACHMENTS),
    };
    vec![Fact::new(&["attachment", kind], claim)]
}

fn queued(record: &Value, later: &[Value]) -> Fact {
    let (operation, words) = (text(&record["operation"]), text(&record["content"]));
    if operation != "enqueue" {
        return Fact::new(&["queue", operation], known_or_not(operation, "dequeue remove popAll"));
    }
    let mut endings =
        later.iter().filter(|it| it["type"] == "queue-operation" && it["operation"] != "enqueue");
    let fact = user_text("enqueued", words, false);
    match (endings.next(), fact.claim) {
        (None, _) => Fact::new(&["enqueued", "never-sent"], Claim::Bookkeeping),
        _ if words.starts_with(['/', '{', '!']) => Fact::new(&["enqueued", "command"], Claim::Bookkeeping),
        (Some(ending), Claim::Typed(words)) => {
            Fact { claim: Claim::Echo(words), is_rewound: ending["operation"] == "popAll", ..fact }
        }
        // What starts a turn has a record of its own, which is audited there.
        (Some(ending), _) if ending["operation"] == "dequeue" => Fact { claim: Claim::Bookkeeping, ..fact },
        (_, claim) => Fact { claim, ..fact },
    }
}
