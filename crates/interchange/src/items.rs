//! Streaming the items of JSON that is one list, one object, or a sequence of them.

use std::cell::Cell;
use std::fmt;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow;

use camino::Utf8Path;
use serde::de::{Deserialize, Deserializer, SeqAccess, Visitor};
use serde_json::value::RawValue;
use session_core::read::jsonl::MOST_LINE_BYTES;
use session_core::read::limits::Bounded;
use session_core::read::repair::without_lone_surrogates;
use session_core::{Error, IoContext, Result};

/// Whether to go on to the next item.
pub type Next = Result<ControlFlow<()>>;

/// Gives `visit` the JSON of each item in turn. Only one is in memory at a time.
pub fn for_each(input: impl Read, name: &Utf8Path, mut visit: impl FnMut(&str) -> Next) -> Next {
    let left = Cell::new(MOST_LINE_BYTES as u64);
    let input = Bounded { input, left: &left, limit: "one chat or record is over 128 MB" };
    let mut input = BufReader::with_capacity(64 << 10, input);
    let start = input.fill_buf().at("read", name)?;
    let is_list = start.trim_ascii_start().starts_with(b"[");

    let mut stopped = None;
    let mut go_on = |item: Box<RawValue>| {
        left.set(MOST_LINE_BYTES as u64);
        let next = visit(&without_lone_surrogates(item.get()));
        stopped = Some(next).filter(|next| !matches!(next, Ok(ControlFlow::Continue(()))));
        stopped.is_none()
    };
    let mut json = serde_json::Deserializer::from_reader(input);
    let parsed = if is_list {
        json.deserialize_seq(List(go_on)).and_then(|()| json.end())
    } else {
        json.into_iter()
            .find_map(|item| {
                item.map(&mut go_on).map_or_else(|error| Some(Err(error)), |on| (!on).then_some(Ok(())))
            })
            .unwrap_or(Ok(()))
    };
    match (stopped, parsed) {
        (Some(next), _) => next,
        (None, Ok(())) => Ok(ControlFlow::Continue(())),
        (None, Err(error)) if error.is_io() => Err(error.into()).at("read", name),
        (None, Err(error)) if error.is_eof() => Err(Error::unreadable(
            name,
            format!("it is cut short at line {}; get it again, whole", error.line()),
        )),
        (None, Err(error)) => {
            Err(Error::unreadable(name, format!("it is not valid JSON: {error}; mend it there")))
        }
    }
}

/// Parses an item. `what` says which it is, as the parser's own lines count from the item's start.
pub fn parse<'a, T: Deserialize<'a>>(json: &'a str, name: &Utf8Path, what: impl fmt::Display) -> Result<T> {
    serde_json::from_str(json).map_err(|error| Error::unreadable(name, format!("{what}: {}", cause(&error))))
}

/// What is wrong, briefly and masked, as the parser quotes its input.
pub fn cause(error: &serde_json::Error) -> String {
    let text = error.to_string();
    session_core::text::one_line(text.rsplit_once(" at line ").map_or(&text, |(cause, _)| cause), 200)
}

struct List<F>(F);

impl<'de, F: FnMut(Box<RawValue>) -> bool> Visitor<'de> for List<F> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut items: A) -> Result<(), A::Error> {
        while items.next_element()?.is_some_and(&mut self.0) {}
        Ok(())
    }
}
