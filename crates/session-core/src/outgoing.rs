//! A transcript made ready for one agent's encoder, with no store, home folder or lock.

use camino::Utf8PathBuf;
use jiff::Timestamp;

use crate::agent::{Agent, Batch, Locator, Profile};
use crate::marks::{CopyOptions, Origin, Receipt, VERSION};
use crate::secrets::{Cleaner, Masked};
use crate::steps::{self, Handover, Target};
use crate::tools::{Lowering, Toolbox};
use crate::{Cursor, Entry, Report, SessionId, SessionRef, Transcript};

/// The session that a transcript is made ready for.
#[derive(Debug, Clone)]
pub struct Recipient<'a> {
    /// The session's agent.
    pub agent: &'a Agent,
    /// The agent's tools.
    pub tools: &'a Toolbox,
    /// What the agent can take.
    pub profile: Profile,
    /// The session's id.
    pub id: SessionId,
    /// The folder that the session will run in.
    pub workspace: Utf8PathBuf,
    /// The time of writing.
    pub now: Timestamp,
    /// The entries that the session has already; `None` for a new session.
    pub existing: Option<&'a [Entry]>,
}

/// Entries that are masked, lowered and fitted for a [`Recipient`], and all else that an encoder needs.
#[derive(Debug)]
pub struct Outgoing {
    /// The entries to write.
    pub entries: Masked<Vec<Entry>>,
    /// What the session will record of where it came from.
    pub origin: Origin,
    /// What reading and preparing the transcript lost.
    pub report: Report,
    id: SessionId,
    workspace: Utf8PathBuf,
    title: String,
    git_branch: Option<String>,
    notice: String,
    receipt: Receipt,
}

impl Outgoing {
    /// Prepares `source`, which comes from the agent that people call `source_name`.
    pub fn prepare(
        mut source: Transcript,
        source_name: &str,
        to: Recipient<'_>,
        options: CopyOptions,
        mut cleaner: Cleaner,
    ) -> Self {
        cleaner.learn(&source.entries);
        let title = cleaner.mask_text(&source.title()).into_inner();
        if let Some(turns) = options.scope {
            steps::scope(&mut source, turns);
        }
        let origin = Origin {
            v: VERSION,
            root: Origin::root_of(&source.session, source.meta.origin.as_ref()).clone(),
            from: source.session,
            created: to.now,
            generation: 1,
            options,
            loans: source.meta.origin.as_ref().map(|origin| origin.loans.clone()).unwrap_or_default(),
            restricted_by: source.meta.origin.map(|origin| origin.restricted_by).unwrap_or_default(),
        };
        let receipt = source.entries.iter().map(|entry| entry.id).collect();

        let (old_workspace, workspace) = (source.meta.workspace.as_deref(), to.workspace.as_path());
        let relative_to = old_workspace.filter(|old| old.is_absolute()).unwrap_or(workspace);
        let lowering = Lowering { target: to.agent.id, tools: to.tools, workspace: relative_to };
        let target = Target { lowering, profile: to.profile, options };
        let copy = SessionRef { agent: to.agent.id, id: to.id };
        let handover = Handover {
            source: source_name,
            copy: &copy,
            workspace,
            moved_from: old_workspace.filter(|old| *old != workspace),
            masked: !options.allow_secrets || source.entries.iter().any(|entry| entry.trace.masked),
            seed: copy.digest() ^ to.now.as_nanosecond() as u64,
        };
        let (mut entries, mut report) = (cleaner.mask_entries(source.entries), source.report);
        report.merge(match to.existing {
            Some(existing) => target.prepare_more(existing, &mut entries, &handover),
            None => target.prepare(&mut entries, &handover),
        });
        let notice = format!("Continued from {source_name} by segue. {} takes over here.", to.agent.name);
        let git_branch = source.meta.git_branch;
        Self {
            entries,
            origin,
            report,
            id: copy.id,
            workspace: to.workspace,
            title,
            git_branch,
            notice,
            receipt,
        }
    }

    /// The batch for an encoder or a writer. `after` is the session to add to, and its end.
    pub fn batch<'a>(&'a self, after: Option<(&'a Locator, &'a Cursor)>) -> Batch<'a> {
        Batch {
            id: &self.id,
            after,
            workspace: &self.workspace,
            title: &self.title,
            git_branch: self.git_branch.as_deref(),
            origin: &self.origin,
            receipt: &self.receipt,
            notice: &self.notice,
            entries: &self.entries,
            now: self.origin.created,
        }
    }
}
