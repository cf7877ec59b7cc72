//! What is measured on a session as segue read it: calls, tags and masks.

use segue::core::tools::{Lowering, Toolbox};
use segue::core::{Entry, Loss, Report, Transcript};
use segue::{Segue, Session};

use super::record::plain_name;
use super::summary::Summary;

const TARGETS: [&str; 5] = ["claude", "codex", "gemini", "opencode", "pi"];

pub fn add_all(segue: &Segue, session: &Session, mut transcript: Transcript, summary: &mut Summary) {
    add_calls(segue, &transcript, summary);
    let row = session.peek().ok();
    let titles = [Some(transcript.title()), row.map(|row| row.title)];
    if titles[0] != titles[1] && transcript.prompts().next().is_some() {
        summary.titles_that_differ += 1;
        summary.places.push(format!("{}: another title in a list", session.reference()));
    }
    if let Some(tag) = titles.iter().flatten().find_map(|title| tags_in(title).next()) {
        *summary.tags_in_titles.entry(tag.into()).or_default() += 1;
    }
    for prompt in transcript.prompts().map(Entry::text) {
        // A tag further on in a line is the person's own, as in pasted code.
        let starts = prompt.lines().filter(|line| line.starts_with('<'));
        if let Some(tag) = starts.flat_map(tags_in).next() {
            *summary.tags_in_prompts.entry(tag.into()).or_default() += 1;
        }
    }
    summary.bytes += transcript.entries.iter().map(bytes_of).sum::<usize>();
    segue::core::steps::mask(&mut transcript);
    summary.masks += transcript.report.count(Loss::SecretMasked);
}

fn add_calls(segue: &Segue, transcript: &Transcript, summary: &mut Summary) {
    let workspace = transcript.meta.workspace.clone().unwrap_or_default();
    for target in TARGETS.into_iter().filter_map(|name| segue.agent(name).ok()) {
        let lowering = Lowering { target: target.id(), tools: target.agent.tools, workspace: &workspace };
        let tally = summary.calls.entry(target.id().to_string()).or_default();
        for entry in transcript.entries.iter().filter(|entry| entry.trace.agent != target.id()) {
            for call in entry.calls() {
                let mut lowered = vec![call.clone()];
                lowering.lower_all(&mut lowered, entry.trace.agent, &mut Report::default());
                let name = Toolbox::unprefixed(&lowered[0].name, entry.trace.agent);
                tally.all += 1;
                if name.starts_with("mcp__") {
                    tally.mcp += 1;
                } else if !lowering.tools.knows(&lowered[0].name) || lowered[0].effects.is_empty() {
                    *tally.foreign.entry(plain_name(name).into()).or_default() += 1;
                }
            }
        }
    }
}

/// The names of the tags that agents wrap text in. Unlike HTML's, they have a hyphen or an underscore.
fn tags_in(text: &str) -> impl Iterator<Item = &str> {
    let names =
        text.split('<').skip(1).filter_map(|rest| rest.trim_start_matches('/').split(['>', ' ']).next());
    names.filter(|name| name.contains(['-', '_']) && plain_name(name) == *name && name.len() > 4)
}

fn bytes_of(entry: &Entry) -> usize {
    let calls = entry.calls().iter().map(|call| call.input.as_str().len() + call.output().len());
    entry.text().len() + entry.reply().map_or(0, |reply| reply.reasoning.len()) + calls.sum::<usize>()
}
