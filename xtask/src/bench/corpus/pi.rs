//! Pi: an entry for each message, with little repeated.

use super::Log;
use super::turn::{Action, Step, Turn, diff};

pub fn path(log: &Log) -> String {
    let folder = log.workspace.as_str().replace('/', "-");
    format!(
        ".pi/agent/sessions/-{folder}--/{}_{}.jsonl",
        log.clock.strftime("%Y-%m-%dT%H-%M-%S-000Z"),
        log.id
    )
}

pub fn write(log: &mut Log, Turn { summary, prompt, image, steps, answer }: &Turn) {
    if log.records == 0 {
        let Log { id, workspace, clock, .. } = &*log;
        log.push(&format!(
            r#"{{"type":"session","version":3,"id":"{id}","timestamp":"{clock:.3}","cwd":"{workspace}"}}"#
        ));
    }
    if let Some(summary) = summary {
        let fields =
            format!(r#""summary":"{summary}","firstKeptEntryId":{},"tokensBefore":160000"#, log.prompt);
        entry(log, "compaction", &fields);
    }
    let image = image.map(|data| format!(r#",{{"type":"image","mimeType":"image/png","data":"{data}"}}"#));
    message(log, "user", &(text(prompt) + &image.unwrap_or_default()), "");
    log.prompt = log.leaf.clone();
    steps.iter().for_each(|step| write_step(log, step));
    assistant(log, &text(answer), "stop");
}

fn write_step(log: &mut Log, Step { id, reasoning, signature, remark, path, action, output }: &Step) {
    let (name, arguments, details) = match action {
        Action::Shell { command } => ("bash", format!(r#""command":"{command}""#), String::new()),
        Action::Read => ("read", format!(r#""path":"{path}""#), String::new()),
        Action::Edit { old, new, .. } => (
            "edit",
            format!(r#""path":"{path}","edits":[{{"oldText":"{old}","newText":"{new}"}}]"#),
            format!(r#""diff":"{}""#, diff(old, new).join(r"\n")),
        ),
    };
    let thinking =
        format!(r#"{{"type":"thinking","thinking":"{reasoning}","thinkingSignature":"{signature}"}}"#);
    let call =
        format!(r#"{{"type":"toolCall","id":"toolu_{id}","name":"{name}","arguments":{{{arguments}}}}}"#);
    assistant(log, &[thinking, text(remark), call].join(","), "toolUse");
    let more =
        format!(r#","toolCallId":"toolu_{id}","toolName":"{name}","details":{{{details}}},"isError":false"#);
    message(log, "toolResult", &text(output), &more);
}

fn text(text: &str) -> String {
    format!(r#"{{"type":"text","text":"{text}"}}"#)
}

fn assistant(log: &mut Log, blocks: &str, stop: &str) {
    const MODEL: &str = r#""api":"anthropic-messages","provider":"anthropic","model":"claude-opus-5-5""#;
    const ZEROS: &str = r#""output":0,"cacheRead":0,"cacheWrite":0"#;
    let usage = format!(
        r#""input":{0},{ZEROS},"totalTokens":{0},"cost":{{"input":0,{ZEROS},"total":0}}"#,
        log.tokens
    );
    message(log, "assistant", blocks, &format!(r#",{MODEL},"usage":{{{usage}}},"stopReason":"{stop}""#));
}

fn message(log: &mut Log, role: &str, blocks: &str, more: &str) {
    let time = log.clock.as_millisecond();
    entry(
        log,
        "message",
        &format!(r#""message":{{"role":"{role}","content":[{blocks}]{more},"timestamp":{time}}}"#),
    );
}

fn entry(log: &mut Log, kind: &str, fields: &str) {
    let id = format!("{:08x}", log.records);
    let (parent, time) = (log.chain(&id), log.clock);
    log.push(&format!(
        r#"{{"type":"{kind}","id":"{id}","parentId":{parent},"timestamp":"{time:.3}",{fields}}}"#
    ));
}
