//! Agents that have more than one store.

use camino::Utf8Path;
use session_core::agent::IdQuery;
use session_core::read::files::resolved;
use session_core::{AgentId, SessionRef, Transcript};

use crate::follow::Family;
use crate::{Installation, Segue, Session};

impl Installation {
    /// What `share_with` calls it: its root's name if that has one, else its agent's.
    pub fn account(&self) -> AgentId {
        self.root.as_ref().and_then(|root| root.name).unwrap_or(self.id())
    }

    /// Whether going on here needs no copy of `session`: it is this agent's, and no other root was named.
    pub fn continues(&self, session: &Session) -> bool {
        self.id() == session.installation.id()
            && (!self.is_chosen || self.is_same_store(&session.installation))
    }

    /// The same as a target that means this very store, even if the conversation is in another account of its agent.
    pub fn chosen(&self) -> Self {
        Self { is_chosen: true, ..self.clone() }
    }

    pub(crate) fn is_same_store(&self, other: &Self) -> bool {
        let roots = |store: &Self| store.roots().iter().map(|root| resolved(root)).collect::<Vec<_>>();
        self.id() == other.id() && (self.roots() == other.roots() || roots(self) == roots(other))
    }
}

impl Segue {
    /// The store in which a conversation goes on in `target`'s agent: the one where it has been before,
    /// unless `target` is a particular one.
    pub(crate) fn store_for<'a>(&'a self, source: &Transcript, target: &'a Installation) -> &'a Installation {
        let stores: Vec<_> = self.settings.stores.iter().filter(|each| each.id() == target.id()).collect();
        if stores.len() < 2 || target.is_chosen || !target.is_same_store(stores[0]) {
            return target;
        }
        let own = self.holders(&source.session, source.meta.workspace.as_deref()).collect::<Vec<_>>();
        let family = Family::of(self, source);
        let last_used = |store: &'a Installation| {
            let sessions = family.sessions_in(store).unwrap_or_default();
            let updated = sessions.iter().filter_map(|session| Some(session.glance().ok()?.updated)).max()?;
            let holds_source = own.iter().any(|session| session.installation.is_same_store(store));
            Some((holds_source, updated, store))
        };
        let best = stores
            .into_iter()
            .rev()
            .filter_map(last_used)
            .max_by_key(|(holds, updated, _)| (*holds, *updated));
        best.map_or(target, |(.., store)| store)
    }

    /// Whether `source` is in another of the agent's stores than `target`, and so in another account.
    pub(crate) fn changes_store(&self, source: &Transcript, target: &Installation) -> bool {
        let holders =
            || self.holders(&source.session, source.meta.workspace.as_deref()).filter(|each| !each.is_kept());
        self.settings.stores.iter().any(|each| each.root.is_some())
            && holders().next().is_some()
            && !holders().any(|each| each.installation.is_same_store(target))
    }

    /// The session of this name in each store that has one.
    pub(crate) fn holders(
        &self,
        name: &SessionRef,
        workspace: Option<&Utf8Path>,
    ) -> impl Iterator<Item = Session> {
        let stores = self.settings.stores.iter().filter(|store| store.may_hold(Some(name.agent)));
        stores.flat_map(move |store| {
            let found =
                store.in_folder(workspace).find(IdQuery::Prefix(name.id.as_str())).unwrap_or_default();
            found.into_iter().map(|each| store.session(each.locator)).filter(|each| each.reference() == *name)
        })
    }
}
