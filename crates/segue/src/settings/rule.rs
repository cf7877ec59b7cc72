//! One `share_with`: what it covers, and whom it admits.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::AgentId;
use session_core::read::files::resolved;

use super::HostName;
use super::file::Recipient;
use crate::Installation;
use crate::project::in_main_worktree;

#[derive(Debug)]
pub struct Rule {
    /// The root or folder, as the settings name it.
    pub path: Utf8PathBuf,
    share_with: Vec<Recipient>,
    /// For a root, its store. It covers sessions by where they are kept, and a folder by where they ran.
    store: Option<Installation>,
    /// Each as it is written and with links resolved.
    covered: Vec<Utf8PathBuf>,
}

/// Something about a session that a rule may cover.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// The file or folder that it is stored in.
    Stored(Utf8PathBuf),
    /// The folder that it ran in.
    Workspace(Utf8PathBuf),
    /// The path of a rule that held when segue wrote it.
    Marked(Utf8PathBuf),
}

impl Place {
    /// The other names that the place has on this machine.
    pub fn aliases(&self) -> Vec<Utf8PathBuf> {
        let (Self::Stored(path) | Self::Workspace(path) | Self::Marked(path)) = self;
        let real = resolved(path);
        let main = in_main_worktree(&real).filter(|_| !matches!(self, Self::Stored(_)));
        [path.clone(), real].into_iter().chain(main).collect()
    }
}

impl Rule {
    pub fn root(path: &Utf8Path, store: Installation, share_with: Vec<Recipient>) -> Self {
        let covered = store.roots().into_iter().flat_map(|root| [resolved(&root), root]).collect();
        Self { path: path.to_owned(), share_with, store: Some(store), covered }
    }

    pub fn folder(path: &Utf8Path, share_with: Vec<Recipient>) -> Self {
        Self {
            path: path.to_owned(),
            share_with,
            store: None,
            covered: vec![resolved(path), path.to_owned()],
        }
    }

    pub fn covers(&self, place: &Place, aliases: &[Utf8PathBuf]) -> bool {
        match (place, &self.store) {
            (Place::Stored(_), Some(_)) | (Place::Workspace(_) | Place::Marked(_), None) => {
                aliases.iter().any(|path| self.covered.iter().any(|folder| path.starts_with(folder)))
            }
            (Place::Marked(_), Some(_)) => aliases.contains(&resolved(&self.path)),
            _ => false,
        }
    }

    /// Whom it admits, in words.
    pub fn allowed(&self) -> String {
        let names: Vec<_> = self.share_with.iter().map(Recipient::to_string).collect();
        if names.is_empty() { "no other agent".into() } else { format!("{} only", names.join(", ")) }
    }

    /// The agents that it admits on the machine that has these names.
    pub fn admitted_on(&self, names: &[HostName]) -> Vec<AgentId> {
        let is_it = |host: &HostName| names.iter().any(|name| name.is(host.as_str()));
        let admitted = |recipient: &Recipient| match recipient {
            Recipient::There(agent, host) if is_it(host) => vec![agent.0],
            Recipient::Host(host) if is_it(host) => {
                self.agents_here().chain(self.store.as_ref().map(Installation::id)).collect()
            }
            _ => Vec::new(),
        };
        self.share_with.iter().flat_map(admitted).collect()
    }

    fn agents_here(&self) -> impl Iterator<Item = AgentId> {
        self.share_with
            .iter()
            .filter_map(|each| if let Recipient::Here(name) = each { Some(name.0) } else { None })
    }

    /// A root always admits its own store.
    pub fn admits(&self, reader: &Installation) -> bool {
        self.agents_here().any(|agent| agent == reader.account())
            || self.store.as_ref().is_some_and(|own| own.is_same_store(reader))
    }
}
