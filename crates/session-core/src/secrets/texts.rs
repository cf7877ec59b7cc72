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
            match effect {
                Effect::Shell { command, output, .. } => {
                    [command].into_iter().chain(output).for_each(|text| visit(Text::Plain(text), Some(call)));
                }
                Effect::Write { content, .. } if repeats_input(call, content.len()) => {}
                Effect::Edit { replacements, diff, .. }
                    if repeats_input(call, replacements.iter().map(|each| each.new.len()).sum()) =>
                {
                    visit(Text::Plain(diff.as_deref().unwrap_or_default()), Some(call));
                }
                _ => effect.clone().for_each_text(&mut |text| visit(Text::Plain(text), Some(call))),
            }
        }
    }
}

/// Whether an effect's text of this length was taken from JSON arguments, and so has been read already.
/// A script may hide a secret behind its own escapes.
fn repeats_input(call: &Call, length: usize) -> bool {
    call.extras.is_some() && matches!(&call.input, Input::Json(json) if json.get().len() > length)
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
