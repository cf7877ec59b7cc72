//! Handing a conversation over so that its unfinished turn goes on.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::agent::Hold;
use segue::core::{Entry, Transcript};
use segue::{HandOff, Installation, Options, Segue, Session};

use crate::status::{name, standing};
use crate::{Error, Result};

/// The copy has the prompt and the work so far, so this is all that the next model needs to hear.
pub const CONTINUE: &str = "continue";

/// Where a conversation goes on.
pub enum Arrival {
    In(Box<HandOff>),
    /// The session has nothing to carry, so the target starts a new one in this folder.
    Afresh(Utf8PathBuf),
}

/// What the session holds; `None` if that is no conversation.
pub fn conversation(session: &Session) -> Result<Option<Transcript>> {
    match session.read_stored() {
        Err(segue::Error::Core(segue::core::Error::Empty { .. })) => Ok(None),
        read => Ok(Some(read?)),
    }
}

/// The last prompt or reply that is not one of segue's own.
pub fn last_word(transcript: &Transcript) -> Option<&Entry> {
    transcript
        .entries
        .iter()
        .rfind(|entry| !entry.is_aside() && (entry.is_prompt() || entry.reply().is_some()))
}

/// The prompt that takes up the last turn of `opened`, which came from `source`; `None` if that turn was finished.
pub fn first_prompt(source: &Session, opened: &Session) -> Result<Option<String>> {
    let (standing, transcript) = (standing(source), conversation(opened)?);
    let last = transcript.as_ref().and_then(last_word);
    // The conversation may have gone on elsewhere since the source met its limit.
    let ends_at_limit = standing
        .quota
        .is_some_and(|quota| quota.is_spent && Some(quota.at) >= last.and_then(|last| last.time));
    let is_carried =
        |prompt: &String| last.is_some_and(|last| last.is_prompt() && last.text().contains(prompt));
    if let Some(prompt) = standing.dropped_prompt.filter(|prompt| ends_at_limit && !is_carried(prompt)) {
        return Ok(Some(as_plain_prompt(&masked(source, conversation(source)?.as_ref(), &prompt))));
    }
    let is_unfinished = |last: &Entry| ends_at_limit || last.is_prompt() || !last.calls().is_empty();
    Ok(last.is_some_and(is_unfinished).then(|| CONTINUE.into()))
}

/// `text` without its secrets, also those that only the session's `transcript` shows to be secrets.
pub fn masked(session: &Session, transcript: Option<&Transcript>, text: &str) -> String {
    let mut cleaner = session.cleaner();
    cleaner.learn(transcript.map_or(&[], |transcript| &transcript.entries));
    cleaner.mask_text(text).into_inner()
}

/// Agents take a prompt that starts with `/`, `!`, `$` or `@` for a command or a file. Stored text must stay text.
fn as_plain_prompt(prompt: &str) -> String {
    let prompt = segue::core::text::printable(prompt.trim());
    if prompt.starts_with(['/', '!', '$', '@', '?', '#']) {
        format!("Prompt: {prompt}")
    } else {
        prompt.into()
    }
}

/// Has the agent's daemon let go of a session that nobody has open. Returns false if the session stays taken.
pub fn free_from_daemon(session: &Session, workspace: &Utf8Path) -> bool {
    let Session { installation: Installation { agent, env, .. }, locator } = session;
    let has_daemon = agent.switching.is_some_and(|switching| switching.stand_alone.is_some());
    let Some(editor) = agent.editor.filter(|_| has_daemon) else { return true };
    match editor.hold(env, locator, Some(workspace)) {
        Hold::Lingering => matches!(editor.release(env, locator), Hold::Free(_)),
        hold => matches!(hold, Hold::Free(_)),
    }
}

/// Opens the conversation of `source` in `target`. `workspace` serves if the session names none.
pub fn hand_over(
    segue: &Segue,
    source: &Session,
    target: &Installation,
    options: &Options,
    workspace: &Utf8Path,
) -> Result<Arrival> {
    Error::unless_installed(target)?;
    match segue.resume(source, Some(target), options) {
        Err(segue::Error::Core(segue::core::Error::Empty { .. })) => {
            let row = source.peek()?;
            if !segue.withheld(Some(target), [&row])?.is_empty() {
                return Err(Error::NotShared { agent: name(target) });
            }
            Ok(Arrival::Afresh(row.workspace.unwrap_or_else(|| workspace.to_owned())))
        }
        done => Ok(Arrival::In(done?.into())),
    }
}

#[test]
fn a_stored_prompt_never_becomes_a_command() {
    let prompts = ["/segue codex", " !rm -r .", "Fix \x1b[31mit"].map(as_plain_prompt);
    assert_eq!(prompts, ["Prompt: /segue codex", "Prompt: !rm -r .", "Fix it"]);
}
