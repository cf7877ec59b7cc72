//! Fitting a line to a column.

use camino::Utf8Path;
use segue::Env;
use segue::core::text::printable;
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// A path on one printable line, with the home folder as `~`.
pub fn short_path(env: &Env, path: &Utf8Path) -> String {
    let short = match path.strip_prefix(env.home()) {
        Ok(rest) if rest.as_str().is_empty() => "~".into(),
        Ok(rest) => Utf8Path::new("~").join(rest),
        Err(_) => path.to_owned(),
    };
    printable(short.as_str()).replace(['\n', '\t'], " ")
}

/// As much of the text's start as fits in `width` columns.
///
/// ```
/// assert_eq!(render::keep_start("買い物かご", 7), "買い物…");
/// ```
pub fn keep_start(text: &str, width: usize) -> String {
    if text.width() <= width { text.into() } else { fitting(text.chars(), width).chain(['…']).collect() }
}

/// As much of the text's end as fits in `width` columns.
pub fn keep_end(text: &str, width: usize) -> String {
    let end = || fitting(text.chars().rev(), width).chain(['…']).collect::<Vec<_>>();
    if text.width() <= width { text.into() } else { end().into_iter().rev().collect() }
}

fn fitting(chars: impl Iterator<Item = char>, width: usize) -> impl Iterator<Item = char> {
    chars.scan(1, move |used, c| {
        *used += c.width().unwrap_or(0);
        (*used <= width).then_some(c)
    })
}
