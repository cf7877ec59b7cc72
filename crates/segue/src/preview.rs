//! How a conversation would read in another agent.

use session_core::marks::CopyOptions;
use session_core::{Meta, SessionRef, Transcript, steps};

use crate::delivery::Delivery;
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
        let workspace = self.workspace_for(&source, None).unwrap_or_else(|_| self.env().cwd().to_owned());
        let origin = self.origin_from(&source, options);
        let id = writer.new_id(&target.env, None);
        let mut delivery = Delivery::new(self, target, &source, workspace, origin, id.clone(), None)?;
        options.scope.inspect(|turns| steps::scope(&mut source, *turns));
        let (entries, report) = delivery.prepare(source.entries)?;
        source.entries = entries.into_inner();
        source.report.merge(report);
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
