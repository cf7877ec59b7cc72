//! JSON that holds chats or messages, alone or in an account export's ZIP.

use std::io::BufReader;
use std::ops::ControlFlow::{Break, Continue};

use camino::{Utf8Path, Utf8PathBuf};
use session_core::read::files;
use session_core::read::limits::{self, Bounded, EXPANDS};
use session_core::{Error, Report};
use zip::ZipArchive;

use super::{ChatRow, choose, decoded};
use crate::Result;
use crate::chats::json::{self, Item};
use crate::chats::{Chat, TEXT};
use crate::items::{self, Next};

const MOST_ITEMS: usize = 200_000;

pub struct Bundle {
    pub path: Utf8PathBuf,
    pub name: Utf8PathBuf,
    pub is_zip: bool,
}

/// What one pass finds.
pub struct Survey {
    pub rows: Vec<ChatRow>,
    /// The items that are messages and not chats.
    loose: Chat,
}

impl Bundle {
    pub fn survey(&self) -> Result<Survey> {
        let (mut rows, mut messages, mut report) = (Vec::new(), Vec::new(), Report::default());
        self.for_each(|json, name| {
            let number = rows.len() + messages.len() + 1;
            if number > MOST_ITEMS {
                return Err(limits::past(name, "it has over 200,000 chats or messages"));
            }
            let item = json
                .starts_with('{')
                .then(|| items::parse::<Item>(json, name, format_args!("item {number}")));
            match item.transpose()? {
                Some(item) if item.is_chat() && messages.is_empty() => rows.push(item.row(number)),
                Some(item) if item.is_message() && rows.is_empty() && !self.is_zip => {
                    messages.push(json::message(json, number, name, &mut report)?);
                }
                _ => return Err(unrecognised(name, number)),
            }
            Ok(Continue(()))
        })?;
        Ok(Survey { rows, loose: Chat { report, ..Chat::unnamed(TEXT, None, messages) } })
    }

    pub fn read(&self, wanted: Option<&str>) -> Result<Chat> {
        let Survey { rows, mut loose } = self.survey()?;
        if !rows.is_empty() {
            let mut ahead = choose::number(rows, wanted, &self.name)?;
            self.for_each(|json, name| {
                ahead -= 1;
                if ahead > 0 {
                    return Ok(Continue(()));
                }
                loose = items::parse::<Item>(json, name, "the chat")?.read(name)?;
                Ok(Break(()))
            })?;
        }
        Ok(loose)
    }

    fn for_each(&self, mut visit: impl FnMut(&str, &Utf8Path) -> Next) -> session_core::Result<()> {
        let file = files::open(&self.path)?;
        if !self.is_zip {
            return items::for_each(decoded(file), &self.name, |json| visit(json, &self.name)).map(drop);
        }
        let damaged =
            |error| Error::unreadable(&self.name, format!("{error}; download it again, or unpack it"));
        let most = limits::most_expanded(file.metadata().map_or(0, |file| file.len()));
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let names =
            zip.file_names().enumerate().filter_map(|(index, name)| Some((name.ok()?.into_owned(), index)));
        let mut members: Vec<_> = names.filter(|(name, _)| holds_chats(name)).collect();
        members.sort();
        if members.is_empty() {
            let cause =
                "it has no conversations.json; of an export in several parts, name conversations-000.zip";
            return Err(Error::unreadable(&self.name, cause));
        }
        // A size may be a lie, so what is read is counted too.
        let left = std::cell::Cell::new(most);
        for (member, index) in members {
            let (input, name) =
                (zip.by_index(index).map_err(damaged)?, self.name.join(member.trim_start_matches('/')));
            if input.size() > left.get() {
                return Err(limits::past(&name, EXPANDS));
            }
            let input = decoded(Bounded { input, left: &left, limit: EXPANDS });
            if items::for_each(input, &name, |json| visit(json, &name))?.is_break() {
                break;
            }
        }
        Ok(())
    }
}

/// `conversations.json`, or `conversations-000.json` and so on, in any folder.
fn holds_chats(path: &str) -> bool {
    let name = path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase();
    let middle = name.strip_prefix("conversations").and_then(|rest| rest.strip_suffix(".json"));
    middle.is_some_and(|middle| middle.chars().all(|c| c == '-' || c.is_ascii_digit()))
}

fn unrecognised(name: &Utf8Path, number: usize) -> Error {
    let cause = if name.file_name().is_some_and(|file| file.contains("manifest")) {
        "it only lists an export's parts; download conversations-000.zip and name that".into()
    } else if number == 1 {
        "it is JSON, but no chat, export or agent's session; give a list of {\"role\", \"content\"}, \
         or pass --as-note to take it as one message"
            .into()
    } else {
        format!("item {number} is not like those before it; give only chats, or only messages with a `role`")
    };
    Error::unreadable(name, cause)
}
