//! Tables, and the generated sections of pages under `docs/`.

use anyhow::{Context, Result};

use crate::project;

const BEGIN: &str = "<!-- generated: begin -->";
const END: &str = "<!-- generated: end -->";

pub fn table(head: Vec<String>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let rule = format!("|{}\n", "---|".repeat(head.len()));
    [line(head), rule].into_iter().chain(rows.into_iter().map(line)).collect()
}

/// Replaces what stands between the markers of a page.
pub fn publish(page: &str, section: &str) -> Result<()> {
    let path = project::root().join(page);
    let text = std::fs::read_to_string(&path).with_context(|| format!("cannot read {path}"))?;
    let text = splice(&text, section).with_context(|| format!("{path} needs the lines {BEGIN} and {END}"))?;
    project::write(&path, &text)?;
    eprintln!("Wrote {page}.");
    Ok(())
}

fn splice(page: &str, section: &str) -> Option<String> {
    let (before, rest) = page.split_once(BEGIN)?;
    let (_, after) = rest.split_once(END)?;
    Some(format!("{before}{BEGIN}\n\n{}\n\n{END}{after}", section.trim()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_marked_section_changes() {
        let page = format!("top\n{BEGIN}\nold\n{END}\nbottom\n");
        assert_eq!(splice(&page, "new\n").unwrap(), format!("top\n{BEGIN}\n\nnew\n\n{END}\nbottom\n"));
        assert_eq!(splice(&format!("{END}\n{BEGIN}"), "new"), None);
    }
}
