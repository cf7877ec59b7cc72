//! Events: what the person sees. They add what really ran, with exit codes and diffs as applied.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use super::items::Said;
use super::record::{Activity, Record};
use super::user::{self, UserMessage};

/// The start of the id of what a script did. Other items have the id of their call.
pub const IN_SCRIPT: &str = "exec-";

/// An event, or the item inside one. Most are of no use, so what is large stays raw.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Event<'a> {
    #[serde(borrow)]
    r#type: Word<'a>,
    item: Option<Box<Event<'a>>>,
    id: Word<'a>,
    call_id: Word<'a>,
    message: Option<&'a RawValue>,
    content: Option<&'a RawValue>,
    images: Option<&'a RawValue>,
    status: Option<&'a RawValue>,
    success: Option<bool>,
    num_turns: usize,
    thread_name: Option<String>,
    summary_text: Option<&'a RawValue>,
    command: Option<&'a RawValue>,
    aggregated_output: Option<&'a RawValue>,
    exit_code: Option<i32>,
    changes: Option<&'a RawValue>,
    path: Option<&'a RawValue>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Change {
    Add { content: String },
    Delete {},
    Update { unified_diff: String, move_path: Option<String> },
}

impl Event<'_> {
    pub const KINDS: &'static [&'static str] = &[
        "item_completed",
        "user_message",
        "task_started",
        "turn_started",
        "thread_rolled_back",
        "thread_name_updated",
        "patch_apply_end",
        "exec_command_end",
    ];

    fn prompt(&self) -> UserMessage {
        #[derive(Deserialize)]
        struct Shown {
            text: Option<String>,
            image_url: Option<String>,
        }
        let image = |url: String| Part::from_url(&url);
        let content = parse_raw::<Vec<Shown>>(self.content).into_iter().flatten();
        let parts = (parse_raw(self.message).map(Part::Text).into_iter())
            .chain(parse_raw::<Vec<String>>(self.images).into_iter().flatten().map(image))
            .chain(content.filter_map(|part| part.text.map(Part::Text).or(part.image_url.map(image))));
        user::sort_out(parts.map(|part| (part, None)))
    }

    pub fn into_record(self, mark: Option<Mark>) -> serde_json::Result<Option<Record>> {
        let id = self.call_id.some().unwrap_or(&self.id);
        let effects = match &*self.r#type {
            "item_completed" => return self.item.map_or(Ok(None), |item| item.into_record(mark)),
            "user_message" | "UserMessage" => return Ok(Some(Record::Shown(Box::new(self.prompt())))),
            "task_started" | "turn_started" => return Ok(Some(Record::TurnStarted)),
            "thread_rolled_back" => return Ok(Some(Record::RolledBack(self.num_turns))),
            "thread_name_updated" => return Ok(self.thread_name.map(Record::Title)),
            // A copy's reasoning is only drawn, so this is the first line of its reply.
            "Reasoning" if mark.is_some() => {
                let text = parse_raw::<Vec<String>>(self.summary_text).unwrap_or_default().concat();
                return Ok(Some(Record::Item { item: Said::Reasoning(text), key: 0, mark }));
            }
            "CommandExecution" | "exec_command_end" if id.starts_with(IN_SCRIPT) => {
                let command = command_line(parse_raw(self.command).unwrap_or_default());
                vec![Effect::Shell {
                    command,
                    cwd: None,
                    exit_code: self.exit_code,
                    output: parse_raw(self.aggregated_output),
                }]
            }
            "ImageView" if id.starts_with(IN_SCRIPT) => {
                let url: String = parse_raw(self.path).unwrap_or_default();
                vec![Effect::Read {
                    path: files::path_in_url(&url).unwrap_or(url),
                    offset: None,
                    limit: None,
                }]
            }
            "FileChange" | "patch_apply_end"
                if self.success != Some(false)
                    && self.status.is_none_or(|status| status.get() == "\"completed\"") =>
            {
                parse_raw::<BTreeMap<String, Change>>(self.changes)
                    .into_iter()
                    .flatten()
                    .flat_map(effects_of)
                    .collect()
            }
            _ => return Ok(None),
        };
        Ok(Some(Record::Activity(Box::new(Activity { id: id.to_owned(), effects }))))
    }
}

fn effects_of((path, change): (String, Change)) -> Vec<Effect> {
    match change {
        Change::Add { content } => vec![Effect::Write { path, content }],
        Change::Delete {} => vec![Effect::Delete { path }],
        Change::Update { unified_diff, move_path } => {
            let replacements: Vec<_> =
                diff::parse(&unified_diff).iter().map(diff::Hunk::to_replacement).collect();
            let diff = diff::without_header(&unified_diff).map(Into::into);
            let edit = (!replacements.is_empty()).then(|| Effect::Edit {
                path: path.clone(),
                replacements,
                all: false,
                diff,
            });
            edit.into_iter().chain(move_path.map(|to| Effect::Move { from: path, to })).collect()
        }
    }
}

impl Activity {
    /// Completes the effects that a call's input implies. A script's are known only from here.
    pub fn add_to(self, call: &mut Call) {
        if call.extras.is_none() && call.name == crate::tools::SCRIPT {
            return call.effects.extend(self.effects);
        }
        for done in self.effects {
            for effect in &mut call.effects {
                match (effect, &done) {
                    (Effect::Edit { path, diff, .. }, Effect::Edit { path: absolute, diff: applied, .. })
                        if camino::Utf8Path::new(absolute).ends_with(path.trim_start_matches("./")) =>
                    {
                        diff.clone_from(applied)
                    }
                    (
                        Effect::Shell { command, exit_code, .. },
                        Effect::Shell { command: ran, exit_code: code, .. },
                    ) if command == ran => {
                        *exit_code = *code;
                    }
                    _ => {}
                }
            }
        }
    }
}
