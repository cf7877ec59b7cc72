//! Following a running Gemini CLI: how its turn stands, its usage limit, and its headless mode.

use std::collections::BTreeMap;

use camino::Utf8PathBuf;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use session_core::kit::*;

use crate::project::gemini_folder;

pub const SWITCHING: Switching = Switching {
    standing,
    without_interface: &["-p", "--prompt", "--acp", "--experimental-acp"],
    stand_alone: None,
    early_prompt: Some(EarlyPrompt {
        option: "--prompt-interactive",
        runs_hooks,
        loaded_mark: r#"{"$set":{"sessionId""#,
    }),
    headless: Headless { arguments, progress },
};

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    id: Option<String>,
    r#type: String,
    timestamp: Time,
    content: Blocks<Text>,
    display_content: Blocks<Text>,
    tool_calls: Vec<Call>,
    /// Replies that segue copied, or that Gemini made up, have none.
    tokens: Option<IgnoredAny>,
    #[serde(rename = "$rewindTo")]
    rewind_to: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Text {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Call {
    status: String,
}

fn text_of(content: Blocks<Text>) -> String {
    content.into_blocks(|text| Text { text }).into_iter().map(|part| part.text).collect()
}

/// When a turn's first request fails, Gemini writes the prompt, a rewind that drops it, and then the error.
fn standing(_: &Env, session: &Locator) -> Result<Standing> {
    let (mut limit, mut rewound, mut is_last_turn) = (None, None, true);
    let mut standing = Standing::from_last_lines(&session.path, |standing, line| {
        let record: Record = serde_json::from_str(line)?;
        rewound = record.rewind_to.or(rewound.take());
        let Some(at) = record.timestamp.0 else { return Ok(()) };
        match record.r#type.as_str() {
            "error" => {
                standing.saw(Phase::Over, at);
                limit = limit.or(Quota::from_error(&text_of(record.content), at));
            }
            "user" if record.id.is_some() && record.id == rewound => {
                if limit.is_some() && std::mem::take(&mut is_last_turn) {
                    let texts = [record.display_content, record.content].map(text_of);
                    standing.dropped_prompt = texts.into_iter().find(|text| !text.trim().is_empty());
                }
                standing.saw_quota(limit);
            }
            "user" => {
                is_last_turn = false;
                standing.saw(Phase::Asked, at);
                standing.saw_quota(limit);
            }
            "gemini" => {
                is_last_turn = false;
                let is_calling = record.tool_calls.iter().any(|call| call.status == "scheduled");
                standing.saw(if is_calling { Phase::Working } else { Phase::Over }, at);
                standing.saw_quota(limit.or(record.tokens.map(|_| Quota::available(at))));
            }
            _ => {}
        }
        Ok(())
    })?;
    standing.saw_quota(limit);
    Ok(standing)
}

/// Gemini runs no hook at all in a folder that is not trusted. In doubt the answer is no.
fn runs_hooks(env: &Env) -> bool {
    let root = gemini_folder(env);
    let read = |folder: Utf8PathBuf| {
        files::read_settings::<Value>(&folder.join("settings.json")).unwrap_or_default()
    };
    let (user, project) = (read(root.clone()), read(env.cwd().join(".gemini")));
    let turns_hooks_off = |settings: &Value| {
        let hooks = &settings["hooksConfig"];
        hooks["enabled"] == false || hooks["disabled"].to_string().contains("segue")
    };
    let is_trusted = match env.var("GEMINI_CLI_TRUST_WORKSPACE") {
        Some(answer) => answer == "true",
        None if user["security"]["folderTrust"]["enabled"] == false => true,
        None => {
            let rules =
                files::read_settings::<BTreeMap<Utf8PathBuf, String>>(&root.join("trustedFolders.json"));
            let covers = |(path, level): &(Utf8PathBuf, String)| {
                env.cwd().starts_with(path.parent().filter(|_| level == "TRUST_PARENT").unwrap_or(path))
            };
            let nearest =
                rules.into_iter().flatten().filter(covers).max_by_key(|(path, _)| path.as_str().len());
            nearest.is_some_and(|(_, level)| level.starts_with("TRUST_"))
        }
    };
    is_trusted && !turns_hooks_off(&user) && !turns_hooks_off(&project)
}

fn arguments(_: &Env, session: Option<&SessionId>) -> Option<Vec<String>> {
    let resume = session.into_iter().flat_map(|id| ["--resume", id.as_str()]);
    Some(["--output-format=stream-json"].into_iter().chain(resume).map(Into::into).collect())
}

/// A headless run stores no error, so its last line is the only sign of a limit.
fn progress(line: &str) -> Option<Progress> {
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Event {
        r#type: String,
        session_id: Option<String>,
        tool_name: String,
        status: String,
        error: Shape<Failure>,
    }
    #[derive(Default, Deserialize)]
    #[serde(default)]
    struct Failure {
        message: String,
    }
    let event: Event = serde_json::from_str(line).ok()?;
    let activity = match (event.r#type.as_str(), event.status.as_str()) {
        ("tool_use", _) => Some(Activity::Called(event.tool_name)),
        ("result", "error") => Some(Activity::Failed(event.error.object()?.message)),
        ("result", _) => Some(Activity::Answered),
        _ => None,
    };
    Some(Progress { session: event.session_id.and_then(|id| id.parse().ok()), activity })
}
