use crate::keys::Action;

/// A line that is being typed.
#[derive(Debug, Clone, Default)]
pub(crate) struct Input {
    pub text: String,
    /// In bytes.
    pub cursor: usize,
}

/// A paste of a whole file is no query, and must not stall the screen.
const MOST_BYTES: usize = 400;

impl Input {
    pub fn new(text: &str) -> Self {
        Self { text: text.into(), cursor: text.len() }
    }

    /// Ignores any action that is not about text.
    pub fn apply(&mut self, action: Action) {
        let (before, after) = self.text.split_at(self.cursor);
        let previous = self.cursor - before.chars().next_back().map_or(0, char::len_utf8);
        let next = self.cursor + after.chars().next().map_or(0, char::len_utf8);
        let word = before.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len();
        let removed = match action {
            Action::Type(c) if self.text.len() < MOST_BYTES => {
                self.text.insert(self.cursor, c);
                return self.cursor += c.len_utf8();
            }
            Action::Backspace => previous..self.cursor,
            Action::DeleteChar => self.cursor..next,
            Action::DeleteWord => word..self.cursor,
            Action::Clear => 0..self.text.len(),
            Action::Left => previous..previous,
            Action::Right => next..next,
            Action::Home => 0..0,
            Action::End => self.text.len()..self.text.len(),
            _ => return,
        };
        self.cursor = removed.start;
        self.text.replace_range(removed, "");
    }

    pub fn paste(&mut self, text: &str) {
        let text = segue::core::text::printable(text.trim());
        let chars = text.chars().take(MOST_BYTES).map(|c| if c.is_whitespace() { ' ' } else { c });
        chars.for_each(|c| self.apply(Action::Type(c)));
    }
}
