//! From a session's events, in the file's order, to what Copilot CLI sends on resume.

use std::collections::HashMap;

use session_core::kit::*;

use crate::events::{self, Attachment, Context, Event, Skill};
use crate::tools;

/// `saved_receipts` are those of segue's appends, which a rewind may have erased from the log.
pub fn session(source: Source<'_>, saved_receipts: Vec<Receipt>) -> Result<Transcript> {
    let mut replay = Replay {
        history: source.history(),
        meta: Meta::default(),
        version: String::new(),
        saved_receipts,
        assets: HashMap::new(),
        typed_commands: HashMap::new(),
        skills: HashMap::new(),
        last_skill: String::new(),
        compaction_start: None,
        ends_in_rewind: false,
    };
    let (mut report, name) = (Report::default(), source.name);
    let length =
        jsonl::read_each(source.bytes, name, &mut report, events::parse, |position, (mut at, event)| {
            at.position = position;
            replay.add(at, event);
        })?;
    let Replay { mut history, meta, version, ends_in_rewind, .. } = replay;
    history.report.merge(report);
    history.report.written_by(format!("Copilot CLI {version}").trim_end());
    if ends_in_rewind {
        history.ends_in_undo();
    }
    Ok(history.into_transcript(Meta { cursor: Some(Cursor::new(LogEnd { length, leaf: None })), ..meta }))
}

struct Replay {
    history: History,
    meta: Meta,
    version: String,
    saved_receipts: Vec<Receipt>,
    assets: HashMap<String, Part>,
    /// By the id of its call.
    typed_commands: HashMap<String, String>,
    /// The text of each skill, by its name.
    skills: HashMap<String, String>,
    last_skill: String,
    /// How many entries there were when a compaction began. It runs in the background, and later ones stay.
    compaction_start: Option<usize>,
    ends_in_rewind: bool,
}

impl Replay {
    fn add(&mut self, at: At, event: Event) {
        match event {
            Event::Start(start) => {
                (self.meta.origin, self.meta.title) =
                    start.segue.map(|head| (head.origin, head.title)).unzip();
                self.version = start.data.copilot_version;
                self.move_to(start.data.context);
            }
            Event::Moved(context) => self.move_to(context),
            Event::User(mut message, attachments) => {
                for part in self.resolve(attachments) {
                    if part.as_media().is_some() { &mut message.parts } else { &mut message.attached }
                        .push(part);
                }
                self.ends_in_rewind &= message.prompt().is_none();
                message.add_to(&mut self.history, at, |_| {});
            }
            Event::Reply(reply) => self.history.reply(at, reply),
            Event::TypedCommand { id, command } => drop(self.typed_commands.insert(id, command)),
            Event::Result(mut result, attachments) => match self.typed_commands.remove(&result.call) {
                Some(command) => {
                    let text = Part::join(&result.outcome.parts);
                    let (output, code) = tools::split_exit_code(&text).unzip();
                    self.history.note(at, Note::command(&command, output.unwrap_or(&text), code));
                }
                None => {
                    result.outcome.parts.extend(self.resolve(attachments));
                    result.add_to(&mut self.history, tools::unwrap_exit_code);
                }
            },
            Event::Asset { id, file } => drop(self.assets.insert(id, file)),
            Event::SkillInvoked(Skill { name, content, .. }) => {
                self.skills.extend(content.map(|text| (name.clone(), text)));
                self.last_skill = name;
            }
            Event::SkillSent(Skill { source, prefix, suffix, .. }) => {
                let name = source
                    .as_deref()
                    .and_then(|source| source.strip_prefix("skill-"))
                    .unwrap_or(&self.last_skill);
                let text: String =
                    [prefix, self.skills.get(name).cloned(), suffix].into_iter().flatten().collect();
                self.history.note(at, Note::new(NoteKind::Context, text));
            }
            Event::CompactionStart => self.compaction_start = Some(self.history.entries().len()),
            Event::Compaction(summary) => {
                let kept = self.compaction_start.take().unwrap_or(self.history.entries().len());
                let mut recalled = self.history.prompts_in_view(kept);
                // The summary's message quotes only the text of each prompt.
                recalled.iter_mut().for_each(|parts| parts.retain(|part| part.as_text().is_some()));
                let mut summary = Note::new(NoteKind::Summary, summary);
                if let Some(text) = self.skills.get(&self.last_skill) {
                    summary
                        .parts
                        .push(Part::Text(format!("The skill {} still applies:\n{text}", self.last_skill)));
                }
                self.history.compact(kept, recalled, at, summary);
            }
            Event::Cleared => self.history.hide_all(),
            Event::Rewind => {
                self.ends_in_rewind = true;
                for receipt in std::mem::take(&mut self.saved_receipts) {
                    self.history.receive(&receipt);
                }
            }
            Event::Receipt(receipt) => self.history.receive(&receipt),
        }
    }

    fn move_to(&mut self, Context { cwd, branch }: Context) {
        let Some(cwd) = cwd else { return };
        let former = &mut self.meta.former_workspaces;
        former.extend(self.meta.workspace.take());
        former.retain(|folder| *folder != cwd);
        (self.meta.workspace, self.meta.git_branch) = (Some(cwd), branch);
    }

    /// The bytes of each attachment, or a line that names what it refers to.
    fn resolve(&mut self, attachments: Vec<Attachment>) -> Vec<Part> {
        let mut parts = Vec::new();
        for Attachment { asset_id, mime_type, data, text, path, file_path, url } in attachments {
            let inline = data.map(|data| Part::media(mime_type.unwrap_or_default(), data));
            let file = inline.or_else(|| self.assets.get(&asset_id?).cloned());
            match (file, path.or(file_path).or(url), text) {
                (Some(file), ..) => parts.push(file),
                (None, Some(place), Some(text)) => {
                    parts.push(Part::Text(format!("Selected in {place}:\n{text}")))
                }
                (None, Some(place), None) => parts.push(Part::from_url(&place)),
                (None, None, _) => self.history.report.add(Loss::MediaDropped, 1),
            }
        }
        parts
    }
}
