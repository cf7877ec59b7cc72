//! Making a fork's records name another folder.

use std::io::{self, Write};

use camino::Utf8Path;
use memchr::memmem::Finder;

use super::{Content, Plan, Sink, Step};

/// How agents write the folder of a record, up to the quote that opens its value.
const KEYS: [&str; 2] = ["\"cwd\":\"", "\"cwd\": \""];

impl<'a> Plan<'a> {
    /// The same, with every `cwd` in the session's new file that is `old`, or is below it, moved to `new`.
    pub fn relocated(mut self, old: &Utf8Path, new: &Utf8Path) -> Self {
        let quoted =
            |path: &Utf8Path| serde_json::Value::from(path.as_str()).to_string().trim_matches('"').to_owned();
        for step in &mut self.steps {
            if let Step::Create { path, content } = step
                && *path == self.session.path
            {
                let (records, old, new) =
                    (std::mem::replace(content, Content::bytes("")), quoted(old), quoted(new));
                *content = Content::new(move |out| {
                    let finders =
                        KEYS.map(|key| (key.len(), Finder::new(&format!("{key}{old}")).into_owned()));
                    let mut lines = Relocating { out, finders, new, partial: Vec::new() };
                    records.write_to(&mut lines)?;
                    lines.pass_on(lines.partial.len())
                });
            }
        }
        self
    }
}

struct Relocating<'a> {
    out: Sink<'a>,
    /// Each finds a key and the old folder, and knows the key's length.
    finders: [(usize, Finder<'static>); 2],
    new: String,
    /// What has not been passed on yet.
    partial: Vec<u8>,
}

impl Relocating<'_> {
    fn pass_on(&mut self, length: usize) -> io::Result<()> {
        let lines = &self.partial[..length];
        let spans = self.finders.iter().flat_map(|(key, finder)| {
            finder.find_iter(lines).map(move |at| at + key..at + finder.needle().len())
        });
        // `/shop-2` is not below `/shop`.
        let mut spans: Vec<_> =
            spans.filter(|span| matches!(lines.get(span.end), Some(b'"' | b'/' | b'\\'))).collect();
        spans.sort_by_key(|span| span.start);
        let mut copied = 0;
        for span in spans {
            self.out.write_all(&lines[copied..span.start])?;
            self.out.write_all(self.new.as_bytes())?;
            copied = span.end;
        }
        self.out.write_all(&lines[copied..])?;
        self.partial.drain(..length);
        Ok(())
    }
}

impl Write for Relocating<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.partial.extend_from_slice(bytes);
        if let Some(newline) = memchr::memrchr(b'\n', bytes) {
            self.pass_on(self.partial.len() - bytes.len() + newline + 1)?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

#[test]
fn only_the_folder_of_a_record_moves() {
    let records = r#"{"cwd":"/shop"}
{"cwd": "/shop/src","text":"{\"cwd\":\"/shop\"} in /shop"}
{"cwd":"/shop-2"}"#;
    let session = crate::agent::Locator::new("1".parse().unwrap(), "1.jsonl");
    let plan =
        Plan::file(session, None, Content::bytes(records)).relocated("/shop".as_ref(), "/new".as_ref());
    let (Some(Step::Create { content, .. }), mut written) = (plan.steps.into_iter().next(), Vec::new())
    else {
        panic!()
    };
    content.write_to(&mut written).unwrap();
    assert_eq!(String::from_utf8(written).unwrap(), records.replacen("/shop", "/new", 2));
}
