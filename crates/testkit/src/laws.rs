//! What holds of every adapter that writes. An adapter's tests call [`check_all`].

use std::cell::RefCell;
use std::collections::BTreeSet;

use session_core::agent::{Agent, Fork, IdQuery, IdSeed, Locator, Profile};
use session_core::kit::{Cursor, Format, Plan, Step, Tag};
use session_core::secrets::Cleaner;
use session_core::write::WriteLock;
use session_core::{Body, Call, Effect, Entry, Input, Outgoing, Recipient, Reply, SessionId, Transcript};

use crate::generate::{self, check};
use crate::{Scratch, model_view, profile};

const CASES: u32 = 48;
const TITLE: &str = "Café cart ☕";

/// A law that some formats cannot keep. No adapter is excused from the others.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Law {
    /// A session that the agent's [`Format`] writes in memory reads back, with no store.
    InMemory,
    /// Entries that are added to a session read back after those that it had.
    Append,
    /// A fork has the entries before the cut and those added to it, and leaves its source as it was.
    Fork,
    /// A call that failed reads back as failed, and no other does.
    FailureFlags,
    /// A command's exit code reads back, unless it is 0.
    ExitCodes,
    /// An edit's diff reads back.
    Diffs,
}

/// Checks every law on random conversations, the same ones at every run.
///
/// `scratch` makes a home in which the agent can be written to. `excused` names each law that the format cannot
/// keep, with the reason, which is printed.
///
/// # Panics
/// If a law that is not excused fails or cannot be run, or if one that is excused holds after all.
pub fn check_all(agent: &Agent, scratch: impl Fn() -> Scratch, excused: &[(Law, &str)]) {
    let verdicts = Verdicts { excused, ran: RefCell::default(), broken: RefCell::default() };
    let lab = || Lab { agent, scratch: scratch(), verdicts: &verdicts };
    check(CASES, generate::transcript(), |source| what_is_stored_reads_back(&lab(), source));
    if let Some(format) = agent.format {
        let lab = lab();
        check(CASES, generate::transcript(), |source| what_is_encoded_decodes(&lab, format, source));
    }
    check(1, generate::transcript(), |source| any_number_can_be_written(&lab(), source));
    let two = (generate::transcript(), generate::transcript());
    check(CASES / 2, two, |(first, more)| appends_and_forks_keep_every_entry(&lab(), first, more));
    verdicts.conclude(agent);
}

struct Verdicts<'a> {
    excused: &'a [(Law, &'a str)],
    ran: RefCell<BTreeSet<Law>>,
    broken: RefCell<BTreeSet<Law>>,
}

impl Verdicts<'_> {
    fn excuse(&self, law: Law) -> Option<&str> {
        self.excused.iter().find(|(each, _)| *each == law).map(|(_, why)| *why)
    }

    fn note_ran(&self, law: Law) {
        self.ran.borrow_mut().insert(law);
    }

    fn compare<T: PartialEq + std::fmt::Debug>(&self, law: Law, read: T, written: T, call: &Call) {
        self.note_ran(law);
        if read != written {
            assert!(self.excuse(law).is_some(), "{law:?}: wrote {written:?} and read {read:?}, for {call:?}");
            self.broken.borrow_mut().insert(law);
        }
    }

    #[allow(clippy::print_stderr, reason = "a test says what it did not check")]
    fn conclude(&self, agent: &Agent) {
        for law in [Law::InMemory, Law::Append, Law::Fork, Law::FailureFlags, Law::ExitCodes, Law::Diffs] {
            let holds = self.ran.borrow().contains(&law) && !self.broken.borrow().contains(&law);
            match self.excuse(law) {
                None => {
                    assert!(holds, "{law:?} could not be run for {}; excuse it, with the reason", agent.name)
                }
                Some(_) if holds => panic!("{law:?} holds for {}; do not excuse it", agent.name),
                Some(why) => eprintln!("{} is excused from the law {law:?}: {why}", agent.name),
            }
        }
    }
}

fn what_is_stored_reads_back(lab: &Lab<'_>, source: Transcript) {
    let first_prompt = source.prompts().next().unwrap().text().into_owned();
    let written = lab.prepare(source, lab.new_id(), None);
    let session = lab.commit(lab.plan(&written, None));
    assert_eq!(profile::faults(&written.entries), [""; 0]);
    let copy = lab.assert_holds(&session, &written.entries);
    assert_eq!(copy.meta.workspace.as_deref(), Some(lab.scratch.env.cwd()));
    assert_eq!(copy.meta.origin.as_ref(), Some(&written.origin));
    let mut conversation = written.entries.iter().filter(|entry| !entry.is_aside());
    assert!(conversation.all(|entry| copy.received.contains(&entry.id)), "the receipt is lost");

    let row = lab.agent.store.peek(&lab.scratch.env, &session).unwrap();
    assert_eq!((row.root(), row.workspace.as_deref()), (&written.origin.root, Some(lab.scratch.env.cwd())));
    assert_eq!((row.title.as_str(), copy.title().as_str()), (TITLE, TITLE));
    assert_eq!(generate::codewords(&row.first_message), generate::codewords(&first_prompt));
}

