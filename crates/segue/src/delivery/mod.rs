//! Preparing entries for one target and writing them: as a new session, an append or a fork.

mod title;

use std::collections::HashSet;

use camino::Utf8PathBuf;
use session_core::agent::{Batch, Fork, Locator, Row};
use session_core::marks::{CopyOptions, Origin, Receipt, VERSION};
use session_core::read::files::resolved;
use session_core::secrets::{Cleaner, Masked};
use session_core::steps::{self, Handover, Target};
use session_core::tools::Lowering;
use session_core::write::{Plan, WriteLock};
use session_core::{Cursor, Entry, EntryId, Meta, Report, SessionId, SessionRef, Transcript};

use crate::settings::loans_of;
use crate::{Action, Carried, HandOff, Installation, Reason, Result, Segue, Session, Turns};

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
            loans: loans_of(source).to_vec(),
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
    /// Has learned the secrets of the whole conversation, also of the entries that are not written.
    pub cleaner: Cleaner,
    pub title: String,
    pub workspace: Utf8PathBuf,
    pub origin: Origin,
    /// Whether the agent's list for the workspace has an earlier session of the conversation.
    pub has_neighbour: bool,
}

/// Where a write goes.
pub(crate) struct Destination<'a> {
    pub target: &'a Installation,
    pub workspace: Utf8PathBuf,
    /// The id of the session, if one is created.
    pub id: SessionId,
}

/// What a write adds to a session.
#[derive(Default)]
pub(crate) struct News {
    pub entries: Vec<Entry>,
    pub receipt: Receipt,
    /// The prompts that were typed without sight of the turn that now comes before them.
    pub interleaved: HashSet<EntryId>,
    /// The folders in which the entries happened, the latest first. If none is given, that of the source.
    pub workspaces: Vec<Utf8PathBuf>,
    /// What was lost before the write.
    pub report: Report,
}

/// How an append or a fork ended.
pub(crate) enum Attempt {
    Done(Box<HandOff>),
    /// Nothing was written.
    Blocked(Reason),
}

/// News that is masked and lowered for the target.
struct Prepared {
    entries: Masked<Vec<Entry>>,
    receipt: Receipt,
    report: Report,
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
    /// Every write starts here, so this is where `share_with` is enforced.
    pub fn new(
        segue: &Segue,
        source: &Transcript,
        Destination { target, workspace, id }: Destination<'a>,
        mut origin: Origin,
        mut cleaner: Cleaner,
        lock: Option<WriteLock>,
    ) -> Result<Self> {
        origin.restricted_by = segue.permit(source, &workspace, target)?;
        let title = cleaner.mask_text(&source.title()).into_inner();
        let is_agent = |name: &str| segue.installations().iter().any(|each| each.name() == name);
        Ok(Self {
            target,
            source_name: segue.name_of(origin.from.agent),
            source_workspace: source.meta.workspace.as_deref().map(resolved),
            git_branch: source.meta.git_branch.clone(),
            id,
            lock,
            cleaner,
            title: title::without_suffix(&title, is_agent).into(),
            workspace,
            origin,
            has_neighbour: false,
        })
    }

    /// The entries as a new session would have them, and what is lost on the way.
    pub fn preview(&mut self, news: News) -> Result<(Vec<Entry>, Report)> {
        self.prepare(news).map(|prepared| (prepared.entries.into_inner(), prepared.report))
    }

    /// Writes a new session.
    pub fn create(&mut self, news: News, action: Action) -> Result<HandOff> {
        let mut prepared = self.prepare(news)?;
        prepared.receipt = prepared.receipt.with_origin(&self.origin);
        let title = self.title_of_new_session();
        let done = self.write(None, None, &title, &prepared, action);
        // Freeing a large session takes longer than the caller need wait.
        if prepared.entries.len() > 1000 {
            rayon::spawn(move || drop(prepared));
        }
        done
    }

    /// Adds to a session that its agent is kept off.
    pub fn append(&mut self, onto: Onto<'_>, cursor: &Cursor, news: News) -> Result<Attempt> {
        let locator = &onto.session.locator;
        let Some(prepared) = self.prepare_more(&locator.id, onto, news)? else {
            return Ok(Attempt::Blocked(Reason::NoRoom));
        };
        let title = self.cleaner.mask_text(&onto.transcript.title()).into_inner();
        let mut done =
            match self.write(None, Some((onto, locator, cursor)), &title, &prepared, Action::Appended) {
                Err(crate::Error::Core(session_core::Error::Changed { .. })) => {
                    return Ok(Attempt::Blocked(Reason::Open));
                }
                written => written?,
            };
        done.row.origin.clone_from(&onto.transcript.meta.origin);
        Ok(Attempt::Done(done.into()))
    }

