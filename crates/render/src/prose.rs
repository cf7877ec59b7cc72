//! A reply's Markdown on a terminal: its own lines, with tones in place of inline markup.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::{Line, Tone};

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

pub(crate) fn parser(text: &str) -> Parser<'_> {
    Parser::new_ext(text, OPTIONS)
}

pub(crate) fn styled(text: &str) -> Vec<Line> {
    // A tone for each byte; `None` for markup.
    let mut tones = vec![Some(Tone::Plain); text.len()];
    for (event, range) in parser(text).into_offset_iter() {
        let source = &text[range.clone()];
        let (tone, markup) = match event {
            Event::Start(Tag::Heading { .. }) => (Tone::Strong, 0),
            // Underscores stay: `__init__` is far likelier a name than emphasis.
            Event::Start(Tag::Strong) if source.starts_with("**") => (Tone::Strong, 2),
            Event::Start(Tag::CodeBlock(_)) => (Tone::Code, 0),
            Event::Code(_) => (Tone::Code, source.bytes().take_while(|byte| *byte == b'`').count()),
            _ => continue,
        };
        // Markup may nest as deep as the text is long, so what has the tone already is not filled again.
        if tones.get(range.start) != Some(&Some(tone)) {
            tones[range.clone()].fill(Some(tone));
        }
        tones[range.start..][..markup].fill(None);
        tones[..range.end][range.end - markup..].fill(None);
    }
    let mut at = 0;
    let line = |source: &str| {
        let mut line = Line::default();
        for run in tones[at..at + source.len()].chunk_by(|a, b| a == b) {
            if let (Some(tone), Some(piece)) = (run[0], text.get(at..at + run.len())) {
                line = line.with(tone, piece);
            }
            at += run.len();
        }
        at += 1;
        line
    };
    text.split('\n').map(line).collect()
}
