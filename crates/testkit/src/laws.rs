//! What holds of every adapter that writes. Each adapter's tests call [`check_all`].

use session_core::agent::{Agent, Batch, Fork, IdQuery, Locator};
use session_core::marks::{CopyOptions, Origin, Receipt, Tag, VERSION};
use session_core::secrets::{Cleaner, Masked};
use session_core::steps::{Handover, Target};
use session_core::tools::Lowering;
use session_core::write::{Plan, Step, WriteLock};
use session_core::{Body, Call, Cursor, Entry, EntryId, Input, Reply, SessionId, SessionRef, Transcript};

use crate::generate::{self, check};
use crate::{Scratch, model_view, profile};

const CASES: u32 = 48;
const TITLE: &str = "Café cart ☕";

/// Checks every law. `scratch` makes a home in which the agent can be written to.
pub fn check_all(agent: &Agent, scratch: impl Fn() -> Scratch) {
    check(CASES, generate::transcript(), |source| {
        what_is_written_reads_back(&Lab::new(agent, scratch()), source)
    });
    any_number_can_be_written(&Lab::new(agent, scratch()));
    if agent.editor.is_some() {
        let two = (generate::transcript(), generate::transcript());
        check(CASES / 2, two, |(first, more)| {
            appends_and_forks_keep_every_entry(&Lab::new(agent, scratch()), first, more)
        });
    }
}

fn what_is_written_reads_back(lab: &Lab<'_>, mut source: Transcript) {
    let session = lab.write(&mut source.entries);
    assert_eq!(profile::faults(&source.entries), [""; 0]);
    let copy = lab.assert_holds(&session, &source.entries);
    assert_eq!(copy.meta.workspace.as_deref(), Some(lab.scratch.env.cwd()));
    assert_eq!(copy.meta.origin.as_ref(), Some(&lab.origin));
    assert!(source.entries.iter().all(|entry| copy.received.contains(&entry.id)), "the receipt is lost");

    let row = lab.agent.store.peek(&lab.scratch.env, &session).unwrap();
    assert_eq!((row.root(), row.workspace.as_deref()), (&lab.origin.root, Some(lab.scratch.env.cwd())));
    assert_eq!((row.title.as_str(), copy.title().as_str()), (TITLE, TITLE));
    let first = source.prompts().next().unwrap().text();
    assert_eq!(generate::codewords(&row.first_message), generate::codewords(&first));
}

