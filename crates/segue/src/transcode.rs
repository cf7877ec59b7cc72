//! One agent's bytes into another's, with no store, home folder or lock.

use std::io::{BufWriter, Read, Write};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::Serialize;
use session_core::agent::{Agent, Encoder, Format, IdSeed, Profile};
use session_core::marks::CopyOptions;
use session_core::secrets::Cleaner;
use session_core::{IoContext, Outgoing, Recipient, Report, SessionRef, Transcript};

use crate::registry::AGENTS;
use crate::{Error, Installation, Options, Result, Segue};

/// How to [`transcode`] a session.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct TranscodeOptions {
    /// Scope, budget and masking.
    pub copy: CopyOptions,
    /// The folder that the new session names as its workspace. It need not exist. By default it is that of the
    /// source, or `/` if the source names none.
    pub workspace: Option<Utf8PathBuf>,
    /// The time of writing. By default it is that of the source's last entry, so that the same input always
    /// gives the same output.
    pub now: Option<Timestamp>,
}

/// What [`transcode`] wrote.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Transcoded {
    /// The session that was read.
    pub source: SessionRef,
    /// The session that was written. It is independent: it is not the copy that a hand-off keeps up to date.
    pub session: SessionRef,
    /// What was lost, cut or masked on the way.
    #[serde(rename = "losses")]
    pub report: Report,
}

/// Reads a session in any agent's format from `input`, and writes it to `output` in the format of the agent `to`.
///
/// It looks at no file, variable or clock. The history is masked and fitted as in a hand-off, but to a default
/// window; give a [`budget`](CopyOptions::budget) for another. [`Segue::encode`] applies a user's settings too.
///
/// ```
/// let pi = r#"{"type":"session","version":3,"id":"s1","cwd":"/shop"}
/// {"type":"message","id":"a","message":{"role":"user","content":"Fix the cart"}}"#;
/// let mut codex = Vec::new();
/// let done = segue::transcode(pi.as_bytes(), "codex", &mut codex, &Default::default())?;
/// assert_eq!((done.source.to_string().as_str(), done.report.summary()), ("pi:s1", None));
/// assert!(String::from_utf8_lossy(&codex).contains("Fix the cart"));
/// # Ok::<(), segue::Error>(())
/// ```
pub fn transcode(
    input: impl Read + Send,
    to: &str,
    output: impl Write + Send,
    options: &TranscodeOptions,
) -> Result<Transcoded> {
    let named = |name: &str| Agent::named(AGENTS, name);
    let agent = named(to).ok_or_else(|| Error::UnknownAgent {
        name: to.into(),
        installed: Vec::new(),
        others: AGENTS.iter().map(|agent| agent.id.to_string()).collect(),
    })?;
    let profile = (encoder_of(agent)?.profile)();
    let mut source =
        Format::read_any(AGENTS.iter().filter_map(|agent| agent.format), input, "the input".as_ref())?;
    source.remove_asides();
    crate::reading::interpret_foreign_calls(&mut source.entries, |author| {
        Some(named(author.as_str())?.tools)
    });

    let source_name = named(source.session.agent.as_str()).map_or("another agent", |agent| agent.name);
    let cleaner = if options.copy.allow_secrets { Cleaner::allowing_secrets() } else { Cleaner::default() };
    let recipient = recipient(agent, profile, &source, options)?;
    write(agent, Outgoing::prepare(source, source_name, recipient, options.copy, cleaner), output)
}

impl Segue {
    /// The conversation in a session's bytes, in any agent's format. Errors call the bytes `name`.
    pub fn decode(&self, input: impl Read + Send, name: &Utf8Path) -> Result<Transcript> {
        let formats = self.settings.stores.iter().filter_map(|each| each.agent.format);
        Ok(self.conversation_in(Format::read_any(formats, input, name)?))
    }

    /// Writes a transcript to `output` as one file in `target`'s format, and changes no store.
    ///
    /// Unlike [`transcode`], it fits the history to the user's model and obeys the user's `share_with` rules.
    pub fn encode(
        &self,
        mut source: Transcript,
        target: &Installation,
        output: impl Write + Send,
        options: &Options,
    ) -> Result<Transcoded> {
        let (env, agent) = (self.env(), target.agent);
        let chosen = options.cwd.as_ref().map(|cwd| env.expand(cwd.as_str(), env.cwd()));
        let workspace =
            chosen.or_else(|| source.meta.workspace.clone()).unwrap_or_else(|| env.cwd().to_owned());
        let default = (encoder_of(agent)?.profile)();
        let profile = agent.writer.map_or(default, |writer| writer.profile(&target.env, &workspace));
        let restricted_by = self.permit(&source, &workspace, target)?;

        source.remove_asides();
        let (source_name, copy) = (self.name_of(source.session.agent), options.copy);
        let options = TranscodeOptions { copy, workspace: Some(workspace), now: Some(env.now()) };
        let recipient = recipient(agent, profile, &source, &options)?;
        let mut outgoing =
            Outgoing::prepare(source, &source_name, recipient, copy, self.cleaner(copy.allow_secrets));
        outgoing.origin.restricted_by = restricted_by;
        write(agent, outgoing, output)
    }
}

fn encoder_of(agent: &Agent) -> Result<Encoder> {
    agent.format.and_then(|format| format.encoder).ok_or(Error::Unsupported {
        agent: agent.name,
        what: "write a session as one file for",
        advice: agent
            .why_read_only
            .unwrap_or("its sessions are several files or rows of a database, so write to its store"),
    })
}

fn recipient<'a>(
    agent: &'a Agent,
    profile: Profile,
    source: &Transcript,
    options: &TranscodeOptions,
) -> Result<Recipient<'a>> {
    let now = options.now.or(source.last_time()).unwrap_or_default();
    let workspace =
        options.workspace.as_ref().or(source.meta.workspace.as_ref()).map_or("/".into(), Clone::clone);
    // The id depends on all that makes one output differ from another, and so needs no source of randomness.
    let last = source.entries.last().map(|entry| (entry.id, entry.trace.size));
    let inputs = format!("{} {last:?} {now} {workspace} {:?}", source.session, options.copy);
    let id = (encoder_of(agent)?.new_id)(IdSeed::derived_from(&inputs, now));
    Ok(Recipient { agent, tools: agent.tools, profile, id, workspace, now, existing: None })
}

fn write(agent: &Agent, outgoing: Outgoing, output: impl Write + Send) -> Result<Transcoded> {
    let (batch, mut output) = (outgoing.batch(None), BufWriter::new(output));
    let written = (encoder_of(agent)?.write)(batch, &mut output).and_then(|()| output.flush());
    written.at("write", "the output".as_ref())?;
    let session = SessionRef { agent: agent.id, id: batch.id.clone() };
    Ok(Transcoded { source: outgoing.origin.from, session, report: outgoing.report })
}
