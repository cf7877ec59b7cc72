//! Comparing what a reader gives with `seen.json`, the history that the real agent sent on resume.
//!
//! An agent wraps texts in its own tags and headings, which a reader takes off, so texts are compared by their words.

use serde_json::Value;
use session_core::{Body, Call, Entry, Part, Transcript};

/// How many words an agent may put around a tool's output, such as the time taken and the exit code.
const MOST_WRAPPING_WORDS: usize = 32;

/// Something that the reader says the model gets, and that must be in the history at its place.
#[derive(Debug)]
enum Expected<'a> {
    Typed(&'a str),
    Said(&'a str),
    Call(&'a Call),
}

/// The ways in which a transcript's view for the model differs from the history in `seen.json`; none if they agree.
///
/// `stock` has the starts of the texts that the agent adds by itself, which a reader rightly leaves out.
pub fn differences(transcript: &Transcript, seen: &[Value], stock: &[String]) -> Vec<String> {
    // After a compaction that only the provider can read, a reader gives the earlier turns in its place.
    let view = transcript.model_view();
    let (sealed, view) =
        view.split_at(view.iter().take_while(|it| it.position < transcript.meta.sealed_before).count());
    let is_recalled = |text: &str| sealed.iter().any(|entry| entry.is_prompt() && entry.text() == text);
    let is_stock = |text: &str| stock.iter().any(|start| text.trim_start().starts_with(start));
    let notes: Vec<_> = view.iter().filter(|entry| entry.note_kind().is_some()).map(Entry::text).collect();
    let mut expected = view.iter().flat_map(expected_of).peekable();
    let mut faults = Vec::new();

    // The last text that the person typed is the prompt with which the session was resumed.
    let end = seen
        .iter()
        .rposition(|item| item["role"] == "user" && item["kind"] == "text" && !is_stock(text_of(item)))
        .unwrap_or(0);
    for (index, item) in seen[..end].iter().enumerate() {
        let (role, kind, text) = (item["role"].as_str(), item["kind"].as_str(), text_of(item));
        if text.is_empty() || !matches!((role, kind), (Some("user" | "assistant"), Some("text" | "call"))) {
            continue;
        }
        let is_match = |next: &Expected<'_>| match (next, role, kind) {
            (Expected::Typed(typed), Some("user"), _) => is_subsequence(&words(typed), &words(text)),
            (Expected::Said(said), Some("assistant"), Some("text")) => said.trim() == text.trim(),
            (Expected::Call(call), _, Some("call")) => is_same_call(call, item),
            _ => false,
        };
        match expected.next_if(is_match) {
            Some(Expected::Call(call)) => {
                let is_its = |result: &&Value| result["kind"] == "result" && result["id"] == item["id"];
                // A tool that the provider runs has no result in the history.
                let result = seen[index..].iter().find(is_its).map(text_of);
                let is_same = match (result, &call.outcome) {
                    (Some(result), Some(_)) => is_unwrapped(&call.output(), result, is_stock(result)),
                    (None, Some(_)) => item["id"].is_null(),
                    (_, None) => true,
                };
                if !is_same {
                    faults.push(format!("the agent sent the result {result:?}, not {:?}", call.output()));
                }
            }
            // A summary may quote the turns that it keeps, replies too.
            Some(Expected::Typed(_)) => {
                expected.next_if(|next| matches!(next, Expected::Said(said) if text.contains(said)));
            }
            Some(Expected::Said(_)) => {}
            None if is_recalled(text) || item["name"].as_str().is_some_and(is_stock) => {}
            None if is_stock(text) || notes.iter().any(|note| is_reworded(note, text)) => {}
            None => faults.push(format!("the agent sent {text:?}, which the reader lacks")),
        }
    }
    faults
        .extend(expected.map(|rest| format!("the reader has {rest:?}, which the agent did not send there")));
    let unsent = notes.iter().filter(|note| !seen.iter().any(|item| is_reworded(note, text_of(item))));
    faults
        .extend(unsent.map(|note| format!("the reader has the note {note:?}, which the agent did not send")));

    let parts =
        view.iter().flat_map(|entry| entry.parts().iter().chain(entry.calls().iter().flat_map(Call::parts)));
    let (read, sent) =
        (parts.filter_map(Part::as_media).count(), seen.iter().filter(|it| it["kind"] == "image").count());
    faults.extend((read != sent).then(|| format!("the agent sent {sent} images, and the reader has {read}")));
    faults
}

fn text_of(item: &Value) -> &str {
    item["text"].as_str().unwrap_or_default()
}

fn expected_of(entry: &Entry) -> Vec<Expected<'_>> {
    match &entry.body {
        Body::Prompt(prompt) => prompt.parts.iter().filter_map(Part::as_text).map(Expected::Typed).collect(),
        Body::Reply(reply) => {
            let said = (!reply.text.is_empty()).then_some(Expected::Said(&reply.text));
            said.into_iter().chain(reply.calls.iter().map(Expected::Call)).collect()
        }
        Body::Note(_) => Vec::new(),
    }
}

