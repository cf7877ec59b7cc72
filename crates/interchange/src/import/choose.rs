//! Which of a file's chats is meant.

use camino::Utf8Path;

use super::ChatRow;
use crate::{Error, Result};

/// The number of the one chat that has `wanted` as its number, its id, its title, the start of its id, or a part
/// of its title. The first of these that any chat has decides.
pub fn number(mut chats: Vec<ChatRow>, wanted: Option<&str>, name: &Utf8Path) -> Result<usize> {
    if let Some(wanted) = wanted {
        let word = wanted.trim().to_lowercase();
        let is_number = word.bytes().all(|byte| byte.is_ascii_digit()) && word.len() < 7;
        let rank = |chat: &ChatRow| {
            let (id, title) =
                (chat.id.as_deref().unwrap_or_default().to_lowercase(), chat.title.to_lowercase());
            let partly = [id.starts_with(&word), title.contains(&word)].map(|is_so| is_so && !is_number);
            [word.parse() == Ok(chat.number), id == word, title == word]
                .into_iter()
                .chain(partly)
                .position(|is_so| is_so)
        };
        let best = chats.iter().filter_map(rank).min().filter(|_| !word.is_empty());
        best.ok_or_else(|| Error::NoSuchChat { name: name.to_owned(), wanted: wanted.into() })?;
        chats.retain(|chat| rank(chat) == best);
    }
    match chats.as_slice() {
        [only] => Ok(only.number),
        _ => Err(Error::ManyChats { name: name.to_owned(), chats }),
    }
}
