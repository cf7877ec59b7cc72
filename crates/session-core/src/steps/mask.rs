use serde_json::value::RawValue;

use crate::{Body, Call, Effect, Entry, Input, Loss, Part, Report, Transcript, secrets};

/// Masks the credentials in a transcript, and counts them in its report.
pub fn mask(transcript: &mut Transcript) {
    transcript.meta.title.as_mut().map(secrets::mask);
    transcript.report.merge(super::for_each_entry(&mut transcript.entries, mask_entry));
}

pub(super) fn mask_entry(entry: &mut Entry, report: &mut Report) {
    let mut count = 0;
    entry.for_each_parts(|parts| {
        for part in parts {
            if let Part::Text(text) = part {
                count += secrets::mask(text);
            }
        }
    });
    if let Body::Reply(reply) = &mut entry.body {
        count += secrets::mask(&mut reply.text) + secrets::mask(&mut reply.reasoning);
        count += reply.calls.iter_mut().map(mask_call).sum::<usize>();
    }
    report.add(Loss::SecretMasked, count);
}

fn mask_call(call: &mut Call) -> usize {
    let in_input = match &mut call.input {
        Input::Json(json) => secrets::mask_json(json),
        Input::Text(text) => secrets::mask(text),
    };
    let mut in_effects = 0;
    let mut mask = |text: &mut String| in_effects += secrets::mask(text);
    // What was taken from clean JSON is clean. Free text may hide a secret behind its own escapes.
    if in_input == 0 && call.extras.is_some() && matches!(call.input, Input::Json(_)) {
        for effect in &mut call.effects {
            if let Effect::Shell { output: Some(text), .. } | Effect::Edit { diff: Some(text), .. } = effect {
                mask(text);
            }
        }
        return in_effects;
    }
    call.effects.iter_mut().for_each(|effect| effect.for_each_text(&mut mask));
    for (key, value) in call.extras.iter_mut().flat_map(|extras| &mut extras.arguments) {
        in_effects += mask_member(key, value);
    }
    // Effects repeat the input, so the same secret is not counted twice.
    in_input.max(in_effects)
}

/// A value can be a secret by its key alone, so the two are masked together.
fn mask_member(key: &mut String, value: &mut Box<RawValue>) -> usize {
    type Member = std::collections::BTreeMap<String, Box<RawValue>>;
    let Input::Json(mut object) = Input::of(&Member::from([(key.clone(), value.clone())])) else { return 0 };
    let count = secrets::mask_json(&mut object);
    if count > 0 {
        let masked =
            serde_json::from_str::<Member>(object.get()).ok().and_then(|mut member| member.pop_first());
        (*key, *value) = masked.unwrap_or_default();
    }
    count
}
