//! The one door through which session text reaches any output.

use segue::core::text::printable;
use segue::core::{Effect, Input, secrets};

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Cleaner {
    pub allow_secrets: bool,
}

impl Cleaner {
    /// Escape codes go first: a colour inside a secret would hide it from the mask.
    pub fn text(self, text: &str) -> String {
        let mut text = printable(text).into_owned();
        if !self.allow_secrets {
            secrets::mask(&mut text);
        }
        text
    }

    pub fn effect(self, effect: &Effect) -> Effect {
        let mut effect = effect.clone();
        effect.for_each_text(&mut |text| *text = self.text(text));
        effect
    }

    /// JSON stays JSON, where a key alone can make its value a secret.
    pub fn input(self, input: &Input) -> Input {
        if let Some(text) = input.free_text() {
            return Input::Text(self.text(&text));
        }
        let mut input = Input::parse(&printable(input.as_str()));
        match &mut input {
            Input::Json(json) if !self.allow_secrets => _ = secrets::mask_json(json),
            Input::Json(_) => {}
            Input::Text(text) => *text = self.text(text),
        }
        input
    }
}
