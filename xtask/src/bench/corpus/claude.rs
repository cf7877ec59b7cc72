//! Claude Code: a record for each block, and each result twice, for the model and for the screen.

use super::turn::{Action, Step, Turn, diff};
use super::{Log, uuid};

pub fn path(log: &Log) -> String {
    let folder = log.workspace.as_str().replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    format!(".claude/projects/{folder}/{}.jsonl", log.id)
}

pub fn write(log: &mut Log, Turn { summary, prompt, image, steps, answer }: &Turn) {
    if let Some(summary) = summary {
        let before = std::mem::replace(&mut log.leaf, "null".into());
        let metadata = r#""compactMetadata":{"trigger":"auto","preTokens":160000}"#;
        record(
            log,
            "system",
            &format!(r#""subtype":"compact_boundary","logicalParentUuid":{before},{metadata}"#),
        );
        user(log, &format!(r#""{summary}""#), r#","isCompactSummary":true"#);
    }
    let content = match image {
        None => format!(r#""{prompt}""#),
        Some(data) => {
            let source = format!(r#"{{"type":"base64","media_type":"image/png","data":"{data}"}}"#);
            format!(r#"[{{"type":"text","text":"{prompt}"}},{{"type":"image","source":{source}}}]"#)
        }
    };
    user(log, &content, "");
    steps.iter().for_each(|step| write_step(log, step));
    let id = uuid(&mut log.random);
    assistant(log, &id, &format!(r#""type":"text","text":"{answer}""#), "end_turn");
}

fn write_step(log: &mut Log, Step { id, reasoning, signature, remark, path, action, output }: &Step) {
    let path = log.workspace.join(path);
    let (name, input, card) = match action {
        Action::Shell { command } => (
            "Bash",
            format!(r#""command":"{command}""#),
            format!(r#""stdout":"{output}","stderr":"","interrupted":false"#),
        ),
        Action::Read => (
            "Read",
            format!(r#""file_path":"{path}""#),
            format!(r#""type":"text","file":{{"filePath":"{path}","content":"{output}"}}"#),
        ),
        Action::Edit { old, new, original } => {
            let lines = diff(old, new);
            let removed = lines.iter().filter(|line| line.starts_with('-')).count();
            let (added, lines) = (lines.len() - removed, lines.join(r#"",""#));
            let hunk = format!(
                r#""oldStart":1,"oldLines":{removed},"newStart":1,"newLines":{added},"lines":["{lines}"]"#
            );
            let change = format!(r#""filePath":"{path}","oldString":"{old}","newString":"{new}""#);
            (
                "Edit",
                format!(r#""file_path":"{path}","old_string":"{old}","new_string":"{new}""#),
                format!(r#"{change},"originalFile":"{old}{original}","structuredPatch":[{{{hunk}}}]"#),
            )
        }
    };
    for block in [
        format!(r#""type":"thinking","thinking":"{reasoning}","signature":"{signature}""#),
        format!(r#""type":"text","text":"{remark}""#),
        format!(r#""type":"tool_use","id":"toolu_{id}","name":"{name}","input":{{{input}}}"#),
    ] {
        assistant(log, id, &block, "tool_use");
    }
    let result = format!(r#"[{{"type":"tool_result","tool_use_id":"toolu_{id}","content":"{output}"}}]"#);
    user(log, &result, &format!(r#","toolUseResult":{{{card}}}"#));
}

fn user(log: &mut Log, content: &str, more: &str) {
    record(log, "user", &format!(r#""message":{{"role":"user","content":{content}}}{more}"#));
}

fn assistant(log: &mut Log, id: &str, block: &str, stop: &str) {
    let head = format!(r#""id":"msg_{id}","type":"message","role":"assistant","model":"claude-opus-5-6""#);
    let usage =
        format!(r#"{{"input_tokens":4,"cache_read_input_tokens":{},"output_tokens":120}}"#, log.tokens);
    let message = format!(r#"{{{head},"content":[{{{block}}}],"stop_reason":"{stop}","usage":{usage}}}"#);
    record(log, "assistant", &format!(r#""message":{message},"requestId":"req_{id}""#));
}

fn record(log: &mut Log, kind: &str, fields: &str) {
    const CONSTANT: &str =
        r#""userType":"external","entrypoint":"cli","version":"2.1.358","gitBranch":"main""#;
    let uuid = uuid(&mut log.random);
    let (parent, Log { id, workspace, clock, .. }) = (log.chain(&uuid), &*log);
    let place = format!(r#""uuid":"{uuid}","timestamp":"{clock:.3}","cwd":"{workspace}","sessionId":"{id}""#);
    log.push(&format!(
        r#"{{"parentUuid":{parent},"isSidechain":false,"type":"{kind}",{fields},{place},{CONSTANT}}}"#
    ));
}
