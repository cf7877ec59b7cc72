//! From a session's log to what Gemini sends on resume.

use std::collections::{HashMap, VecDeque};

use session_core::kit::*;

use crate::log::{End, Log};
use crate::message::{Logged, Message, Role, key_of};
use crate::records::{self, Record, Settings};
use crate::{ID, project, prompts, tools, twins};

/// Reads a session in a store, where the project's folder tells its workspace.
pub fn load(env: &Env, session: &Locator) -> Result<Transcript> {
    let (mut transcript, hash) = decode(Source::open(ID, session)?, Some(session))?;
    transcript.meta.workspace = project::workspace_of(env, &session.path, hash.as_deref());
    if project::unseen_projects_folder(env).is_some_and(|folder| session.path.starts_with(folder)) {
        transcript.meta.is_stranded = true;
        transcript.meta.cursor = None;
    }
    Ok(transcript)
}

/// Returns the transcript, and the hash that is all that the file says of its workspace.
///
/// `stored` is the session in its store, whose other files may hold more of its turns.
pub fn decode(mut source: Source<'_>, stored: Option<&Locator>) -> Result<(Transcript, Option<String>)> {
    let (mut history, mut meta, path) = (source.history(), Meta::default(), source.name);
    let is_one_object =
        records::is_document(path) || source.head()?.trim_start().lines().next().map(str::trim) == Some("{");
    let (mut log, mut hash, mut receipts) = (Log::default(), None, Vec::new());
    let mut consume = |position: u64, record| match record {
        Record::Settings(settings) => {
            let Settings { project_hash, title, origin, messages, .. } = *settings;
            (hash, meta.title, meta.origin) =
                (project_hash.or(hash.take()), title.or(meta.title.take()), origin.or(meta.origin.take()));
            if let Some(mut messages) = messages {
                messages.iter_mut().zip(position..).for_each(|(message, at)| message.position = at);
                log.replace_all(messages);
            }
        }
        Record::Message(message) => log.put(Message { position, ..*message }),
        Record::Patch(patch) => log.patch(*patch),
        Record::RewindTo(id) => log.rewind_to(&id),
        Record::Receipt(receipt) => receipts.push(receipt),
    };
    if is_one_object {
        let text = files::document_in(source.bytes, path)?;
        if let Some(document) = records::parse_document(&text, &mut history.report) {
            consume(0, Record::Settings(document));
        } else {
            jsonl::read_each(text.as_bytes(), path, &mut history.report, records::parse, consume)?;
        }
    } else {
        let length = jsonl::read_each(source.bytes, path, &mut history.report, records::parse, consume)?;
        meta.cursor = Some(Cursor::new(End { length }));
    }
    // Gemini CLI does not record its version.
    history.report.written_by("Gemini CLI");
    receipts.iter().for_each(|receipt| history.receive(receipt));
    // Gemini does not see a session that has lost its header.
    meta.cursor.take_if(|_| hash.is_none());

    history.lists_every_rewind();
    if history.report.count(Loss::DamagedRecord) == 0 {
        log.rewound.append(&mut log.removed);
    }
    for message in &mut log.rewound {
        history.set_fate(&place_of(message), Fate::Rewound);
    }

    let (compacted, mut loaded) = log.finish();
    if let Some(session) = stored
        && twins::recover(session, &mut loaded, &mut history.report)?
    {
        // Gemini would resume this file without those turns.
        (meta.is_stranded, meta.cursor) = (true, None);
    }
    add_all(&mut history, compacted);
    history.hide_all();
    add_all(&mut history, loaded);
    Ok((history.into_transcript(meta), hash))
}

/// Adds each reply with the user messages up to the next, which hold its responses.
fn add_all(history: &mut History, mut messages: Vec<Message>) {
    messages.retain(|message| message.role != Role::Remark);
    let mut start = 0;
    while start < messages.len() {
        let users = messages[start + 1..].iter().take_while(|message| message.role == Role::User).count();
        let end = start + 1 + users;
        let ends_in_summary = messages.get(end).is_some_and(Message::acknowledges_summary);
        let step = &mut messages[start..end];
        let mut responses = Responses::default();
        step.iter_mut().for_each(|message| responses.take_from(&mut message.content));
        for (index, message) in step.iter_mut().enumerate() {
            match message.role {
                Role::Model => add_reply(history, message, &mut responses),
                _ => add_user(history, message, ends_in_summary && index == users),
            }
        }
        history.report.add(Loss::OrphanResult, responses.unclaimed());
        start = end;
    }
}