    /// Forks a session natively and adds to the fork.
    pub fn fork(&mut self, onto: Onto<'_>, news: News, action: Action) -> Result<Attempt> {
        let (id, origin, env) = (self.id.clone(), self.origin.clone(), &self.target.env);
        let Some(mut prepared) = self.prepare_more(&id, onto, news)? else {
            return Ok(Attempt::Blocked(Reason::NoRoom));
        };
        prepared.receipt = prepared.receipt.with_origin(&origin);
        let (title, Onto { session, transcript, kept }) = (self.title_of_new_session(), onto);
        // An adapter takes the fork's folder from the transcript, and needs none of its entries.
        let meta = Meta { workspace: Some(self.workspace.clone()), ..transcript.meta.clone() };
        let (received, report) = Default::default();
        let relocated =
            Transcript { session: transcript.session.clone(), meta, entries: Vec::new(), received, report };
        let fork = Fork {
            source: &session.locator,
            transcript: if self.is_elsewhere(transcript) { &relocated } else { transcript },
            before: transcript.entries.get(kept),
            id: &id,
            title: &title,
            origin: &origin,
        };
        let forked = self.target.agent.editor.map(|editor| editor.fork(env, fork)).transpose()?;
        let Some((plan, cursor)) = forked.flatten() else {
            return Ok(Attempt::Blocked(Reason::NoSafeAppend));
        };
        let old_workspace = transcript.meta.workspace.as_deref().filter(|_| self.is_elsewhere(transcript));
        let plan = old_workspace.into_iter().fold(plan, |plan, old| plan.relocated(old, &self.workspace));
        let locator = plan.session.clone();
        let done = self.write(Some(plan), Some((onto, &locator, &cursor)), &title, &prepared, action)?;
        Ok(Attempt::Done(done.into()))
    }

    fn is_elsewhere(&self, transcript: &Transcript) -> bool {
        transcript.meta.workspace.as_deref().is_none_or(|own| resolved(own) != self.workspace)
    }

    /// A session that will stand beside an earlier one in its agent's list gets a suffix.
    fn title_of_new_session(&self) -> String {
        if !self.has_neighbour {
            return self.title.clone();
        }
        let Origin { root, from, generation, .. } = &self.origin;
        let is_back = root.agent == self.target.id() && from.agent != root.agent;
        title::with_suffix(&self.title, is_back.then_some(&self.source_name), *generation)
    }

    fn mask(&mut self, news: &mut News) -> Masked<Vec<Entry>> {
        let elsewhere =
            news.workspaces.iter().map(|folder| resolved(folder)).find(|folder| *folder != self.workspace);
        if !news.workspaces.is_empty() {
            self.source_workspace = elsewhere;
        }
        let entries = steps::note_interleaving(std::mem::take(&mut news.entries), &news.interleaved);
        self.cleaner.mask_entries(entries)
    }

    fn prepare(&mut self, mut news: News) -> Result<Prepared> {
        let mut entries = self.mask(&mut news);
        let report = self.with_target(&self.id, has_masks(&entries), |target, handover| {
            target.prepare(&mut entries, handover)
        })?;
        Ok(Prepared { entries, receipt: news.receipt, report: [news.report, report].into_iter().collect() })
    }

    /// `None` if there is no room for the news.
    fn prepare_more(&mut self, id: &SessionId, onto: Onto<'_>, mut news: News) -> Result<Option<Prepared>> {
        let (mut entries, held) = (self.mask(&mut news), onto.held());
        let sealed =
            held.iter().take_while(|entry| entry.position < onto.transcript.meta.sealed_before).count();
        self.with_target(id, has_masks(&entries), |target, handover| {
            let report =
                [news.report, target.prepare_more(held, &mut entries, handover)].into_iter().collect();
            let has_room = entries.is_empty() || target.has_room(&held[sealed..], &entries);
            has_room.then_some(Prepared { entries, receipt: news.receipt, report })
        })
    }

    fn with_target<T>(
        &self,
        id: &SessionId,
        has_masks: bool,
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
            masked: has_masks || !self.origin.options.allow_secrets,
            seed: env.system().random() as u64,
        };
        Ok(step(&target, &handover))
    }

    fn write(
        &mut self,
        fork: Option<Plan<'_>>,
        after: Option<(Onto<'_>, &Locator, &Cursor)>,
        title: &str,
        Prepared { entries, receipt, report }: &Prepared,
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
            title,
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
        let row =
            Row::new(self.target.id(), &session.locator, Some(title), first.as_deref(), last.as_deref());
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
            turns: Turns::default(),
            report: report.clone(),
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

fn has_masks(entries: &[Entry]) -> bool {
    entries.iter().any(|entry| entry.trace.masked)
}
