//! Handing a conversation to an agent: reusing, extending, forking or superseding its session there.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::Transcript;
use session_core::marks::{CopyOptions, Origin, Tag};
use session_core::read::files::resolved;

use crate::delivery::Delivery;
use crate::follow::{Family, Route, Update, reconcile};
use crate::{Action, Error, HandOff, Installation, Member, Reason, Result, Segue, Session, Snapshot};

/// How to hand a session over.
#[derive(Debug, Clone, Default)]
pub struct Options {
    /// Scope, budget and masking.
    pub copy: CopyOptions,
    /// The folder to go on in, if not the session's own.
    pub cwd: Option<Utf8PathBuf>,
    /// Make an independent session, not the conversation's copy.
    pub new: bool,
    /// Work everything out, and write nothing.
    pub dry_run: bool,
}

impl Segue {
    /// Makes sure that `target` has a session with everything in `source`, and gives it.
    pub fn convert(&self, source: &Session, target: &Installation, options: &Options) -> Result<HandOff> {
        if !source.is_kept() {
            let done = self.hand_over(|| self.read(source), target, options)?;
            let is_digested = done.report.count(session_core::Loss::TurnDigested) > 0;
            return Ok(HandOff { worth_keeping: is_digested.then(|| self.unkept(source)).flatten(), ..done });
        }
        let snapshot = |transcript: Transcript| Snapshot {
            reaches: transcript.last_time(),
            masked: !source.is_in_store() && !options.copy.allow_secrets,
            transcript,
        };
        self.deliver(|| self.read(source).map(snapshot), target, options)
    }

    /// The same for a conversation from anywhere. `read` runs once no other hand-off is under way.
    pub fn hand_over(
        &self,
        read: impl FnOnce() -> Result<Transcript>,
        target: &Installation,
        options: &Options,
    ) -> Result<HandOff> {
        self.deliver(|| read().map(Snapshot::from), target, options)
    }

    pub(crate) fn deliver(
        &self,
        read: impl FnOnce() -> Result<Snapshot>,
        target: &Installation,
        options: &Options,
    ) -> Result<HandOff> {
        let writer = target.writer()?;
        let lock = self.lock_unless(options.dry_run)?;
        let Snapshot { transcript: mut source, reaches, masked } = read()?;
        source.remove_asides();
        let workspace = self.workspace_for(&source, options.cwd.as_deref())?;
        let target = self.store_for(&source, target);
        let mut family = Family::of(self, &source);
        let members =
            if options.new { Vec::new() } else { family.members_in(&target.in_folder(Some(&workspace)))? };

        let mut copy_options = options.copy;
        // Within one agent nothing is handed to anyone new.
        copy_options.allow_secrets |= source.session.agent == target.id()
            && members.iter().all(Member::never_left_its_agent)
            && !self.changes_store(&source, target);
        // The model must hear what a masked value is.
        copy_options.allow_secrets &= !masked;
        let tag = (!options.new).then(|| Tag::of(&family.root));
        let generation = members.first().map_or(0, Member::generation).saturating_add(1);
        let origin = Origin { generation, ..self.origin_from(&source, copy_options) };
        let id = writer.new_id(&target.env, tag.as_ref());
        let mut delivery = Delivery::new(self, target, &source, workspace, origin, id, lock)?;

        let (current, earlier) = read_earlier(&members);
        let (merge, received) = reconcile(&mut source, reaches, copy_options.scope, &earlier, &mut family);
        delivery.report = std::mem::take(&mut source.report);

        let mut action =
            if members.is_empty() { Action::Created } else { Action::Superseded(Reason::Unreadable) };
        if let (Some(member), Some(held)) = (current, earlier.first()) {
            let update = Update { member, held, received: &received };
            let news = |start| {
                let mut entries = merge.clone_entries(start, &source.entries, &earlier)?;
                family.restore(&mut entries, options.copy.allow_secrets);
                Some(entries)
            };
            match update.run(&mut delivery, Route::of(held, &merge), news)? {
                Ok(done) => return Ok(done),
                Err(Reason::Rewound) if copy_options.scope.is_some() => {
                    action = Action::Superseded(Reason::ScopeMoved)
                }
                Err(reason) => action = Action::Superseded(reason),
            }
        }
        let mut entries = source.entries;
        if !earlier.is_empty() {
            entries = merge.into_entries(entries, earlier);
            family.restore(&mut entries, options.copy.allow_secrets);
        }
        delivery.create(entries, &received, action)
    }

    /// The folder in which the conversation goes on, with links resolved as the agents resolve them.
    pub(crate) fn workspace_for(&self, source: &Transcript, cwd: Option<&Utf8Path>) -> Result<Utf8PathBuf> {
        let session = || source.session.clone();
        match (cwd.map(|cwd| self.env().expand(cwd.as_str(), self.env().cwd())), &source.meta.workspace) {
            (Some(path), _) if path.is_dir() => Ok(resolved(&path)),
            (Some(path), _) => Err(Error::NotAFolder { path }),
            (None, Some(path)) if path.is_absolute() && path.is_dir() => Ok(resolved(path)),
            (None, Some(path)) => Err(Error::WorkspaceGone { session: session(), path: path.clone() }),
            (None, None) => Err(Error::WorkspaceUnknown { session: session() }),
        }
    }
}

/// The current session if it can be read, and its transcript before those of superseded ones that were used since.
fn read_earlier(members: &[Member]) -> (Option<&Member>, Vec<Transcript>) {
    let mut readable = members
        .iter()
        .enumerate()
        .filter_map(|(index, member)| Some((index, member.session.read_stored().ok()?)));
    let Some((index, first)) = readable.next() else { return (None, Vec::new()) };
    let used_since = members[index + 1..].iter().filter(|member| member.outlived(&members[index]));
    let transcripts =
        [first].into_iter().chain(used_since.filter_map(|member| member.session.read_stored().ok()));
    (members.first().filter(|_| index == 0), transcripts.collect())
}
