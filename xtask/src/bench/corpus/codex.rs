//! Codex: response items for the model, and events that repeat them for the screen.

use super::turn::{Action, Step, Turn, diff};
use super::{Log, uuid};

pub fn path(log: &Log) -> String {
    format!(".codex/sessions/{}-{}.jsonl", log.clock.strftime("%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S"), log.id)
}

pub fn write(log: &mut Log, Turn { summary, prompt, image, steps, answer }: &Turn) {
    if log.records == 0 {
        let Log { id, workspace, clock, .. } = &*log;
        let client =
            r#""originator":"codex-tui","cli_version":"0.130.0","source":"cli","model_provider":"openai""#;
        let instructions = "Work in the repository until the task is done. ".repeat(400);
        let place = format!(r#""id":"{id}","timestamp":"{clock:.3}","cwd":"{workspace}""#);
        line(
            log,
            "session_meta",
            &format!(r#"{place},{client},"base_instructions":{{"text":"{instructions}"}}"#),
        );
    }
    if let Some(summary) = summary {
        let history = user_message(summary, "");
        line(log, "compacted", &format!(r#""message":"{summary}","replacement_history":[{{{history}}}]"#));
    }
    let turn = uuid(&mut log.random);
    let url = image.map(|data| format!(r#""data:image/png;base64,{data}""#));
    let part = url.as_ref().map(|url| format!(r#",{{"type":"input_image","image_url":{url}}}"#));
    event(log, "task_started", &format!(r#""turn_id":"{turn}""#));
    line(log, "response_item", &user_message(prompt, &part.unwrap_or_default()));
    event(log, "user_message", &format!(r#""message":"{prompt}","images":[{}]"#, url.unwrap_or_default()));
    steps.iter().for_each(|step| write_step(log, step));
    say(log, answer);
    event(log, "task_complete", &format!(r#""turn_id":"{turn}","last_agent_message":"{answer}""#));
}

fn write_step(log: &mut Log, Step { id, reasoning, signature, remark, path, action, output }: &Step) {
    let summary = format!(r#"[{{"type":"summary_text","text":"{reasoning}"}}]"#);
    item(log, "reasoning", &format!(r#""summary":{summary},"encrypted_content":"{signature}{signature}""#));
    say(log, remark);
    let call = format!(r#""call_id":"call_{id}""#);
    match action {
        Action::Shell { command } => run(log, &call, command, output),
        Action::Read => run(log, &call, &format!("cat {path}"), output),
        Action::Edit { old, new, .. } => {
            let patch = format!(
                r"*** Begin Patch\n*** Update File: {path}\n@@\n{}\n*** End Patch",
                diff(old, new).join(r"\n")
            );
            item(log, "custom_tool_call", &format!(r#"{call},"name":"apply_patch","input":"{patch}""#));
            let output = format!(r"Exit code: 0\nWall time: 0 seconds\nOutput:\n{output}");
            item(log, "custom_tool_call_output", &format!(r#"{call},"output":"{output}""#));
        }
    }
    let input = format!(r#""input_tokens":{0},"total_tokens":{0}"#, log.tokens);
    let usage =
        format!(r#"{{{input},"cached_input_tokens":0,"output_tokens":0,"reasoning_output_tokens":0}}"#);
    event(
        log,
        "token_count",
        &format!(r#""info":{{"total_token_usage":{usage},"last_token_usage":{usage}}}"#),
    );
}

fn run(log: &mut Log, call: &str, command: &str, output: &str) {
    item(
        log,
        "function_call",
        &format!(r#"{call},"name":"exec_command","arguments":"{{\"cmd\":\"{command}\"}}""#),
    );
    let process = format!(r#""command":["bash","-lc","{command}"],"cwd":"{}","exit_code":0"#, log.workspace);
    event(
        log,
        "exec_command_end",
        &format!(r#"{call},{process},"aggregated_output":"{output}","status":"completed""#),
    );
    let output = format!(r"Wall time: 0.4 seconds\nProcess exited with code 0\nOutput:\n{output}");
    item(log, "function_call_output", &format!(r#"{call},"output":"{output}""#));
}

fn user_message(text: &str, more_parts: &str) -> String {
    format!(
        r#""type":"message","role":"user","content":[{{"type":"input_text","text":"{text}"}}{more_parts}]"#
    )
}

fn say(log: &mut Log, text: &str) {
    event(log, "agent_message", &format!(r#""message":"{text}""#));
    item(
        log,
        "message",
        &format!(r#""role":"assistant","content":[{{"type":"output_text","text":"{text}"}}]"#),
    );
}

fn event(log: &mut Log, kind: &str, fields: &str) {
    line(log, "event_msg", &format!(r#""type":"{kind}",{fields}"#));
}

fn item(log: &mut Log, kind: &str, fields: &str) {
    line(log, "response_item", &format!(r#""type":"{kind}",{fields}"#));
}

fn line(log: &mut Log, kind: &str, payload: &str) {
    log.push(&format!(r#"{{"timestamp":"{:.3}","type":"{kind}","payload":{{{payload}}}}}"#, log.clock));
}