/// Some formats keep segue's marks in a second file, so only what the model gets is compared.
fn what_is_encoded_decodes(lab: &Lab<'_>, format: &Format, source: Transcript) {
    let Some(encoder) = format.encoder else { return };
    let (env, profile) = (&lab.scratch.env, (encoder.profile)());
    let abilities =
        |it: Profile| (it.trims_above, it.takes_pdf, it.shows_reasoning, it.images, it.reserved_ids);
    assert_eq!(abilities(profile), abilities(lab.agent.writer.unwrap().profile(env, env.cwd())));

    let id = (encoder.new_id)(IdSeed::new(env, None));
    let recipient = Recipient { tools: lab.agent.tools, profile, ..lab.recipient(id.clone(), None) };
    let (written, mut bytes) = (prepare(source, recipient), Vec::new());
    (encoder.write)(written.batch(None), &mut bytes).unwrap();
    let read = Format::read_any([format], bytes.as_slice(), "-".as_ref()).unwrap();
    assert_eq!((&read.session.id, read.title().as_str()), (&id, TITLE));
    assert_eq!(model_view(&read.entries), model_view(&written.entries));
    assert_eq!(read.report.summary(), None);
    lab.verdicts.note_ran(Law::InMemory);
}

/// JSON has numbers that no float can hold.
fn any_number_can_be_written(lab: &Lab<'_>, mut source: Transcript) {
    let call = Call::opaque("c", "count", Input::parse(r#"{"to":1e999}"#));
    source.entries.truncate(1);
    source.entries[0].body = Body::Reply(Reply { calls: vec![call], ..Reply::default() });
    source.entries[0].reveal();
    let outgoing = lab.prepare(source, lab.new_id(), None);
    let (plan, mut written) = (lab.plan(&outgoing, None), Vec::new());
    // A stand-in for an agent's import could not parse the number, so files are looked at before they are stored.
    if plan.steps.iter().any(|step| matches!(step, Step::Transact(_))) {
        let stored = lab.agent.store.read(&lab.scratch.env, &lab.commit(plan)).unwrap();
        written.extend(
            stored.entries.iter().flat_map(Entry::calls).flat_map(|call| call.input.as_str().bytes()),
        );
    } else {
        for step in plan.steps {
            if let Step::Create { content, .. } | Step::Import { document: content, .. } = step {
                content.write_to(&mut written).unwrap();
            }
        }
    }
    // Compressed records can only be checked by reading them back.
    let written = String::from_utf8(written).unwrap_or_else(|_| {
        let session = lab.commit(lab.plan(&outgoing, None));
        format!("{:?}", lab.agent.store.read(&lab.scratch.env, &session).unwrap().entries)
    });
    assert!(written.contains("1e999"));
}

fn appends_and_forks_keep_every_entry(lab: &Lab<'_>, first: Transcript, mut more: Transcript) {
    let first = lab.prepare(first, lab.new_id(), None);
    let (session, mut entries) = (lab.commit(lab.plan(&first, None)), first.entries.to_vec());
    let mut copy = lab.assert_holds(&session, &entries);
    more.entries.retain(|entry| entry.is_sent() && entry.note_kind().is_none());
    more.entries.iter_mut().for_each(|entry| entry.id = entry.id.derive(1));
    if let (Some(cursor), false) = (&copy.meta.cursor, more.entries.is_empty()) {
        let added = lab.prepare(more.clone(), session.id.clone(), Some(&copy.entries));
        lab.commit(lab.plan(&added, Some((&session, cursor))));
        entries.extend(added.entries.into_inner());
        assert_eq!(profile::faults(&entries), [""; 0]);
        copy = lab.assert_holds(&session, &entries);
        lab.verdicts.note_ran(Law::Append);
    }

    // A fork before the last prompt, with other entries in its place.
    let last_prompt = copy.entries.iter().rposition(|entry| entry.is_prompt() && entry.is_sent());
    let (kept, id) = (&copy.entries[..last_prompt.unwrap_or(copy.entries.len())], lab.new_id());
    let before = copy.entries.get(kept.len());
    let fork =
        Fork { source: &session, transcript: &copy, before, id: &id, title: "Fork", origin: &first.origin };
    let forked = lab.agent.editor.and_then(|editor| editor.fork(&lab.scratch.env, fork).unwrap());
    let Some((plan, cursor)) = forked else { return };
    more.entries.iter_mut().for_each(|entry| entry.id = entry.id.derive(2));
    more.meta.title = Some("Fork".into());
    let (forked, added) = (plan.session.clone(), lab.prepare(more, id.clone(), Some(kept)));
    lab.commit(plan.followed_by(lab.plan(&added, Some((&forked, &cursor)))));
    assert_eq!(lab.assert_holds(&forked, &[kept, &added.entries].concat()).title(), "Fork");
    lab.assert_holds(&session, &entries);
    lab.verdicts.note_ran(Law::Fork);
}

/// Prepares a conversation with the steps that `segue::transcode` uses.
fn prepare(mut source: Transcript, recipient: Recipient<'_>) -> Outgoing {
    source.meta.title.get_or_insert_with(|| TITLE.into());
    source.meta.git_branch = Some("main".into());
    Outgoing::prepare(source, "Invented", recipient, Default::default(), Cleaner::default())
}

/// One agent in one scratch home.
struct Lab<'a> {
    agent: &'a Agent,
    scratch: Scratch,
    verdicts: &'a Verdicts<'a>,
}

impl Lab<'_> {
    fn tag() -> Tag {
        Tag::of(&generate::SOURCE.parse().unwrap())
    }

    fn new_id(&self) -> SessionId {
        self.agent.writer.unwrap().new_id(&self.scratch.env, Some(&Self::tag()))
    }

    fn recipient<'b>(&'b self, id: SessionId, existing: Option<&'b [Entry]>) -> Recipient<'b> {
        let (agent, env) = (self.agent, &self.scratch.env);
        let profile = agent.writer.unwrap().profile(env, env.cwd());
        Recipient {
            agent,
            tools: agent.tools(env),
            profile,
            id,
            workspace: env.cwd().into(),
            now: env.now(),
            existing,
        }
    }

    fn prepare(&self, source: Transcript, id: SessionId, existing: Option<&[Entry]>) -> Outgoing {
        prepare(source, self.recipient(id, existing))
    }

    fn plan<'b>(&self, outgoing: &'b Outgoing, after: Option<(&'b Locator, &'b Cursor)>) -> Plan<'b> {
        self.agent.writer.unwrap().encode(&self.scratch.env, outgoing.batch(after)).unwrap()
    }

    fn commit(&self, plan: Plan<'_>) -> Locator {
        let id = plan.session.id.clone();
        WriteLock::acquire(&self.scratch.env).unwrap().commit(plan).unwrap();
        self.find(&id)
    }

    fn find(&self, id: &SessionId) -> Locator {
        let copies = self.agent.store.find(&self.scratch.env, IdQuery::Tagged(&Self::tag())).unwrap();
        copies.into_iter().find(|copy| copy.id == *id).expect("a copy is found by its tag")
    }

    fn assert_holds(&self, session: &Locator, entries: &[Entry]) -> Transcript {
        let read = self.agent.store.read(&self.scratch.env, &self.find(&session.id)).unwrap();
        assert_eq!(model_view(&read.entries), model_view(entries));
        let marks = |entries: &[Entry]| -> Vec<_> {
            let mark = |it: &Entry| (it.id, it.audience, it.note_kind(), it.trace.agent, it.trace.size);
            entries.iter().map(mark).collect()
        };
        assert_eq!(marks(&read.entries), marks(entries));
        assert_eq!(read.report.summary(), None);
        for (read, written) in
            read.entries.iter().flat_map(Entry::calls).zip(entries.iter().flat_map(Entry::calls))
        {
            self.compare_outcomes(read, written);
        }
        read
    }

    /// Only a call to one of the agent's own tools has an exit code or a diff that its reader can know of.
    fn compare_outcomes(&self, read: &Call, written: &Call) {
        self.verdicts.compare(Law::FailureFlags, read.failed(), written.failed(), written);
        if !self.agent.tools(&self.scratch.env).knows(&written.name) {
            return;
        }
        if written.is_shell() {
            let code = |call: &Call| call.exit_code().filter(|code| *code != 0);
            self.verdicts.compare(Law::ExitCodes, code(read), code(written), written);
        }
        if let Some(diff) = diff_of(written) {
            self.verdicts.compare(Law::Diffs, diff_of(read), Some(diff), written);
        }
    }
}

fn diff_of(call: &Call) -> Option<&str> {
    match call.effects.as_slice() {
        [Effect::Edit { diff, .. }] => diff.as_deref(),
        _ => None,
    }
}
