//! Removing escape codes from session text before it reaches any output.

use segue::core::text::printable;
use segue::core::{Effect, Input};

pub(crate) fn text(text: &str) -> String {
    printable(text).into_owned()
}

pub(crate) fn effect(effect: &Effect) -> Effect {
    let mut effect = effect.clone();
    effect.for_each_text(&mut |each| *each = text(each));
    effect
}

/// JSON stays JSON.
pub(crate) fn input(input: &Input) -> Input {
    match input.free_text() {
        Some(free) => Input::Text(text(&free)),
        None => Input::parse(&printable(input.as_str())),
    }
}
