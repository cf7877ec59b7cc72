//! Removing escape codes from session text before it reaches any output.

use segue::core::text::printable;
use segue::core::{Effect, Input};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cleaner;

impl Cleaner {
    pub fn text(self, text: &str) -> String {
        printable(text).into_owned()
    }

    pub fn effect(self, effect: &Effect) -> Effect {
        let mut effect = effect.clone();
        effect.for_each_text(&mut |text| *text = self.text(text));
        effect
    }

    /// JSON stays JSON.
    pub fn input(self, input: &Input) -> Input {
        if let Some(text) = input.free_text() {
            return Input::Text(self.text(&text));
        }
        Input::parse(&printable(input.as_str()))
    }
}
