//! What each key means. No plain character is an action, but for `?` in an empty search.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Type(char),
    Backspace,
    DeleteChar,
    DeleteWord,
    Clear,
    Left,
    Right,
    Home,
    End,
    /// By lines.
    Move(isize),
    /// By pages.
    Page(isize),
    ScrollPreview(isize),
    /// To the next match in the preview, or with -1 the previous.
    StepMatch(isize),
    Accept,
    Back,
    Quit,
    Scope,
    Agents,
    Group,
    Pane,
    ContinueIn,
    Compound,
    Branch,
    Rename,
    Delete,
    Rescan,
    Bypass,
    Help,
}

pub(crate) fn action(key: KeyEvent) -> Option<Action> {
    use {Action as A, KeyCode as K};
    const CTRL: KeyModifiers = KeyModifiers::CONTROL;
    const ALT: KeyModifiers = KeyModifiers::ALT;
    let is_modified = !key.modifiers.is_empty();
    let is_shifted = key.modifiers.contains(KeyModifiers::SHIFT);
    Some(match (key.code, key.modifiers - KeyModifiers::SHIFT) {
        (K::Char(letter), CTRL) => return with_control(letter.to_ascii_lowercase()),
        (K::Backspace, CTRL | ALT) => A::DeleteWord,
        (K::Char(_), ALT) => return None,
        // Control and Alt together are AltGr.
        (K::Char(c), _) => A::Type(c),
        (K::Up, _) if is_modified => A::ScrollPreview(-1),
        (K::Down, _) if is_modified => A::ScrollPreview(1),
        (K::Left, _) if is_shifted => A::StepMatch(-1),
        (K::Right, _) if is_shifted => A::StepMatch(1),
        (K::F(3), _) => A::StepMatch(if is_shifted { -1 } else { 1 }),
        (K::Up, _) => A::Move(-1),
        (K::Down, _) => A::Move(1),
        (K::PageUp, _) => A::Page(-1),
        (K::PageDown, _) => A::Page(1),
        (K::Left, _) => A::Left,
        (K::Right, _) => A::Right,
        (K::Home, _) => A::Home,
        (K::End, _) => A::End,
        (K::Backspace, _) => A::Backspace,
        (K::Delete, _) => A::DeleteChar,
        (K::Enter, _) => A::Accept,
        (K::Esc, _) => A::Back,
        (K::Tab | K::BackTab, _) => A::Scope,
        (K::F(1), _) => A::Help,
        (K::F(2), _) => A::Rename,
        _ => return None,
    })
}

/// B is left to tmux, and D leaves: people press it twice to quit an agent.
fn with_control(letter: char) -> Option<Action> {
    Some(match letter {
        'a' => Action::Home,
        'c' | 'd' | 'q' => Action::Quit,
        'e' => Action::Rename,
        'f' => Action::Branch,
        'g' => Action::Group,
        'h' => Action::Backspace,
        'j' | 'n' => Action::Move(1),
        'k' | 'p' => Action::Move(-1),
        'o' => Action::ContinueIn,
        'r' => Action::Rescan,
        's' => Action::Compound,
        't' => Action::Agents,
        'u' => Action::Clear,
        'v' => Action::Pane,
        'w' => Action::DeleteWord,
        'x' => Action::Delete,
        'y' => Action::Bypass,
        _ => return None,
    })
}

/// The list of keys, in two columns.
pub(crate) const HELP: [&[(&str, &str)]; 2] = [
    &[
        ("type", "search titles and text"),
        ("↑ ↓", "move; also ^P ^N"),
        ("PgUp PgDn", "move by a page"),
        ("← →", "fold, unfold a folder"),
        ("tab", "all, or this folder"),
        ("^T", "choose agents"),
        ("^G", "group by folder, or not"),
        ("^V", "preview: large, off, on"),
        ("shift ↑ ↓", "scroll the preview"),
        ("shift ← →", "previous, next match"),
        ("^U ^W", "clear the search, a word"),
    ],
    &[
        ("enter", "resume in its folder"),
        ("^O", "continue in another agent"),
        ("^F", "branch, at any turn"),
        ("^S", "compound: save its lessons"),
        ("^E", "rename"),
        ("^X ^X", "delete, to the trash"),
        ("^Y", "bypass approvals, or not"),
        ("^R", "rescan"),
        ("? F1", "these keys"),
        ("esc ^C", "back, quit"),
    ],
];
