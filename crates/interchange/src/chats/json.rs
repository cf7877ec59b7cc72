//! Telling what a JSON item is, and reading the chat in it.

use std::collections::{BTreeMap, HashMap, HashSet};

use camino::Utf8Path;
use jiff::Timestamp;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use session_core::agent::Row;
use session_core::read::lenient::{Shape, Time, parse_raw};
use session_core::text::one_line;
use session_core::{Error, Loss, Report, Result};

use super::{CHATGPT, CLAUDE, Chat, Message, TEXT, chatgpt, claude, messages};
use crate::items;

/// One chat of a file, as a list shows it. Its text is masked and safe to print.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct ChatRow {
    /// Its place in the file, from 1.
    pub number: usize,
    /// The site's id for it.
    pub id: Option<String>,
    /// Its title; empty if it has none.
    pub title: String,
    /// When it last changed.
    pub updated: Option<Timestamp>,
}

/// The top of a conversation from any site, or of one message, with the bulk left unparsed.
#[derive(Deserialize)]
pub struct Item<'a> {
    #[serde(borrow)]
    mapping: Option<&'a RawValue>,
    linear_conversation: Option<&'a RawValue>,
    chat_messages: Option<&'a RawValue>,
    #[serde(alias = "Messages", alias = "contents")]
    messages: Option<&'a RawValue>,
    #[serde(alias = "Role", alias = "ROLE")]
    role: Option<IgnoredAny>,
    current_node: Option<String>,
    current_leaf_message_uuid: Option<String>,
    backing_conversation_id: Option<String>,
    conversation_id: Option<String>,
    conversation_uuid: Option<String>,
    uuid: Option<String>,
    #[serde(default)]
    id: Shape,
    title: Option<String>,
    snapshot_name: Option<String>,
    name: Option<String>,
    update_time: Option<&'a RawValue>,
    #[serde(default)]
    updated_at: Time,
}

impl Item<'_> {
    pub fn is_chat(&self) -> bool {
        self.mapping.or(self.linear_conversation).or(self.chat_messages).or(self.messages).is_some()
    }

    pub fn is_message(&self) -> bool {
        self.role.is_some()
    }

    /// Only a site's ids are unique: a hand-made file may well say `"id": "1"`.
    fn id(&self) -> Option<String> {
        let ids = [&self.backing_conversation_id, &self.conversation_id, &self.conversation_uuid, &self.uuid];
        let id = ids.into_iter().find_map(Clone::clone).or_else(|| self.id.clone().text());
        id.filter(|id| self.messages.is_none() && !id.is_empty())
    }

    fn title(&self) -> Option<&str> {
        [&self.title, &self.snapshot_name, &self.name].into_iter().find_map(Option::as_deref)
    }

    pub fn row(&self, number: usize) -> ChatRow {
        ChatRow {
            number,
            id: self.id().map(|id| one_line(&id, 128)),
            title: one_line(self.title().unwrap_or_default(), Row::TITLE_CHARS),
            updated: parse_raw(self.update_time).and_then(chatgpt::time).or(self.updated_at.0),
        }
    }

    pub fn read(self, name: &Utf8Path) -> Result<Chat> {
        let (mut report, what) = (Report::default(), "the chat is in a shape that segue does not know");
        let (source, messages) = if let Some(mapping) = self.mapping {
            let nodes: BTreeMap<_, _> = items::parse(mapping.get(), name, what)?;
            (CHATGPT, chatgpt::read_tree(nodes, self.current_node.as_deref(), &mut report))
        } else if let Some(nodes) = self.linear_conversation {
            (CHATGPT, chatgpt::read(items::parse(nodes.get(), name, what)?, &mut report))
        } else if let Some(records) = self.chat_messages {
            let leaf = self.current_leaf_message_uuid.as_deref();
            (CLAUDE, claude::read(items::parse(records.get(), name, what)?, leaf, &mut report))
        } else {
            let all: Vec<&RawValue> = items::parse(self.messages.map_or("[]", RawValue::get), name, what)?;
            let each =
                all.iter().zip(1..).map(|(json, number)| message(json.get(), number, name, &mut report));
            (TEXT, each.collect::<Result<_>>()?)
        };
        Ok(Chat { source, id: self.id(), title: self.title().map(Into::into), messages, report })
    }
}

/// Reads the `number`th `{role, content}` of a list.
pub fn message(json: &str, number: usize, name: &Utf8Path, report: &mut Report) -> Result<Message> {
    let record: messages::Record = items::parse(json, name, format_args!("message {number}"))?;
    record.read(report).map_err(|cause| Error::unreadable(name, format!("message {number}: {cause}")))
}

/// The nodes from the root to `leaf`, or to the newest leaf. `link` gives a node's id, parent and time.
///
/// Where a parent is missing, the node made just before stands in for it.
pub(super) fn branch<T>(
    nodes: Vec<T>,
    leaf: Option<&str>,
    report: &mut Report,
    link: impl Fn(&T) -> (&str, Option<&str>, Option<Timestamp>),
) -> Vec<T> {
    let links: Vec<_> = nodes.iter().map(link).collect();
    let places: HashMap<_, _> = links.iter().enumerate().map(|(place, (id, ..))| (*id, place)).collect();
    let newest = || {
        let parents: HashSet<_> = links.iter().filter_map(|(_, parent, _)| *parent).collect();
        (0..links.len()).max_by_key(|&place| (!parents.contains(links[place].0), links[place].2))
    };
    let leaf = leaf.and_then(|leaf| places.get(leaf).copied()).or_else(newest);
    let mut by_age: Vec<_> = (0..links.len()).filter(|&place| links[place].2.is_some()).collect();
    by_age.sort_by_key(|&place| links[place].2);
    // A site may name a root that it does not store, which is then the parent of every first message.
    let root = by_age.first().and_then(|&oldest| links[oldest].1);
    let parent = |&place: &usize| {
        let (_, parent, time) = links[place];
        places.get(parent?).copied().or_else(|| {
            let older = by_age[..by_age.partition_point(|&other| links[other].2 < time)].last();
            let relinked = older.copied().filter(|_| parent != root);
            report.add(Loss::RelinkedRecord, relinked.is_some().into());
            relinked
        })
    };
    let mut seen = HashSet::new();
    let path: Vec<_> = std::iter::successors(leaf, parent).take_while(|place| seen.insert(*place)).collect();
    let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
    path.into_iter().rev().filter_map(|place| nodes[place].take()).collect()
}
