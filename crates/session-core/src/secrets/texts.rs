//! Every text of an entry: to search it for secrets, and to mask them.

use serde_json::value::RawValue;

use crate::{Body, Call, Effect, Entry, Input, Part};

/// One text of an entry.
#[derive(Clone, Copy)]
pub(super) enum Text<'a> {
    Plain(&'a str),
    /// Valid JSON.
    Json(&'a str),
}

impl<'a> Text<'a> {
    pub(super) fn as_str(self) -> &'a str {
        let (Self::Plain(text) | Self::Json(text)) = self;
        text
    }
}

/// Visits the texts that can show a value to be a secret, each with the call that it is part of.
///
/// Results come last, so a reply that was still running keeps the order of its texts when it grows.
pub(super) fn read(entry: &Entry, mut visit: impl FnMut(Text<'_>, Option<&Call>)) {
    for text in entry.parts().iter().filter_map(Part::as_text) {
        visit(Text::Plain(text), None);
    }
    let Some(reply) = entry.reply() else { return };
    visit(Text::Plain(&reply.reasoning), None);
    visit(Text::Plain(&reply.text), None);
    for call in &reply.calls {
        match &call.input {
            Input::Json(json) => visit(Text::Json(json.get()), Some(call)),
            Input::Text(text) => visit(Text::Plain(text), Some(call)),
        }
    }
    for call in &reply.calls {
        for text in call.parts().iter().filter_map(Part::as_text) {
            visit(Text::Plain(text), Some(call));
        }
        for effect in &call.effects {
            if !repeats_input(call, effect) {
                effect.clone().for_each_text(&mut |text| visit(Text::Plain(text), Some(call)));
            } else if let Some(text) = result_in(effect) {
                visit(Text::Plain(text), Some(call));
            }
        }
    }
}

/// Whether the effect was taken from JSON arguments, and so has been read with them. A script may hide a secret
/// behind its own escapes, and arguments that are shorter than the effect cannot hold it.
fn repeats_input(call: &Call, effect: &Effect) -> bool {
    let length = match effect {
        Effect::Shell { command: text, .. } | Effect::Write { content: text, .. } => text.len(),
        _ => 0,
    };
    call.extras.is_some()
        && matches!(&call.input, Input::Json(json) if json.get().len() > length + "{}".len())
}

/// The text that an effect has from the call's result.
fn result_in(effect: &Effect) -> Option<&str> {
    match effect {
        Effect::Shell { output: text, .. } | Effect::Edit { diff: text, .. } => text.as_deref(),
        _ => None,
    }
}

/// Tells an entry from every other, also from another version of itself, without reading its text.
///
/// It goes by where the texts lie in memory, which stays the same when the entry is moved. A clone is a stranger.
pub(super) fn identity(entry: &Entry) -> u64 {
    let said = entry.reply().into_iter().flat_map(|reply| [reply.reasoning.as_str(), &reply.text]);
    let of_calls = entry.calls().iter().flat_map(|call| {
        let results =
            call.parts().iter().filter_map(Part::as_text).chain(call.effects.iter().filter_map(result_in));
        results.chain([call.input.as_str()])
    });
    let texts = entry.parts().iter().filter_map(Part::as_text).chain(said).chain(of_calls);
    texts.fold(entry.id, |id, text| id.derive(text.as_ptr().addr() as u64).derive(text.len() as u64)).0
}

/// Replaces each text for which `change` gives another. JSON must stay valid.
pub(super) fn rewrite(entry: &mut Entry, mut change: impl FnMut(Text<'_>) -> Option<String>) {
    entry.for_each_parts(|parts| {
        for part in parts {
            let (Part::Text(text) | Part::Media(crate::Media { mime: text, .. })) = part;
            rewrite_plain(text, &mut change);
        }
    });
    let Body::Reply(reply) = &mut entry.body else { return };
    for text in [&mut reply.reasoning, &mut reply.text].into_iter().chain(&mut reply.model) {
        rewrite_plain(text, &mut change);
    }
    for call in &mut reply.calls {
        rewrite_plain(&mut call.name, &mut change);
        match &mut call.input {
            Input::Json(json) => rewrite_json(json, &mut change),
            Input::Text(text) => rewrite_plain(text, &mut change),
        }
        for effect in &mut call.effects {
            effect.for_each_text(&mut |text| rewrite_plain(text, &mut change));
        }
        for (key, value) in call.extras.iter_mut().flat_map(|extras| &mut extras.arguments) {
            rewrite_plain(key, &mut change);
            rewrite_json(value, &mut change);
        }
    }
}

pub(super) fn rewrite_plain(text: &mut String, change: &mut impl FnMut(Text<'_>) -> Option<String>) {
    if let Some(changed) = change(Text::Plain(text)) {
        *text = changed;
    }
}

fn rewrite_json(json: &mut Box<RawValue>, change: &mut impl FnMut(Text<'_>) -> Option<String>) {
    if let Some(changed) = change(Text::Json(json.get())) {
        // Only whole characters inside strings were replaced, so this parses. If not, losing it beats leaking.
        *json = RawValue::from_string(changed).unwrap_or_default();
    }
}
