//! The receiver's half of a hand-off. All that arrives is checked, and kept in a private folder until it is whole.

use std::collections::HashMap;
use std::fs::{self, File};

use camino::{Utf8Path, Utf8PathBuf};
use segue::{HandOff, HostName, Installation, Options, Segue, Session, Snapshot};
use session_core::agent::Format;
use session_core::marks::Origin;
use session_core::read::files;
use session_core::{Entry, EntryId, IoContext, Meta, Report, Transcript};

use crate::link::{Link, nonsense};
use crate::messages::{Fullness, Have, Offer, Parcel};
use crate::place::is_inside;
use crate::{Error, Result};

/// The most files of one session: its sub-agents and saved outputs.
const MOST_FILES: usize = 20_000;

/// A conversation that has arrived from another machine.
#[derive(Debug)]
#[non_exhaustive]
pub struct Received {
    /// The session here. Its warnings say how the code here differs from that where the work was done.
    pub done: HandOff,
    /// How many entries had to be sent.
    pub entries_sent: usize,
}

pub fn receive(
    segue: &Segue,
    link: &mut Link<'_>,
    peer: &HostName,
    target: Option<&Installation>,
    options: &Options,
) -> Result<Received> {
    let (env, offer) = (segue.env(), link.receive::<Offer>()?);
    let target = target.map_or_else(|| segue.agent(offer.agent.as_str()), Ok)?;
    let sessions = if options.new { Vec::new() } else { segue.sessions_of(&offer.root, None) };
    let cwd = match &options.cwd {
        Some(cwd) => env.expand(cwd.as_str(), env.cwd()),
        None => workspace_for(segue, &offer, &sessions, target)?,
    };
    let own = sessions.iter().find_map(|session| segue.read_conversation(session).ok());
    let own = own.map(|own| own.entries).unwrap_or_default();
    link.send(&Have {
        entries: own.iter().map(|entry| (entry.into(), Fullness::of(&entry.trace))).collect(),
        wants_native: sessions.iter().all(|session| session.installation.id() != target.id()),
    })?;

    let parcel: Parcel = link.receive()?;
    if *Origin::root_of(&parcel.session, parcel.origin.as_ref()) != offer.root {
        return Err(nonsense("another conversation than it offered"));
    }
    let spool = Spool::new(segue)?;
    let sent = if parcel.has_export { read_export(link, &spool)? } else { Vec::new() };
    let native = read_native(link, &spool, &parcel.files, target)?;
    let packed = native.as_ref().map(|session| segue.read(session)).transpose()?.map(|read| read.entries);

    let entries_sent = sent.len();
    let mut snapshot =
        Snapshot::from(assemble(parcel, sent, own.into_iter().chain(packed.into_iter().flatten()))?);
    snapshot.native = native;
    let mut done = segue.import(snapshot, target, &options.clone().with_cwd(Some(cwd.clone())))?;
    done.warnings.extend(offer.place.and_then(|place| place.difference(env, &cwd, peer)));
    Ok(Received { done, entries_sent })
}

/// Where the conversation has been before on this machine, else the folder that matches the sender's.
fn workspace_for(
    segue: &Segue,
    offer: &Offer,
    sessions: &[Session],
    target: &Installation,
) -> Result<Utf8PathBuf> {
    let rows = sessions.iter().filter_map(|session| session.peek().ok());
    let rows = rows.filter(|row| row.workspace.as_deref().is_some_and(Utf8Path::is_dir));
    let before =
        rows.max_by_key(|row| (row.session.agent == target.id(), row.updated)).and_then(|row| row.workspace);
    before.or_else(|| offer.place.as_ref()?.find(segue)).ok_or_else(|| {
        let theirs = offer.place.as_ref().map_or("an unknown folder", |place| place.path.as_str());
        Error::NoWorkspace { theirs: session_core::text::one_line(theirs, 300).into() }
    })
}

