//! The marked sections of an instruction file, in which `carry` keeps another agent's rules and memory.

use std::fmt;

use xxhash_rust::xxh3::xxh3_64;

const START: &str = "<!-- segue carry: ";
const START_CLOSE: &str = " -->";
const END: &str = "<!-- segue carry: end -->";

/// An instruction file, as the person's own text and the sections, which are written after it.
#[derive(Debug, Default)]
pub struct Sections {
    pub own: String,
    pub sections: Vec<Section>,
}

/// One carried file.
#[derive(Debug, PartialEq)]
pub struct Section {
    /// The agent that it came from, a space, and the file's path.
    pub origin: String,
    /// The hash of `text` as it was written.
    hash: String,
    text: String,
}

impl Section {
    pub fn new(origin: String, text: &str) -> Self {
        // A mark in the text would end the section early.
        let text = text.trim().replace(START, "<!-- segue carry - ");
        Self { origin, hash: hash_of(&text), text }
    }

    /// Whether the person has changed it since it was written.
    pub fn is_edited(&self) -> bool {
        self.hash != hash_of(&self.text)
    }
}

/// White space does not count, as editors and formatters change it.
fn hash_of(text: &str) -> String {
    format!("{:08x}", xxh3_64(text.split_whitespace().collect::<String>().as_bytes()) as u32)
}

impl Sections {
    pub fn parse(mut text: &str) -> Self {
        let mut file = Self::default();
        while let Some((before, section, after)) = first_section(text) {
            // The blank line before a section was written with it.
            let blank = ["\n\n", "\r\n\r\n"].into_iter().find(|blank| before.ends_with(blank));
            let own = &before[..before.len() - blank.map_or(0, |blank| blank.len() / 2)];
            file.own += if own.trim().is_empty() { "" } else { own };
            file.sections.push(section);
            text = after.strip_prefix("\r\n").or(after.strip_prefix('\n')).unwrap_or(after);
        }
        file.own += text;
        file
    }
}

/// The text before the first section, that section, and the text after it.
fn first_section(text: &str) -> Option<(&str, Section, &str)> {
    let (through, after) = text.split_once(END)?;
    let (before, rest) = through.rsplit_once(START)?;
    let (head, body) = rest.split_once(START_CLOSE)?;
    let (origin, hash) = head.rsplit_once(' ')?;
    Some((
        before,
        Section { origin: origin.into(), hash: hash.into(), text: body.trim().replace("\r\n", "\n") },
        after,
    ))
}

impl fmt::Display for Sections {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.own)?;
        let mut gap = match self.own.chars().last() {
            None => "",
            Some('\n') => "\n",
            Some(_) => "\n\n",
        };
        for Section { origin, hash, text } in &self.sections {
            let section = format!("{gap}{START}{origin} {hash}{START_CLOSE}\n{text}\n{END}\n");
            f.write_str(&if self.own.contains("\r\n") { section.replace('\n', "\r\n") } else { section })?;
            gap = "\n";
        }
        Ok(())
    }
}