fn is_same_call(call: &Call, item: &Value) -> bool {
    let as_json = |text: &str| serde_json::from_str::<Value>(text).unwrap_or_else(|_| text.into());
    let name = item["name"].as_str().unwrap_or_default();
    // An MCP tool's name may be sent apart from that of its server, and a provider's own tool as an item's type.
    let is_named = call.name.ends_with(name) || name.strip_suffix("_call") == Some(&call.name);
    is_named && as_json(call.input.as_str()) == as_json(text_of(item))
}

/// Whether `output` is `result` without the agent's wrapping, which may be JSON.
fn is_unwrapped(output: &str, result: &str, has_long_wrapping: bool) -> bool {
    let json = ['{', '[']
        .into_iter()
        .find_map(|open| serde_json::from_str::<Value>(&result[result.find(open)?..]).ok());
    // An empty object says nothing, and a reader may put a word in its place.
    if json.as_ref().and_then(Value::as_object).is_some_and(serde_json::Map::is_empty) {
        return true;
    }
    let (decoded, output) = (json.as_ref().map(strings_in), words(output));
    [Some(result), decoded.as_deref()].into_iter().flatten().map(words).any(|result| {
        // A reader may keep one line of the wrapping and drop the next, so the words need not be adjacent.
        let is_inside = is_subsequence(&output, &result);
        is_inside && (has_long_wrapping || result.len() <= output.len() + MOST_WRAPPING_WORDS)
    })
}

fn strings_in(json: &Value) -> String {
    match json {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(strings_in).collect::<Vec<_>>().join("\n"),
        Value::Object(members) => members.values().map(strings_in).collect::<Vec<_>>().join("\n"),
        _ => String::new(),
    }
}

/// A reader words a note in its own way, and may make one note of several texts. So a note stands for a text
/// if half the words of the shorter one are in the other.
fn is_reworded(note: &str, text: &str) -> bool {
    let mut pair = [note, text].map(words_outside_tags);
    pair.sort_by_key(Vec::len);
    let [shorter, longer] = pair;
    text.contains(note.trim())
        || !shorter.is_empty()
            && 2 * shorter.iter().filter(|word| longer.contains(word)).count() >= shorter.len()
}

fn words_outside_tags(text: &str) -> Vec<&str> {
    let mut runs = text.split('<');
    let first = runs.next();
    let after_tags = runs.map(|run| run.split_once('>').map_or(run, |(_, after)| after));
    first.into_iter().chain(after_tags).flat_map(words).collect()
}

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

fn is_subsequence(some: &[&str], all: &[&str]) -> bool {
    let mut rest = all.iter();
    some.iter().all(|word| rest.any(|each| each == word))
}

#[cfg(test)]
mod tests {
    use serde_json::json;
    use session_core::kit::{At, History, Input, Meta, Outcome, Reply};

    use super::*;

    fn session() -> (Transcript, Vec<Value>) {
        let mut history = History::new("demo:1".parse().unwrap());
        let mut call = Call::opaque("c", "run", Input::parse(r#"{"line":"ls"}"#));
        call.outcome = Some(Outcome::ok("a.py"));
        history.prompt(At::key("1"), vec![Part::text("List the files")]);
        history.reply(At::key("2"), Reply { calls: vec![call], ..Reply::saying("Looking.") });
        history.reply(At::key("3"), Reply::saying("One file."));
        let seen = vec![
            json!({"role": "user", "kind": "text", "text": "<query>List the files</query>"}),
            json!({"role": "assistant", "kind": "text", "text": "Looking."}),
            json!({"role": "assistant", "kind": "call", "id": "c", "name": "run", "text": "{\"line\": \"ls\"}"}),
            json!({"role": "tool", "kind": "result", "id": "c", "text": "Exit: 0\na.py"}),
            json!({"role": "assistant", "kind": "text", "text": "One file."}),
            json!({"role": "user", "kind": "text", "text": "Go on"}),
        ];
        (history.into_transcript(Meta::default()), seen)
    }

    #[test]
    fn finds_whatever_either_side_lacks_or_has_out_of_order() {
        let (view, seen) = session();
        assert_eq!(differences(&view, &seen, &[]), [""; 0]);
        for lost in 0..view.entries.len() {
            let mut fewer = view.clone();
            fewer.entries.remove(lost);
            assert!(!differences(&fewer, &seen, &[]).is_empty(), "entry {lost}");
        }
        for lost in 0..seen.len() - 1 {
            let fewer = [&seen[..lost], &seen[lost + 1..]].concat();
            assert!(!differences(&view, &fewer, &[]).is_empty(), "item {lost}");
        }
        let mut reversed = view;
        reversed.entries.reverse();
        assert!(!differences(&reversed, &seen, &[]).is_empty());
    }
}
