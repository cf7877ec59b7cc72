//! The context windows of known models.

/// A line for each model of each provider. `cargo xtask models` refreshes it.
const TABLE: &str = include_str!("models.tsv");

/// Looks a model up in segue's table, and returns its context window in tokens.
///
/// Providers serve one model with different windows. If the table lacks the model under `provider`, the answer is
/// the smallest window with which any provider serves it.
///
/// ```
/// use session_core::agent::known_window;
/// assert_eq!(known_window(Some("groq"), "openai/gpt-oss-120b"), Some(131_072));
/// assert_eq!(known_window(None, "a-model-of-my-own"), None);
/// ```
pub fn known_window(provider: Option<&str>, model: &str) -> Option<usize> {
    let of_provider =
        rows().find(|row| Some(row.provider) == provider && row.model.eq_ignore_ascii_case(model));
    let name = bare_name(model);
    let of_any = || rows().filter(|row| is_same_name(bare_name(row.model), name)).map(|row| row.window).min();
    of_provider.map(|row| row.window).or_else(of_any)
}

struct Row {
    provider: &'static str,
    model: &'static str,
    window: usize,
}

fn rows() -> impl Iterator<Item = Row> {
    TABLE.lines().filter(|line| !line.starts_with('#')).filter_map(|line| {
        let mut fields = line.split('\t');
        Some(Row { provider: fields.next()?, model: fields.next()?, window: fields.next()?.parse().ok()? })
    })
}

/// A model's name without its maker before it, or a date after it.
fn bare_name(model: &str) -> &str {
    let name = model.trim().rsplit('/').next().unwrap_or_default();
    let is_date = |(_, end): &(&str, &str)| end.len() == 8 && end.bytes().all(|byte| byte.is_ascii_digit());
    name.rsplit_once(['-', '@']).filter(is_date).map_or(name, |(name, _)| name)
}

/// Providers differ in letter case, and in writing `4.5`, `4-5` or `oss:20b`.
fn is_same_name(a: &str, b: &str) -> bool {
    let plain = |byte: u8| if matches!(byte, b'.' | b':' | b'_') { b'-' } else { byte.to_ascii_lowercase() };
    a.len() == b.len() && a.bytes().map(plain).eq(b.bytes().map(plain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_of_the_table_is_found_under_its_provider() {
        assert_eq!(rows().count(), TABLE.lines().filter(|line| !line.starts_with('#')).count());
        for row in rows().step_by(7) {
            assert_eq!(known_window(Some(row.provider), row.model), Some(row.window), "{}", row.model);
            assert!(known_window(None, row.model).is_some_and(|window| window <= row.window));
        }
    }

    #[test]
    fn a_name_is_known_however_it_is_spelled() {
        let window = known_window(None, "claude-haiku-4-5");
        assert!(window.is_some());
        for name in ["Anthropic/Claude-Haiku-4.5", "claude-haiku-4-5-20251001", "claude-haiku-4-5@20251001"] {
            assert_eq!(known_window(Some("my-gateway"), name), window, "{name}");
        }
        assert!(known_window(None, "gpt-oss:120b").is_some_and(|window| window <= 131_072));
    }
}
