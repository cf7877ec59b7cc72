//! How a conversation would read in another agent.

use session_core::marks::CopyOptions;
use session_core::{Meta, SessionRef, Transcript, steps};

use crate::delivery::{Delivery, Destination, News};
use crate::{Installation, Result, Segue, Session};

impl Segue {
    /// The transcript that a first hand-off of `source` would write to `target`, with segue's note and any
    /// digest, and a report of what it would lose. Nothing is written.
    pub fn preview(
        &self,
        source: &Session,
        target: &Installation,
        options: CopyOptions,
    ) -> Result<Transcript> {
        let writer = target.writer()?;
        let mut source = self.read(source)?;
        let target = self.store_for(&source, target);
        // Nothing will run there, so a workspace that is gone is no obstacle.
        let own = self.workspace_for(&source.session, source.meta.workspace.as_deref(), None);
        let workspace = own.unwrap_or_else(|_| self.env().cwd().to_owned());
        let (origin, id) = (self.origin_from(&source, options), writer.new_id(&target.env, None));
        let mut cleaner = self.cleaner(options.allow_secrets);
        cleaner.learn(&source.entries);
        let destination = Destination { target, workspace, id: id.clone() };
        let mut delivery = Delivery::new(self, &source, destination, origin, cleaner, None)?;
        if let Some(turns) = options.scope {
            steps::scope(&mut source, turns);
        }
        let news = News { entries: source.entries, report: source.report, ..News::default() };
        (source.entries, source.report) = delivery.preview(news)?;
        let meta = Meta {
            workspace: Some(delivery.workspace),
            title: Some(delivery.title),
            git_branch: source.meta.git_branch,
            origin: Some(delivery.origin),
            ..Meta::default()
        };
        Ok(Transcript { session: SessionRef { agent: target.id(), id }, meta, ..source })
    }
}