/// JSON has numbers that no float can hold.
fn any_number_can_be_written(lab: &Lab<'_>) {
    let call = Call::opaque("c", "count", Input::parse(r#"{"to":1e999}"#));
    let reply = Body::Reply(Reply { calls: vec![call], ..Reply::default() });
    let (author, id) = (lab.origin.root.agent, lab.new_id());
    let mut entries = masked(vec![Entry::new(EntryId::new(author, b"1"), author, reply)]);
    lab.prepare(&id, None, &mut entries);
    let mut written = Vec::new();
    for step in lab.encode(&id, None, &entries, &mut None).steps {
        match step {
            Step::Create { content, .. } | Step::Import { document: content, .. } => {
                content.write_to(&mut written).unwrap()
            }
            Step::Transact(_) => return,
            _ => {}
        }
    }
    assert!(String::from_utf8(written).unwrap().contains("1e999"));
}

fn appends_and_forks_keep_every_entry(lab: &Lab<'_>, mut first: Transcript, more: Transcript) {
    let (env, editor) = (&lab.scratch.env, lab.agent.editor.unwrap());
    let session = lab.write(&mut first.entries);
    let mut copy = lab.assert_holds(&session, &first.entries);
    let mut more = more.entries;
    more.retain(|entry| entry.is_sent() && entry.note_kind().is_none());
    more.iter_mut().for_each(|entry| entry.id = entry.id.derive(1));
    if let (Some(cursor), false) = (&copy.meta.cursor, more.is_empty()) {
        let mut added = masked(more.clone());
        lab.commit(lab.append(&session, cursor, &copy.entries, &mut added, &mut None));
        first.entries.extend(added.into_inner());
        assert_eq!(profile::faults(&first.entries), [""; 0]);
        copy = lab.assert_holds(&session, &first.entries);
    }

    // A fork before the last prompt, with other entries in its place.
    let cut = copy
        .entries
        .iter()
        .rposition(|entry| entry.is_prompt() && entry.is_sent())
        .unwrap_or(copy.entries.len());
    let id = lab.new_id();
    lab.title.set("Fork");
    let fork = Fork {
        source: &session,
        transcript: &copy,
        before: copy.entries.get(cut),
        id: &id,
        title: "Fork",
        origin: &lab.origin,
    };
    let Some((plan, cursor)) = editor.fork(env, fork).unwrap() else { return };
    let (forked, mut receipt) = (plan.session.clone(), None);
    more.iter_mut().for_each(|entry| entry.id = entry.id.derive(2));
    let mut more = masked(more);
    lab.commit(plan.followed_by(lab.append(&forked, &cursor, &copy.entries[..cut], &mut more, &mut receipt)));
    let fork = lab.assert_holds(&forked, &[&copy.entries[..cut], &more].concat());
    assert_eq!(fork.title(), "Fork");
    lab.assert_holds(&session, &first.entries);
}

fn masked(entries: Vec<Entry>) -> Masked<Vec<Entry>> {
    Cleaner::default().mask_entries(entries)
}

struct Lab<'a> {
    agent: &'a Agent,
    scratch: Scratch,
    origin: Origin,
    title: std::cell::Cell<&'static str>,
}

impl<'a> Lab<'a> {
    fn new(agent: &'a Agent, scratch: Scratch) -> Self {
        let root: SessionRef = "invented:1".parse().unwrap();
        let (created, options) = (scratch.env.now(), CopyOptions::default());
        Self {
            agent,
            origin: Origin {
                v: VERSION,
                from: root.clone(),
                root,
                created,
                generation: 1,
                options,
                restricted_by: Vec::new(),
            },
            scratch,
            title: TITLE.into(),
        }
    }

    fn new_id(&self) -> SessionId {
        self.agent.writer.unwrap().new_id(&self.scratch.env, Some(&Tag::of(&self.origin.root)))
    }

    fn prepare(&self, id: &SessionId, held: Option<&[Entry]>, entries: &mut Masked<Vec<Entry>>) {
        let (env, agent) = (&self.scratch.env, self.agent.id);
        let target = Target {
            lowering: Lowering { target: agent, tools: self.agent.tools(env), workspace: env.cwd() },
            profile: self.agent.writer.unwrap().profile(env, env.cwd()),
            options: CopyOptions::default(),
        };
        let (copy, seed) = (&SessionRef { agent, id: id.clone() }, env.system().random() as u64);
        let handover =
            Handover { source: "Invented", copy, workspace: env.cwd(), moved_from: None, masked: true, seed };
        match held {
            Some(held) => target.prepare_more(held, entries, &handover),
            None => target.prepare(entries, &handover),
        };
    }

    fn encode<'b>(
        &'b self,
        id: &'b SessionId,
        after: Option<(&'b Locator, &'b Cursor)>,
        entries: &'b Masked<Vec<Entry>>,
        receipt: &'b mut Option<Receipt>,
    ) -> Plan<'b> {
        let env = &self.scratch.env;
        let batch = Batch {
            id,
            after,
            workspace: env.cwd(),
            title: self.title.get(),
            git_branch: Some("main"),
            origin: &self.origin,
            receipt: receipt.insert(entries.iter().map(|entry| entry.id).collect()),
            notice: "Continued here.",
            entries,
            now: env.now(),
        };
        self.agent.writer.unwrap().encode(env, batch).unwrap()
    }

    fn write(&self, entries: &mut Vec<Entry>) -> Locator {
        let id = self.new_id();
        let mut prepared = masked(std::mem::take(entries));
        self.prepare(&id, None, &mut prepared);
        let session = self.commit(self.encode(&id, None, &prepared, &mut None));
        *entries = prepared.into_inner();
        session
    }

    fn append<'b>(
        &'b self,
        session: &'b Locator,
        cursor: &'b Cursor,
        held: &[Entry],
        more: &'b mut Masked<Vec<Entry>>,
        receipt: &'b mut Option<Receipt>,
    ) -> Plan<'b> {
        self.prepare(&session.id, Some(held), more);
        self.encode(&session.id, Some((session, cursor)), more, receipt)
    }

    fn commit(&self, plan: Plan<'_>) -> Locator {
        let id = plan.session.id.clone();
        WriteLock::acquire(&self.scratch.env).unwrap().commit(plan).unwrap();
        self.find(&id)
    }

    fn find(&self, id: &SessionId) -> Locator {
        let copies =
            self.agent.store.find(&self.scratch.env, IdQuery::Tagged(&Tag::of(&self.origin.root))).unwrap();
        copies.into_iter().find(|copy| copy.id == *id).expect("a copy is found by its tag")
    }

    fn assert_holds(&self, session: &Locator, entries: &[Entry]) -> Transcript {
        let read = self.agent.store.read(&self.scratch.env, &self.find(&session.id)).unwrap();
        assert_eq!(model_view(&read.entries), model_view(entries));
        let marks = |entries: &[Entry]| -> Vec<(EntryId, _, _, _, _)> {
            entries
                .iter()
                .map(|entry| {
                    (entry.id, entry.audience, entry.note_kind(), entry.trace.agent, entry.trace.size)
                })
                .collect()
        };
        assert_eq!(marks(&read.entries), marks(entries));
        let losses: Vec<_> = read.report.losses().filter(|(loss, _)| loss.affects_conversation()).collect();
        assert_eq!(losses, []);
        read
    }
}
