//! The one door through which session text reaches any output.

use std::borrow::Cow;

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
        match (input.free_text(), input) {
            (None, Input::Json(json)) => {
                let mut json = json.clone();
                if !self.allow_secrets {
                    secrets::mask_json(&mut json);
                }
                match printable(json.get()) {
                    Cow::Borrowed(_) => Input::Json(json),
                    Cow::Owned(text) => Input::parse(&text),
                }
            }
            (text, _) => Input::Text(self.text(&text.unwrap_or_default())),
        }
    }
}
