//! Titles that tell a conversation's sessions apart in their agent's own list.

use session_core::text::one_line;

/// Leaves room for a suffix in the lists of all agents.
const LONGEST_BASE: usize = 70;

/// `title` without the suffix that [`with_suffix`] gave it. `is_agent` knows the agents' names.
pub(super) fn without_suffix(title: &str, is_agent: impl Fn(&str) -> bool) -> &str {
    let is_ours = |part: &str| match part.split_once(' ') {
        Some(("via", agent)) => is_agent(agent),
        Some(("copy", number)) => number.parse::<u32>().is_ok(),
        _ => false,
    };
    let split = title.strip_suffix(')').and_then(|title| title.rsplit_once(" ("));
    split.filter(|(_, suffix)| suffix.split(", ").all(is_ours)).map_or(title, |(base, _)| base)
}

/// The title of a session that takes the place of another: the greater the number, the newer the session.
pub(super) fn with_suffix(base: &str, via: Option<&str>, generation: u32) -> String {
    let base = one_line(base, LONGEST_BASE);
    match via {
        Some(agent) if generation <= 1 => format!("{base} (via {agent})"),
        Some(agent) => format!("{base} (via {agent}, copy {generation})"),
        None => format!("{base} (copy {generation})"),
    }
}

#[test]
fn a_suffix_comes_off_again_and_a_persons_own_stays() {
    let bare = |title| without_suffix(title, |name| name == "Codex").to_owned();
    let titles = [
        with_suffix("Cart", Some("Codex"), 1),
        with_suffix("Cart", Some("Codex"), 3),
        with_suffix("Cart", None, 2),
    ];
    assert_eq!(titles, ["Cart (via Codex)", "Cart (via Codex, copy 3)", "Cart (copy 2)"]);
    assert!(titles.iter().all(|title| bare(title) == "Cart"));
    assert_eq!(bare("Deploy (via ssh)"), "Deploy (via ssh)");
}
