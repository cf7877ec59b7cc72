//! Entries as a document for `opencode import`.

use std::borrow::Cow;
use std::io;

use camino::Utf8Path;
use serde::Serialize;
use serde_json::json;
use session_core::kit::*;

use super::cards::{self, Card};
use super::session_info;
use crate::Flavor;
use crate::ids::Ids;
use crate::import::{self, Slot, Timeline};
use crate::message::{End, Marks, Metadata};
use crate::settings::Model;

#[derive(Serialize)]
pub struct Message<'a> {
    info: Info<'a>,
    parts: Vec<Record<'a>>,
}

#[derive(Serialize)]
struct Info<'a> {
    id: String,
    #[serde(rename = "sessionID")]
    session: &'a SessionId,
    agent: &'a str,
    time: Times,
    #[serde(flatten)]
    role: Role<'a>,
}

#[derive(Serialize)]
struct Times {
    created: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    completed: Option<i64>,
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Role<'a> {
    User {
        model: &'a Model,
    },
    Assistant {
        #[serde(rename = "parentID")]
        parent: String,
        #[serde(rename = "providerID")]
        provider: AgentId,
        #[serde(rename = "modelID")]
        model: &'a str,
        mode: &'a str,
        path: Folders<'a>,
        cost: u8,
        tokens: import::Tokens,
        finish: &'a str,
        #[serde(skip_serializing_if = "is_false")]
        summary: bool,
    },
}

#[derive(Serialize)]
struct Folders<'a> {
    cwd: &'a Utf8Path,
    root: &'a Utf8Path,
}

#[derive(Serialize)]
struct Record<'a> {
    id: String,
    #[serde(rename = "sessionID")]
    session: &'a SessionId,
    #[serde(rename = "messageID")]
    message: String,
    #[serde(flatten)]
    content: Content<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    metadata: Option<Metadata<Marks<'a>>>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum Content<'a> {
    /// `synthetic` hides it from the person, `ignored` from the model.
    Text {
        text: Cow<'a, str>,
        #[serde(skip_serializing_if = "is_false")]
        synthetic: bool,
        #[serde(skip_serializing_if = "is_false")]
        ignored: bool,
    },
    File {
        mime: &'a str,
        filename: &'a str,
        url: DataUrl<'a>,
    },
    Tool {
        tool: &'a str,
        #[serde(rename = "callID")]
        call: &'a str,
        state: Box<State<'a>>,
    },
    Compaction {
        auto: bool,
    },
}

#[derive(Serialize)]
struct State<'a> {
    input: &'a Input,
    metadata: Card<'a>,
    time: Span,
    #[serde(flatten)]
    status: Status<'a>,
}

#[derive(Serialize)]
struct Span {
    start: i64,
    end: i64,
}

#[derive(Serialize)]
#[serde(tag = "status", rename_all = "lowercase")]
enum Status<'a> {
    Completed {
        output: Cow<'a, str>,
        title: &'a str,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        attachments: Vec<Record<'a>>,
    },
    Error {
        error: Cow<'a, str>,
    },
}

impl<'a> Content<'a> {
    fn text(text: impl Into<Cow<'a, str>>, synthetic: bool) -> Self {
        Self::Text { text: text.into(), synthetic, ignored: false }
    }

    /// A part that nobody gets, to hold marks.
    fn holder() -> Self {
        Self::Text { text: "".into(), synthetic: true, ignored: true }
    }

    fn file(media: &'a Media) -> Self {
        Self::File { mime: &media.mime, filename: import::file_name(media), url: DataUrl(media) }
    }
}

/// Builds one message, numbering its parts.
pub struct Builder<'a> {
    pub session: &'a SessionId,
    pub ids: Ids,
    pub index: usize,
    pub id: String,
    pub time: i64,
}

impl<'a> Builder<'a> {
    fn record(&self, number: usize, content: Content<'a>) -> Record<'a> {
        let id = self.ids.part(self.index, number);
        Record { id, session: self.session, message: self.id.clone(), content, metadata: None }
    }

    /// The marks go on the first part that has room for them, as a message has none.
    fn message(
        &self,
        role: Role<'a>,
        mut contents: Vec<Content<'a>>,
        marks: Option<Marks<'a>>,
    ) -> Message<'a> {
        let takes_marks = |content: &Content| matches!(content, Content::Text { .. } | Content::Tool { .. });
        if marks.is_some() && !contents.iter().any(takes_marks) {
            contents.push(Content::holder());
        }
        let mut parts: Vec<_> =
            contents.into_iter().enumerate().map(|(number, each)| self.record(number, each)).collect();
        if let Some(part) = parts.iter_mut().find(|part| takes_marks(&part.content)) {
            part.metadata = marks.map(|segue| Metadata { segue });
        }
        let completed = matches!(role, Role::Assistant { .. }).then_some(self.time);
        let agent =
            if let Role::Assistant { mode, .. } = role { mode } else { self.ids.flavor.default_mode() };
        let time = Times { created: self.time, completed };
        Message { info: Info { id: self.id.clone(), session: self.session, agent, time, role }, parts }
    }