fn place_of(message: &mut Message) -> At {
    At::key(&message.id).with(message.time, message.position, message.mark.take())
}

fn add_user(history: &mut History, message: &mut Message, is_summary: bool) {
    if is_summary && message.mark.is_none() {
        let parts = message.content.drain(..).filter_map(Piece::into_part).collect();
        return history.note(place_of(message), Note { kind: NoteKind::Summary, parts });
    }
    let said = prompts::take_said(message);
    history.report.add(Loss::UnsentMessage, said.is_unsent.into());
    let at = place_of(message);
    let (commands, attached): (Vec<_>, Vec<_>) =
        said.notes.into_iter().enumerate().partition(|(_, note)| note.kind == NoteKind::Command);
    commands.into_iter().for_each(|(index, note)| history.note(at.sibling(index), note));
    let attached: Vec<_> = attached.into_iter().map(|(index, note)| (at.sibling(index), note)).collect();
    if !said.prompt.is_empty() {
        history.prompt(at, said.prompt);
    }
    attached.into_iter().for_each(|(at, note)| history.note(at, note));
}

fn add_reply(history: &mut History, message: &mut Message, responses: &mut Responses) {
    if message.is_filler() {
        return;
    }
    let mut reply = Reply { model: message.model.take(), ..Reply::default() };
    let (mut calls, mut thoughts): (Vec<(Invocation, Input)>, _) = (Vec::new(), Vec::new());
    for piece in std::mem::take(&mut message.content) {
        match piece {
            Piece::Part(Part::Text(text)) if reply.text.is_empty() => reply.text = text,
            Piece::Part(Part::Text(text)) => reply.text += &text,
            Piece::Part(Part::Media(_)) => history.report.add(Loss::MediaDropped, 1),
            Piece::Reasoning(text) => thoughts.push(text),
            Piece::Call(invocation, input) => calls.push((invocation, input)),
            Piece::Result(..) => {}
        }
    }
    // Content that has a call or a thought is the whole turn.
    let mut logged = std::mem::take(&mut message.calls);
    if calls.is_empty() && thoughts.is_empty() {
        calls.extend(logged.iter_mut().filter_map(|call| Some((call.invocation(), call.input.take()?))));
    }
    let thoughts = if message.thoughts.is_empty() { &mut thoughts } else { &mut message.thoughts };
    thoughts.drain(..).for_each(|thought| reply.think(thought));

    let places: HashMap<_, _> = logged.iter().map(Logged::invocation).zip(0..).collect();
    reply.calls.reserve_exact(calls.len());
    for (index, (invocation, input)) in calls.into_iter().enumerate() {
        let is_in_place = logged.get(index).is_some_and(|call| call.invocation() == invocation);
        let place = if is_in_place { Some(index) } else { places.get(&invocation).copied() };
        let (result, diff) =
            place.map_or((None, None), |at| (logged[at].result.take(), logged[at].diff.take()));
        let outcome = responses.claim(&invocation).or(result);
        let mut call = tools::TOOLS.call(invocation.id, invocation.name, input);
        call.outcome = outcome;
        tools::unwrap_result(&mut call, message.mark.is_some());
        // A diff with no header was made up for its card.
        if let Some(diff) = diff.filter(|diff| !diff.starts_with("@@")) {
            call.set_diff(diff);
        }
        reply.calls.push(call);
    }
    history.reply(place_of(message), reply);
}

/// The responses to one reply's calls, and whether a call has asked for each.
#[derive(Default)]
struct Responses(HashMap<String, (VecDeque<Outcome>, bool)>);

impl Responses {
    /// Leaves each response empty.
    fn take_from(&mut self, content: &mut Vec<Piece>) {
        Piece::move_images_into_results(content);
        for piece in content {
            if let Piece::Result(invocation, outcome) = piece {
                self.0.entry(key_of(invocation).into()).or_default().0.push_back(std::mem::take(outcome));
            }
        }
    }

    fn claim(&mut self, invocation: &Invocation) -> Option<Outcome> {
        let (outcomes, is_claimed) = self.0.get_mut(key_of(invocation))?;
        *is_claimed = true;
        outcomes.pop_front()
    }

    fn unclaimed(&self) -> usize {
        self.0.values().filter(|(_, is_claimed)| !is_claimed).count()
    }
}
