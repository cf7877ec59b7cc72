//! The tags that Cline puts in and around a prompt.

/// A prompt without the tags that Cline puts in and around it. A compaction's hash covers this form.
pub fn as_typed(stored: &str) -> String {
    let stored = stored.trim();
    let text = without_tag(without_tag(stored, "user_input").trim(), "user_command");
    let (mut typed, mut rest) = (String::new(), text.as_str());
    while let Some((before, notice)) = rest.split_once("<mode_notice>")
        && let Some((_, after)) = notice.split_once("</mode_notice>")
    {
        typed.push_str(before);
        rest = after;
    }
    typed.push_str(rest);
    let is_command = stored.starts_with("<user_command") && stored.ends_with("</user_command>");
    match first_between(stored, "slash=\"", "\"").filter(|_| is_command) {
        Some(command) => format!("/{command} {}", typed.trim()).trim_end().into(),
        None => typed.trim().into(),
    }
}

/// `text` with each element of this name replaced by its content.
fn without_tag(mut text: &str, tag: &str) -> String {
    let (open, close, mut plain) = (format!("<{tag}"), format!("</{tag}>"), String::new());
    while let Some((before, element)) = text.split_once(&open)
        && let Some((content, after)) = element.split_once('>').and_then(|(_, rest)| rest.split_once(&close))
    {
        plain.extend([before, content]);
        text = after;
    }
    plain + text
}

/// The text between the first `open` and the first `close` after it.
pub fn first_between<'a>(text: &'a str, open: &str, close: &str) -> Option<&'a str> {
    Some(text.split_once(open)?.1.split_once(close)?.0)
}
