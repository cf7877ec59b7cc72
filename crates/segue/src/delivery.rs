//! Preparing entries for one target and writing them: as a new session, an append or a fork.

use std::collections::HashSet;

use camino::Utf8PathBuf;
use session_core::agent::{Batch, Fork, Locator, Row};
use session_core::marks::{CopyOptions, Origin, Receipt, VERSION};
use session_core::read::files::resolved;
use session_core::secrets::{Cleaner, Masked};
use session_core::steps::{Handover, Target};
use session_core::tools::Lowering;
use session_core::write::{Plan, WriteLock};
use session_core::{Cursor, Entry, EntryId, Report, SessionId, SessionRef, Transcript};

use crate::{Action, Carried, HandOff, Installation, Member, Reason, Result, Segue, Session};

impl Segue {
    /// The right to write, which a dry run does without.
    pub(crate) fn lock_unless(&self, dry_run: bool) -> Result<Option<WriteLock>> {
        Ok((!dry_run).then(|| WriteLock::acquire(self.env())).transpose()?)
    }

    /// The origin of a first copy of `source`, made now.
    pub(crate) fn origin_from(&self, source: &Transcript, options: CopyOptions) -> Origin {
        Origin {
            v: VERSION,
            root: Origin::root_of(&source.session, source.meta.origin.as_ref()).clone(),
            from: source.session.clone(),
            created: self.env().now(),
            generation: 1,
            options,
            restricted_by: Vec::new(),
        }
    }
}

/// One write to one agent.
pub(crate) struct Delivery<'a> {
    target: &'a Installation,
    source_name: String,
    source_workspace: Option<Utf8PathBuf>,
    git_branch: Option<String>,
    /// For a session that is created.
    id: SessionId,
    /// `None` in a dry run.
    lock: Option<WriteLock>,
    /// Has learned the secrets of the whole source, also of the entries that are not written.
    cleaner: Cleaner,
    pub title: String,
    pub workspace: Utf8PathBuf,
    pub origin: Origin,
    pub report: Report,
}

/// A session of which the first `kept` entries are built on.
#[derive(Clone, Copy)]
pub(crate) struct Onto<'a> {
    pub session: &'a Session,
    pub transcript: &'a Transcript,
    pub kept: usize,
}

impl<'a> Onto<'a> {
    fn held(&self) -> &'a [Entry] {
        &self.transcript.entries[..self.kept]
    }
}

impl<'a> Delivery<'a> {
    /// Every hand-off starts here, so this is where `share_with` is enforced.
    pub fn new(
        segue: &Segue,
        target: &'a Installation,
        source: &Transcript,
        workspace: Utf8PathBuf,
        mut origin: Origin,
        id: SessionId,
        lock: Option<WriteLock>,
    ) -> Result<Self> {
        origin.restricted_by = segue.permit(source, &workspace, target)?;
        let mut cleaner = segue.cleaner(origin.options.allow_secrets);
        cleaner.learn(&source.entries);
        let title = cleaner.mask_text(&source.title()).into_inner();
        let is_via =
            |rest: &str| segue.installations().iter().any(|each| rest.strip_suffix(')') == Some(each.name()));
        Ok(Self {
            target,
            source_name: segue.name_of(source.session.agent),
            source_workspace: source.meta.workspace.as_deref().map(resolved),
            git_branch: source.meta.git_branch.clone(),
            id,
            lock,
            cleaner,
            title: title
                .rsplit_once(" (via ")
                .filter(|(_, rest)| is_via(rest))
                .map_or(title.as_str(), |(bare, _)| bare)
                .into(),
            workspace,
            origin,
            report: Report::default(),
        })
    }

    /// The session as it is.
    pub fn reuse(&self, member: &Member, held: &Transcript) -> HandOff {
        HandOff {
            session: member.session.clone(),
            row: member.row.clone(),
            action: Action::Reused,
            carried: Carried::of(&held.entries),
            report: self.report.clone(),
            warnings: Vec::new(),
            worth_keeping: None,
            dry_run: self.lock.is_none(),
        }
    }

    /// Prepares the entries of a new session.
    pub fn prepare(&mut self, entries: Vec<Entry>) -> Result<(Masked<Vec<Entry>>, Report)> {
        let mut entries = self.cleaner.mask_entries(entries);
        let report = self.with_target(&self.id, |target, handover| target.prepare(&mut entries, handover))?;
        Ok((entries, report))
    }

    /// Writes a new session.
    pub fn create(
        &mut self,
        entries: Vec<Entry>,
        received: &HashSet<EntryId>,
        action: Action,
    ) -> Result<HandOff> {
        let (entries, report) = self.prepare(entries)?;
        let done = self.write(None, None, &entries, &receipt(received, None), report, action);
        // Freeing a large session takes longer than the caller need wait.
        if entries.len() > 1000 {
            rayon::spawn(move || drop(entries));
        }
        done
    }

    /// Adds to a session that is held.
    pub fn append(
        &mut self,
        onto: Onto<'_>,
        cursor: &Cursor,
        entries: Vec<Entry>,
        received: &HashSet<EntryId>,
    ) -> Result<Result<HandOff, Reason>> {
        let locator = &onto.session.locator;
        let mut entries = self.cleaner.mask_entries(entries);
        let Some(report) = self.prepare_more(&locator.id, onto, &mut entries)? else {
            return Ok(Err(Reason::NoRoom));
        };
        self.title = onto.transcript.title();
        let receipt = receipt(received, Some(&onto.transcript.received));
        let mut done = match self.write(
            None,
            Some((onto, locator, cursor)),
            &entries,
            &receipt,
            report,
            Action::Appended,
        ) {
            Err(crate::Error::Core(session_core::Error::Changed { .. })) => return Ok(Err(Reason::Open)),
            written => written?,
        };
        done.row.origin.clone_from(&onto.transcript.meta.origin);
        Ok(Ok(done))
    }