/// The sender's whole conversation: what it `sent`, and for the rest the entries that are `at_hand`.
fn assemble(parcel: Parcel, sent: Vec<Entry>, at_hand: impl Iterator<Item = Entry>) -> Result<Transcript> {
    let mut versions = HashMap::<EntryId, Entry>::new();
    // The sessions here know better where these were typed.
    let copies =
        at_hand.map(|entry| Entry { trace: session_core::Trace { copied: true, ..entry.trace }, ..entry });
    for entry in sent.into_iter().chain(copies) {
        if versions.get(&entry.id).is_none_or(|other| Fullness::of(&other.trace) < Fullness::of(&entry.trace))
        {
            versions.insert(entry.id, entry);
        }
    }
    let take = |(id, is_sent): (EntryId, bool)| {
        let mut entry = versions
            .remove(&id)
            .ok_or_else(|| nonsense("a conversation with an entry missing or repeated"))?;
        entry.set_sent(is_sent);
        Ok(entry)
    };
    let mut entries: Vec<_> = parcel.order.into_iter().map(take).collect::<Result<_>>()?;
    entries.sort_by_key(Entry::is_sent);
    if entries.is_empty() {
        return Err(nonsense("an empty conversation"));
    }
    let (mut rewinds, mut report) = (parcel.rewinds.rewinds(), Report::default());
    rewinds.is_complete = true;
    for (loss, count) in parcel.losses {
        report.add(loss, count.min(u32::MAX as usize));
    }
    let Parcel { session, title, workspace, git_branch, origin, left_out, .. } = parcel;
    let left_out = left_out.into_iter().collect();
    let meta = Meta { title, workspace, git_branch, origin, rewinds, left_out, ..Meta::default() };
    Ok(Transcript { session, meta, entries, received: Default::default(), report })
}

fn read_export(link: &mut Link<'_>, spool: &Spool) -> Result<Vec<Entry>> {
    let path = spool.fill("export".as_ref(), link)?;
    let export =
        interchange::format::read_lines(files::open(&path)?, "what the other machine sent".as_ref())?;
    Ok(export.transcript.entries)
}

/// The session in the files that follow, which the target's own reader must recognise.
fn read_native(
    link: &mut Link<'_>,
    spool: &Spool,
    names: &[Utf8PathBuf],
    target: &Installation,
) -> Result<Option<Session>> {
    if names.len() > MOST_FILES || !names.iter().all(|name| is_inside(name) && name.file_name().is_some()) {
        return Err(nonsense("files with names that no session has"));
    }
    let paths = names
        .iter()
        .map(|name| spool.fill(&Utf8Path::new("native").join(name), link))
        .collect::<Result<Vec<_>>>()?;
    let Some(main) = paths.first() else { return Ok(None) };
    let locator = target.agent.sniff(&target.env, main, &files::read_text(main, Format::HEAD_BYTES)?);
    let locator = locator
        .filter(|locator| locator.path == *main)
        .ok_or_else(|| nonsense(format!("files that are no session of {}", target.name())))?;
    Ok(Some(target.session(locator)))
}

/// A private folder that is removed when it is dropped.
struct Spool {
    path: Utf8PathBuf,
    _folder: tempfile::TempDir,
}

impl Spool {
    fn new(segue: &Segue) -> Result<Self> {
        let parent = segue
            .env()
            .path_var("TMPDIR")
            .unwrap_or_else(|| std::env::temp_dir().to_string_lossy().as_ref().into());
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = builder.prefix("segue-").tempdir_in(&parent).at("write to", &parent)?;
        Ok(Self { path: folder.path().to_string_lossy().as_ref().into(), _folder: folder })
    }

    fn fill(&self, name: &Utf8Path, link: &mut Link<'_>) -> Result<Utf8PathBuf> {
        let path = self.path.join(name);
        let mut file = fs::create_dir_all(path.parent().unwrap_or(&self.path))
            .and_then(|()| File::create_new(&path))
            .at("write", &path)?;
        link.receive_bytes(&mut file, |cause| {
            session_core::Error::Io { action: "write", path: path.clone(), cause }.into()
        })?;
        Ok(path)
    }
}
