//! The sender's half of a hand-off. It enforces `share_with`, and masks what goes to another agent.

use std::collections::{HashMap, HashSet};

use segue::{EntryStub, HostName, Segue, Session};
use session_core::marks::{Origin, Packed};
use session_core::write::Content;
use session_core::{AgentId, Entry, Loss, Meta, Transcript};

use crate::Result;
use crate::link::{Link, own_name};
use crate::messages::{Fullness, Have, Offer, Parcel, Target, Terms};
use crate::place::Place;

/// Sends the conversation of `session` to `target` on the machine that has the names `peer`.
pub fn send(
    segue: &Segue,
    link: &mut Link<'_>,
    session: &Session,
    (target, peer): (Target, &[HostName]),
    terms: Terms,
) -> Result<()> {
    let env = segue.env();
    let mut whole = if terms.new { segue.read(session)? } else { segue.read_conversation(session)? };
    segue.lend(&mut whole, target.account, peer, &own_name(env))?;
    let root = Origin::root_of(&whole.session, whole.meta.origin.as_ref()).clone();
    let place = whole.meta.workspace.as_deref().map(|folder| Place::of(env, folder).with_code(env));
    link.send(&Offer { root, agent: target.agent, place })?;
    let have: Have = link.receive()?;
    // What only the receiver has is most often new there, but may have been rewound and erased here.
    let own: HashSet<_> = whole.entries.iter().map(|entry| entry.id).collect();
    let is_unexplained =
        |stub: &EntryStub| !own.contains(&stub.id) && !whole.meta.rewinds.is_rewound(stub.id);
    let only_theirs: Vec<_> = have.entries.iter().map(|(stub, _)| *stub).filter(is_unexplained).collect();
    if !only_theirs.is_empty() {
        whole.meta.rewinds.merge(&segue.rewinds_among(session, &only_theirs)?);
    }

    let native = have.wants_native.then(|| native_session(segue, session, target.agent, terms)).flatten();
    let files = native.as_ref().map(|(session, _)| session.pack()).transpose()?.unwrap_or_default();
    let packed = native.iter().filter(|_| !files.is_empty()).flat_map(|(_, stored)| &stored.entries);
    let mut known: HashMap<_, _> = packed.map(|entry| (entry.id, Fullness::of(&entry.trace))).collect();
    for (EntryStub { id, .. }, fullness) in have.entries {
        known.entry(id).and_modify(|other| *other = fullness.max(*other)).or_insert(fullness);
    }

    // Within one agent nothing is told to anyone new.
    let is_verbatim =
        terms.copy.allow_secrets || whole.entries.iter().all(|entry| entry.trace.agent == target.agent);
    let mut cleaner = segue.cleaner(is_verbatim);
    cleaner.learn(&whole.entries);
    let order = whole.entries.iter().map(|entry| (entry.id, entry.is_sent())).collect();
    let is_lacking = |entry: &Entry| {
        let own = Fullness::of(&entry.trace);
        known.get(&entry.id).is_none_or(|theirs| *theirs < if is_verbatim { own } else { own.masked() })
    };
    whole.entries.retain(is_lacking);
    let lacking = cleaner.mask(whole);
    let Transcript {
        session,
        meta: Meta { title, workspace, git_branch, origin, rewinds, left_out, .. },
        report,
        ..
    } = &*lacking;
    let parcel = Parcel {
        session: session.clone(),
        title: title.clone(),
        workspace: workspace.clone(),
        git_branch: git_branch.clone(),
        origin: origin.clone(),
        rewinds: Packed::from_rewinds(rewinds),
        left_out: left_out.iter().copied().collect(),
        order,
        losses: report.losses().collect(),
        has_export: !lacking.entries.is_empty(),
        files: files.iter().map(|(name, _)| name.clone()).collect(),
    };
    link.send(&parcel)?;
    if parcel.has_export {
        link.send_bytes(Content::new(|out| interchange::format::write(lacking, out)))?;
    }
    files.into_iter().try_for_each(|(_, content)| link.send_bytes(content))
}

/// The conversation's current session in `agent`, if it has records of the agent's own and none is torn.
fn native_session(
    segue: &Segue,
    named: &Session,
    agent: AgentId,
    terms: Terms,
) -> Option<(Session, Transcript)> {
    // A scope or a budget asks for less than the records hold.
    if terms.new || terms.copy.scope.or(terms.copy.budget).is_some() {
        return None;
    }
    let copies = segue.copies(&named.glance().ok()?).into_iter();
    let mut current = copies.filter(|copy| copy.session.installation.id() == agent && !copy.is_superseded);
    let session = current.next()?.session;
    let stored =
        session.read_stored().ok().filter(|stored| stored.entries.iter().any(|entry| !entry.trace.copied))?;
    // The receiver takes only files that it recognises, and a torn first line prevents that.
    (stored.report.count(Loss::DamagedRecord) == 0).then_some((session, stored))
}