    /// Forks a session natively and adds to the fork. The failure is `None` if its agent cannot fork it.
    pub fn fork(
        &mut self,
        onto: Onto<'_>,
        entries: Vec<Entry>,
        received: &HashSet<EntryId>,
        action: Action,
    ) -> Result<Result<HandOff, Option<Reason>>> {
        let mut entries = self.cleaner.mask_entries(entries);
        let (id, origin, env) = (self.id.clone(), self.origin.clone(), &self.target.env);
        let Some(report) = self.prepare_more(&id, onto, &mut entries)? else {
            return Ok(Err(Some(Reason::NoRoom)));
        };
        let is_branch = origin.from.agent == self.target.id();
        let title =
            if is_branch { self.title.clone() } else { format!("{} (via {})", self.title, self.source_name) };
        let Onto { session, transcript, kept } = onto;
        let fork = Fork {
            source: &session.locator,
            transcript,
            before: transcript.entries.get(kept),
            id: &id,
            title: &title,
            origin: &origin,
        };
        let Some((plan, cursor)) =
            self.target.agent.editor.map(|editor| editor.fork(env, fork)).transpose()?.flatten()
        else {
            return Ok(Err(None));
        };
        self.title.clone_from(&title);
        let (locator, receipt) = (plan.session.clone(), receipt(received, None));
        self.write(Some(plan), Some((onto, &locator, &cursor)), &entries, &receipt, report, action).map(Ok)
    }

    fn with_target<T>(
        &self,
        id: &SessionId,
        step: impl FnOnce(&Target<'_>, &Handover<'_>) -> T,
    ) -> Result<T> {
        let Installation { agent, env, .. } = self.target;
        let workspace = &self.workspace;
        let relative_to =
            self.source_workspace.as_deref().filter(|old| old.is_absolute()).unwrap_or(workspace);
        let target = Target {
            lowering: Lowering { target: self.target.id(), tools: agent.tools(env), workspace: relative_to },
            profile: self.target.writer()?.profile(env, workspace),
            options: self.origin.options,
        };
        let handover = Handover {
            source: &self.source_name,
            copy: &SessionRef { agent: self.target.id(), id: id.clone() },
            workspace,
            moved_from: self.source_workspace.as_deref().filter(|old| old != workspace),
            masked: !self.origin.options.allow_secrets,
            seed: env.system().random() as u64,
        };
        Ok(step(&target, &handover))
    }

    /// `None` if there is no room for them.
    fn prepare_more(
        &self,
        id: &SessionId,
        onto: Onto<'_>,
        entries: &mut Masked<Vec<Entry>>,
    ) -> Result<Option<Report>> {
        let held = onto.held();
        let sealed =
            held.iter().take_while(|entry| entry.position < onto.transcript.meta.sealed_before).count();
        self.with_target(id, |target, handover| {
            let report = target.prepare_more(held, entries, handover);
            (entries.is_empty() || target.has_room(&held[sealed..], entries)).then_some(report)
        })
    }

    fn write(
        &mut self,
        fork: Option<Plan<'_>>,
        after: Option<(Onto<'_>, &Locator, &Cursor)>,
        entries: &Masked<Vec<Entry>>,
        receipt: &Receipt,
        report: Report,
        action: Action,
    ) -> Result<HandOff> {
        let notice = match self.origin.from.agent == self.target.id() {
            true if self.origin.generation == 0 => "Branched here by segue.".into(),
            true => "Copied here by segue.".into(),
            false => format!(
                "Continued from {} by segue. {} takes over here.",
                self.source_name,
                self.target.name()
            ),
        };
        let batch = Batch {
            id: after.map_or(&self.id, |(_, locator, _)| &locator.id),
            after: after.map(|(_, locator, cursor)| (locator, cursor)),
            workspace: &self.workspace,
            title: &self.title,
            git_branch: self.git_branch.as_deref(),
            origin: &self.origin,
            receipt,
            notice: &notice,
            entries,
            now: self.target.env.now(),
        };
        let mut plan = self.target.writer()?.encode(&self.target.env, batch)?;
        if let Some(fork) = fork {
            plan = fork.followed_by(plan);
        }
        let session = self.target.session(plan.session.clone());
        let warnings = self.lock.as_mut().map(|lock| lock.commit(plan)).transpose()?.unwrap_or_default();

        let held = after.map_or(&[][..], |(onto, ..)| onto.held());
        let mut prompts = held.iter().chain(entries).filter(|entry| entry.is_prompt()).map(Entry::text);
        let (first, last) = (prompts.next(), prompts.next_back());
        let row = Row::new(
            self.target.id(),
            &session.locator,
            Some(&self.title),
            first.as_deref(),
            last.as_deref(),
        );
        Ok(HandOff {
            session,
            row: Row {
                workspace: Some(self.workspace.clone()),
                updated: batch.now,
                origin: Some(self.origin.clone()),
                ..row
            },
            action,
            carried: Carried::of(if entries.is_empty() { held } else { entries }),
            report: [self.report.clone(), report].into_iter().collect(),
            warnings: warnings
                .iter()
                .map(|warning| {
                    format!("{} may not list it until it is resumed: {warning}", self.target.name())
                })
                .collect(),
            worth_keeping: None,
            dry_run: self.lock.is_none(),
        })
    }
}

fn receipt(received: &HashSet<EntryId>, stored: Option<&HashSet<EntryId>>) -> Receipt {
    let mut ids: Vec<_> =
        received.iter().copied().filter(|id| stored.is_none_or(|stored| !stored.contains(id))).collect();
    ids.sort_unstable();
    ids.into_iter().collect()
}
