//! The session that is running this process. Gemini tells its commands no id, but logs each before it runs.

use std::cmp::Reverse;

use camino::Utf8Path;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::value::RawValue;
use session_core::kit::*;

use crate::{names, project};

/// A call can wait for approval for hours, but few other sessions are written to meanwhile.
const MOST_SESSIONS: usize = 16;
/// A typed command starts at once.
const TYPED_WITHIN: SignedDuration = SignedDuration::from_secs(60);

pub fn session(env: &Env) -> Result<Option<SessionId>> {
    let stamped = |session: Locator| Some((Stamp::of_file(&session)?.modified, session));
    let mut sessions: Vec<_> = names::files_of(env, IdQuery::All)?.into_iter().filter_map(stamped).collect();
    sessions.sort_by_key(|(modified, _)| Reverse(*modified));
    sessions.truncate(MOST_SESSIONS);
    let called = sessions.into_iter().filter(|(_, session)| is_calling_segue(&session.path));
    let folders = project::folders(env).unwrap_or_default();
    let since = env.now() - TYPED_WITHIN;
    let typed = folders.iter().filter_map(|folder| typed_segue(&folder.join("logs.json"), since));
    Ok(called.map(|(time, session)| (time, session.id)).chain(typed).max().map(|(_, id)| id))
}

/// Whether the session's last message has a call that names segue and has no result yet.
fn is_calling_segue(path: &Utf8Path) -> bool {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Record {
        id: Option<String>,
        #[serde(default)]
        tool_calls: Vec<Call>,
    }
    #[derive(Deserialize)]
    struct Call {
        args: Box<RawValue>,
        status: String,
    }
    let (Ok(file), mut is_calling) = (files::open(path), false) else { return false };
    let searched = peek::backwards(&file, |line| {
        let Record { id, tool_calls } = serde_json::from_str(line)?;
        is_calling =
            tool_calls.iter().any(|call| call.status == "scheduled" && call.args.get().contains("segue"));
        peek::stop_if(id.is_some())
    });
    searched.is_ok() && is_calling
}

/// The latest line typed in a project that names segue.
fn typed_segue(log: &Utf8Path, since: Timestamp) -> Option<(Timestamp, SessionId)> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Typed {
        session_id: String,
        message: String,
        timestamp: Timestamp,
    }
    Timestamp::try_from(log.metadata().ok()?.modified().ok()?).ok().filter(|modified| *modified >= since)?;
    let lines = files::read_settings::<Vec<Typed>>(log)?;
    let last = lines.into_iter().rfind(|line| line.timestamp >= since && line.message.contains("segue"))?;
    Some((last.timestamp, last.session_id.parse().ok()?))
}
