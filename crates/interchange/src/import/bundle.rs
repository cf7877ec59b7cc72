//! JSON that holds chats or messages, alone or in an account export's ZIP.

use std::cell::Cell;
use std::fs::File;
use std::io::{self, BufReader};
use std::ops::ControlFlow::{Break, Continue};

use camino::{Utf8Path, Utf8PathBuf};
use session_core::read::files;
use session_core::read::limits::{self, Bounded, EXPANDS};
use session_core::{Error, IoContext, Report};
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
    /// Where a ZIP inside the ZIP is unpacked.
    pub temporary_folder: Utf8PathBuf,
}

/// What one pass over the file finds.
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
        // A size may be a lie, so what is read is counted too.
        let left = Cell::new(limits::most_expanded(file.metadata().map_or(0, |file| file.len())));
        self.for_each_in_zip(file, &self.name, &left, &mut visit).map(drop)
    }

    /// Visits the chats in a ZIP. OpenAI's Privacy Portal wraps the usual export in a second ZIP.
    fn for_each_in_zip(
        &self,
        file: File,
        zip_name: &Utf8Path,
        left: &Cell<u64>,
        visit: &mut impl FnMut(&str, &Utf8Path) -> Next,
    ) -> Next {
        let damaged =
            |error| Error::unreadable(zip_name, format!("{error}; download it again, or unpack it"));
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let names =
            zip.file_names().enumerate().filter_map(|(index, name)| Some((name.ok()?.into_owned(), index)));
        let mut members: Vec<_> = names.collect();
        let is_wrapper = zip_name == self.name && !members.iter().any(|(name, _)| holds_chats(name));
        members.retain(|(name, _)| if is_wrapper { wraps_chats(name) } else { holds_chats(name) });
        members.sort();
        // One part of a wrapped export may hold nothing but attachments.
        if members.is_empty() && zip_name == self.name {
            let cause =
                "it has no conversations.json; of an export in several parts, name conversations-000.zip";
            return Err(Error::unreadable(zip_name, cause));
        }
        for (member, index) in members {
            let (input, name) =
                (zip.by_index(index).map_err(damaged)?, zip_name.join(member.trim_start_matches('/')));
            if input.size() > left.get() {
                return Err(limits::past(&name, EXPANDS));
            }
            let mut input = Bounded { input, left, limit: EXPANDS };
            let next = if is_wrapper {
                let folder = &self.temporary_folder;
                let mut inner = tempfile::tempfile_in(folder).at("write to", folder)?;
                io::copy(&mut input, &mut inner).at("unpack", &name)?;
                self.for_each_in_zip(inner, &name, left, visit)?
            } else {
                items::for_each(decoded(input), &name, |json| visit(json, &name))?
            };
            if next.is_break() {
                return Ok(next);
            }
        }
        Ok(Continue(()))
    }
}

/// A member's name without its folder, in lower case.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or_default().to_lowercase()
}

/// Such as `Conversations_1a2b-chatgpt-0001.zip`.
fn wraps_chats(path: &str) -> bool {
    let name = file_name(path);
    name.starts_with("conversations") && name.ends_with(".zip")
}

/// `conversations.json`, or `conversations-000.json` and so on, in any folder.
fn holds_chats(path: &str) -> bool {
    let name = file_name(path);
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
