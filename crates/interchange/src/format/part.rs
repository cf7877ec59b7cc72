//! Cutting a transcript down to the part that is to be exported.

use session_core::{Body, Entry, Transcript};

/// Keeps only the turns whose number is `wanted`.
pub fn keep_turns(transcript: &mut Transcript, wanted: impl Fn(usize) -> bool) {
    let turns = transcript.turns().flat_map(|turn| turn.entries.iter().map(move |_| turn.number));
    let mut numbers = turns.collect::<Vec<_>>().into_iter();
    transcript.entries.retain(|_| numbers.next().is_some_and(&wanted));
    stand_alone(transcript);
}

/// Keeps only the prompts and the text of the replies: no call, reasoning or note.
pub fn keep_messages(transcript: &mut Transcript) {
    let mut kept: Vec<Entry> = Vec::new();
    for mut entry in std::mem::take(&mut transcript.entries) {
        match &mut entry.body {
            Body::Prompt(_) => {}
            Body::Reply(reply)
                if !reply.text.is_empty() && entry.trace.agent != session_core::AgentId::SEGUE =>
            {
                // A reply without its calls must not pass for the whole one, so it gets another id.
                let is_whole = reply.calls.is_empty();
                (reply.calls, reply.reasoning) = (Vec::new(), String::new());
                if let Some(Entry { body: Body::Reply(earlier), id, .. }) = kept.last_mut() {
                    earlier.say(std::mem::take(&mut reply.text));
                    *id = id.derive(1);
                    continue;
                }
                entry.id = if is_whole { entry.id } else { entry.id.derive(1) };
            }
            _ => continue,
        }
        kept.push(entry);
    }
    transcript.entries = kept;
    stand_alone(transcript);
}

/// Makes what is left a conversation in its own right.
fn stand_alone(transcript: &mut Transcript) {
    // An import would take an entry that the session was told of, and lacks, for a rewound one.
    transcript.received.clear();
    if !transcript.entries.iter().any(|entry| entry.is_sent() && entry.is_summary()) {
        transcript.entries.iter_mut().for_each(Entry::reveal);
    }
}
