use std::fmt::Write;

use session_core::{Audience, Body, Entry, Part, Transcript};

fn part(part: &Part) -> String {
    match part {
        Part::Text(text) => text.clone(),
        Part::Media(media) => format!("<{}, {} bytes>", media.mime, media.data.len()),
    }
}

/// Formats differ in whether images can come between texts, so images are listed last.
fn content(parts: &[Part]) -> String {
    let (texts, media): (Vec<_>, Vec<_>) = parts.iter().partition(|part| part.as_text().is_some());
    texts.into_iter().chain(media).map(part).collect::<Vec<_>>().join("\n")
}

/// What a model gets of `entries`, an item a line, for comparing.
pub fn model_view(entries: &[Entry]) -> Vec<String> {
    let mut items = Vec::new();
    for entry in entries.iter().filter(|entry| entry.is_sent()) {
        let Body::Reply(reply) = &entry.body else {
            items.push(format!("user: {}", content(entry.parts())));
            continue;
        };
        items.push(format!("assistant: {}", reply.text));
        for call in &reply.calls {
            let name = session_core::tools::Toolbox::unprefixed(&call.name, entry.trace.agent);
            items.push(format!("call {name}: {}", serde_json::to_value(&call.input).unwrap()));
            items.push(format!("result: {}", content(call.parts())));
        }
    }
    items
}

/// A transcript in brief, for a snapshot.
pub fn outline(transcript: &Transcript) -> String {
    let brief = |text: &str| format!("{:?}", session_core::text::keep_ends(text, 150, |_| "…".into()));
    let meta = &transcript.meta;
    let mut out = format!(
        "{:?} in {}\n",
        transcript.title(),
        meta.workspace.as_ref().map_or("?", |path| path.as_str())
    );
    for entry in &transcript.entries {
        let audience = match entry.audience {
            Audience::Both => "",
            Audience::PersonOnly => "(compacted) ",
            Audience::ModelOnly => "(unseen) ",
        };
        let label = match &entry.body {
            Body::Prompt(_) => "prompt".into(),
            Body::Note(note) => format!("note {:?}", note.kind),
            Body::Reply(reply) if reply.reasoning.is_empty() => "reply".into(),
            Body::Reply(_) => "reply with reasoning".into(),
        };
        let text = entry.reply().map_or_else(|| content(entry.parts()), |reply| reply.text.clone());
        writeln!(out, "{audience}{label} {}", brief(&text)).unwrap();
        for call in entry.calls() {
            let effects: Vec<_> = call
                .effects
                .iter()
                .map(|effect| {
                    let effect = serde_json::to_value(effect).unwrap();
                    let details = ["exit_code", "diff"].into_iter().filter(|key| !effect[key].is_null());
                    [effect["type"].as_str().unwrap()]
                        .into_iter()
                        .chain(details)
                        .collect::<Vec<_>>()
                        .join("+")
                })
                .collect();
            let outcome =
                call.outcome.as_ref().map_or("no result".into(), |outcome| brief(&content(&outcome.parts)));
            let failed = if call.failed() { "failed " } else { "" };
            writeln!(
                out,
                "  {} [{}] {}\n    {failed}{outcome}",
                call.name,
                effects.join(" "),
                brief(call.input.as_str())
            )
            .unwrap();
        }
    }
    transcript
        .report
        .losses()
        .for_each(|(loss, count)| writeln!(out, "lost: {}", loss.describe(count)).unwrap());
    out
}