    /// A message that is neither shown nor sent.
    pub fn unseen(&self, model: &'a Model, marks: Marks<'a>) -> Message<'a> {
        self.message(Role::User { model }, Vec::new(), Some(marks))
    }

    fn tool(&self, call: &'a Call) -> Content<'a> {
        // To the agent, a command that ran has completed, whatever its exit code.
        let status = if call.failed() && call.exit_code().is_none_or(|code| code == 0) {
            Status::Error { error: call.output() }
        } else {
            let media = call.parts().iter().filter_map(Part::as_media).enumerate();
            let attachments =
                media.map(|(number, media)| self.record(number, Content::file(media))).collect();
            Status::Completed { output: cards::wrap(call), title: "", attachments }
        };
        let time = Span { start: self.time, end: self.time };
        let state = State { input: &call.input, metadata: Card::of(call), time, status };
        Content::Tool { tool: &call.name, call: &call.id, state: Box::new(state) }
    }
}

struct Encoder<'a> {
    batch: Batch<'a>,
    model: &'a Model,
    timeline: Timeline,
    ids: Ids,
    /// For each slot, the user message that it answers.
    parents: Vec<usize>,
}

pub fn write(flavor: Flavor, batch: Batch<'_>, model: &Model, out: Sink<'_>) -> io::Result<()> {
    let mut slots = vec![Slot::Head];
    for (index, entry) in batch.entries.iter().enumerate() {
        match import::compaction_at(&batch, index) {
            Some(true) => slots.extend([Slot::Marker, Slot::Summary(Some(index))]),
            Some(false) => slots.extend([Slot::Marker, Slot::Summary(None), Slot::Entry(index)]),
            None if index == 0 && entry.reply().is_some() => slots.extend([Slot::Blank, Slot::Entry(index)]),
            None => slots.push(Slot::Entry(index)),
        }
    }
    slots.push(Slot::Notice);
    let is_assistant = |slot: &Slot| match slot {
        Slot::Entry(index) => batch.entries[*index].reply().is_some(),
        other => matches!(other, Slot::Summary(_)),
    };
    let parents = slots.iter().enumerate().scan(0, |parent, (index, slot)| {
        *parent = if is_assistant(slot) { *parent } else { index };
        Some(*parent)
    });
    let (parents, ids) = (parents.collect(), Ids::new(flavor, batch.now, slots.len(), batch.line_id(0, 0)));
    let encoder = Encoder { batch, model, timeline: Timeline::new(&batch, slots), ids, parents };

    let mut info = session_info(batch.id, batch.title, batch.workspace, encoder.timeline.times[0], batch.now);
    info["metadata"] = json!(Metadata { segue: batch.origin });
    import::write_document(out, &info, encoder.parents.len(), |index| encoder.message(index))
}

impl<'a> Encoder<'a> {
    fn message(&self, index: usize) -> Message<'a> {
        let Batch { id: session, entries, after, origin, receipt, notice, .. } = self.batch;
        let (ids, time, user) = (self.ids, self.timeline.times[index], Role::User { model: self.model });
        let builder = Builder { session, ids, index, id: ids.message(index), time };
        let marks = |entry| Some(Marks { entry: Some(EntryMark::of(entry)), ..Marks::default() });
        match self.timeline.slots[index] {
            // An import adds new parts to a message that exists. No undo short of the whole session removes these.
            Slot::Head => {
                let id = self.batch.cursor::<End>().map_or_else(|| ids.head(), |end| end.head.clone());
                let origin = Some(origin).filter(|_| after.is_none());
                Builder { id, ..builder }
                    .unseen(self.model, Marks { entry: None, origin, receipt: Some(receipt) })
            }
            Slot::Blank => builder.message(user, Vec::new(), None),
            Slot::Marker => builder.message(user, vec![Content::Compaction { auto: false }], None),
            Slot::Notice => builder.message(
                user,
                vec![Content::Text { text: notice.into(), synthetic: false, ignored: true }],
                None,
            ),
            Slot::Summary(entry) => {
                let entry = entry.map(|entry| &entries[entry]);
                let text = entry.map(|entry| Content::text(entry.text(), false));
                builder.message(
                    self.assistant(index, None),
                    text.into_iter().collect(),
                    entry.and_then(marks),
                )
            }
            Slot::Entry(entry) => {
                let entry = &entries[entry];
                let Some(reply) = entry.reply() else {
                    // OpenCode does not draw its own sub-agents' reports either. It would draw one as a prompt.
                    let is_drawn = entry.is_shown() && entry.note_kind() != Some(NoteKind::Report);
                    let content = |part: &'a Part| match part {
                        Part::Text(text) => Content::text(text, !is_drawn),
                        Part::Media(media) => Content::file(media),
                    };
                    return builder.message(user, entry.parts().iter().map(content).collect(), marks(entry));
                };
                let text = (!reply.text.is_empty()).then(|| Content::text(&reply.text, false));
                let contents = text.into_iter().chain(reply.calls.iter().map(|call| builder.tool(call)));
                builder.message(self.assistant(index, Some(entry)), contents.collect(), marks(entry))
            }
        }
    }

    /// The role of a reply, or with none that of a summary.
    fn assistant(&self, index: usize, reply: Option<&'a Entry>) -> Role<'a> {
        Role::Assistant {
            parent: self.ids.message(self.parents[index]),
            // No provider has this name, so none is sent the marks as options.
            provider: AgentId::SEGUE,
            model: import::author(reply),
            mode: if reply.is_some() { self.ids.flavor.default_mode() } else { "compaction" },
            path: Folders { cwd: self.batch.workspace, root: self.batch.workspace },
            cost: 0,
            tokens: import::Tokens::default(),
            finish: import::finish(reply),
            summary: reply.is_none(),
        }
    }
}
