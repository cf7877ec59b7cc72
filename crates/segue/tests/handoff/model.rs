//! A person with many windows, two machines and a bad disk, checked against a plain list of the turns that they typed.
//!
//! The law: each turn that nobody rewound reaches the session that opens, once and in order, or the report names it.

use std::collections::{HashMap, HashSet};
use std::fs;

use camino::Utf8PathBuf;
use proptest::prelude::*;
use segue::core::read::{At, History};
use segue::core::{Entry, Loss, Meta, Part, Reply};
use segue::{CopyOptions, HandOff, Installation, Options, Session};
use testkit::FakeSystem;
use testkit::generate::check;

use crate::native::{retype_turn, touch, type_turn};
use crate::world::World;

/// The agents whose own records `native` can write. In the others, a turn is added by `import_into`.
const NATIVE: [&str; 6] = ["claude", "codex", "gemini", "opencode", "pi", "mimocode"];
/// The agents whose sessions are one file of lines.
const LOGS: [&str; 4] = ["claude", "codex", "gemini", "pi"];

/// A choice among any number of things.
#[derive(Debug, Clone, Copy)]
struct Index(usize);

impl Index {
    fn index(self, count: usize) -> usize {
        self.0 % count
    }
}

/// What happens in one window.
#[derive(Debug, Clone, Copy)]
enum Move {
    Type,
    Touch,
    Rewind,
    Open {
        agent: Index,
        scope: Option<usize>,
    },
    TearLine(Index),
    BackUp,
    Restore,
    /// Makes the session unreadable for the next hand-off.
    Garble,
    Delete,
    ImportCutExport {
        agent: Index,
    },
    /// The agent forks the session by itself, and a turn is typed in the fork.
    OwnFork,
    /// The other machine pulls the conversation.
    Travel {
        agent: Index,
    },
    /// The project goes to another folder.
    Relocate,
    Prune,
    Repair,
}

struct Machine {
    world: World,
    /// Where the project is now.
    folder: Utf8PathBuf,
}

struct Person {
    machines: [Machine; 2],
    windows: Vec<Session>,
    /// In the order typed.
    typed: Vec<String>,
    /// Each rewound turn, with the window that has the evidence, unless that has been harmed since.
    rewound: HashMap<String, Option<usize>>,
    torn_lines: usize,
    backups: HashMap<usize, Vec<u8>>,
    garbled: HashMap<usize, Vec<u8>>,
}

#[test]
fn no_turn_is_lost_repeated_or_revived() {
    let index = || (0..60usize).prop_map(Index);
    let moves = prop_oneof![
        8 => Just(Move::Type),
        1 => Just(Move::Touch),
        3 => Just(Move::Rewind),
        10 => (index(), prop::option::weighted(0.15, 1..3usize)).prop_map(|(agent, scope)| Move::Open { agent, scope }),
        2 => index().prop_map(Move::TearLine),
        2 => Just(Move::BackUp),
        2 => Just(Move::Restore),
        1 => Just(Move::Garble),
        1 => Just(Move::Delete),
        1 => index().prop_map(|agent| Move::ImportCutExport { agent }),
        1 => Just(Move::OwnFork),
        4 => index().prop_map(|agent| Move::Travel { agent }),
        1 => Just(Move::Relocate),
        2 => Just(Move::Prune),
        1 => Just(Move::Repair),
    ];
    let cases = std::env::var("PROPTEST_CASES").map_or(96, |cases| cases.parse().unwrap());
    check(cases, prop::collection::vec((index(), moves), 1..32), play);
}

#[test]
fn a_turn_that_the_other_machine_has_erased_does_not_come_back() {
    let [claude, opencode] = [0, 12].map(|agent| Move::Travel { agent: Index(agent) });
    let moves = [(0, Move::Type), (0, opencode), (1, Move::Rewind), (1, claude)];
    play(moves.map(|(window, step)| (Index(window), step)).into());
}

#[test]
fn a_turn_keeps_its_place_in_an_agent_that_stores_no_times() {
    let [claude, cursor] = [0, 34].map(|agent| Move::Travel { agent: Index(agent) });
    let open = Move::Open { agent: Index(4), scope: None };
    let moves = [(0, claude), (1, Move::Type), (1, cursor), (0, Move::Type), (0, open)];
    play(moves.map(|(window, step)| (Index(window), step)).into());
}

#[test]
fn a_session_with_a_torn_first_line_still_travels() {
    let (pi, first) = (Index(18), Index(0));
    let open = Move::Open { agent: pi, scope: None };
    let moves = [(0, open), (1, Move::TearLine(first)), (1, Move::Type), (0, Move::Travel { agent: pi })];
    play(moves.map(|(window, step)| (Index(window), step)).into());
}

#[expect(clippy::print_stdout, reason = "the test harness shows the moves only if the test fails")]
fn play(moves: Vec<(Index, Move)>) {
    let clock = FakeSystem::default();
    let worlds = [clock.clone(), clock].map(World::with_system);
    let windows = vec![worlds[0].start()];
    let machines = worlds.map(|world| Machine { folder: world.scratch.env.cwd().into(), world });
    let (rewound, backups, garbled) = Default::default();
    let mut person =
        Person { machines, windows, typed: vec!["t0".into()], rewound, torn_lines: 0, backups, garbled };
    for (number, (window, step)) in moves.into_iter().enumerate() {
        let window = window.index(person.windows.len());
        println!("t{}: {step:?} in {window}, {}", number + 1, person.windows[window].reference());
        person.act(window, step, format!("t{}", number + 1));
    }
}

impl Person {
    fn act(&mut self, window: usize, step: Move, text: String) {
        let session = self.windows[window].clone();
        let Ok(stored) = session.read_stored() else { return };
        let (agent, path) = (session.installation.id(), &session.locator.path);
        let here = self.machine_of(&session);
        let is_log = LOGS.contains(&agent.as_str());
        let is_sound = stored.report.count(Loss::DamagedRecord) == 0;
        let takes_turns = stored.meta.cursor.is_some() && (is_sound || agent.as_str() != "codex");
        match step {
            Move::Rewind
                if takes_turns
                    && is_sound
                    && NATIVE.contains(&agent.as_str())
                    && stored.prompts().count() > 1 =>
            {
                retype_turn(&session, &text);
                self.rewound.insert(stored.prompts().next_back().unwrap().text().into(), Some(window));
                self.typed.push(text);
            }
            Move::Type | Move::Rewind if takes_turns => self.type_in(&session, text),
            Move::Touch if takes_turns && agent.as_str() == "claude" => {
                touch(&session, &["<command-name>/model</command-name>"])
            }
            Move::Open { agent, scope } => {
                let options = self.options(here, scope);
                self.hand_off(here, scope, |world| {
                    world.segue.resume(&session, Some(writable(world, agent)), &options)
                });
            }
            Move::ImportCutExport { agent } => {
                let (mut export, options) =
                    (self.machines[here].world.segue.read(&session).unwrap(), self.options(here, None));
                let last_turn = export.turns().last().unwrap().start;
                export.meta.left_out.extend(export.entries.drain(last_turn.max(1)..).map(|entry| entry.id));
                if is_sound {
                    self.hand_off(here, None, |world| {
                        world.segue.import(export.into(), writable(world, agent), &options)
                    });
                }
            }
            Move::TearLine(line) if is_log => {
                let mut lines: Vec<_> = fs::read_to_string(path).unwrap().lines().map(String::from).collect();
                let line = line.index(lines.len());
                lines[line].truncate(30);
                self.torn_lines += 1;
                fs::write(path, lines.join("\n") + "\n").unwrap();
                self.harm(window);
            }
            Move::BackUp if is_log => drop(self.backups.insert(window, fs::read(path).unwrap())),
            Move::Restore if self.backups.contains_key(&window) => {
                fs::write(path, &self.backups[&window]).unwrap();
                self.harm(window);
            }
            Move::Garble if is_log && agent.as_str() != "gemini" => {
                self.garbled.insert(window, fs::read(path).unwrap());
                fs::write(path, "{\"torn").unwrap();
                self.harm(window);
            }
            Move::Delete if is_log => {
                fs::remove_file(path).unwrap();
                self.harm(window);
            }
            Move::OwnFork if takes_turns && agent.as_str() == "claude" => {
                let lines = fs::read_to_string(path).unwrap();
                let records = lines.split_inclusive('\n').filter(|line| !line.contains("segue-origin"));
                fs::write(path.with_file_name(format!("fork-{text}.jsonl")), records.collect::<String>())
                    .unwrap();
                retype_or_type(
                    &self.machines[here].world.segue.select(&format!("fork-{text}")).unwrap(),
                    "typed in a fork",
                );
            }
            Move::Repair => {
                let options = self.options(here, None);
                self.hand_off(here, None, |world| world.segue.repair(&session, &options));
            }
            Move::Travel { agent } => {
                self.ungarble();
                let (held, there) = (self.held(&[0, 1]), &self.machines[1 - here].world);
                let host = hosts::Host::new(&there.segue, "box".parse().unwrap())
                    .answered_by(&self.machines[here].world.segue);
                let options = self.options(1 - here, None);
                // A torn first line shortens the id of a session of Gemini CLI, so it is looked up anew.
                let all = session.installation.find(segue::core::agent::IdQuery::All).unwrap();
                let listed = all.iter().find(|each| is_log && each.locator.path == *path).unwrap_or(&session);
                let pulled =
                    host.pull(&listed.reference().to_string(), Some(writable(there, agent)), &options);
                self.judge(pulled.unwrap().done, &[0, 1], &held, None);
            }
            Move::Relocate => self.move_folder(here, &text),
            Move::Prune => self.prune(here, &session),
            _ => {}
        }
    }

    fn move_folder(&mut self, here: usize, name: &str) {
        self.ungarble();
        let (held, Machine { world, folder }) = (self.held(&[here]), &mut self.machines[here]);
        let old = std::mem::replace(folder, world.scratch.env.home().join(name));
        fs::create_dir(&folder).unwrap();
        let moved = match world.segue.move_sessions(&old, folder, false) {
            Err(segue::Error::NothingToMove { .. }) => return,
            moved => moved.unwrap(),
        };
        for done in moved.written.into_iter().filter(|done| done.row.root().id.as_str() == "original") {
            self.judge(done, &[here], &held, None);
        }
    }

    fn prune(&mut self, here: usize, named: &Session) {
        self.ungarble();
        let (held, segue) = (self.held(&[here]), self.machines[here].world.segue.clone());
        let spare = segue.spare_copies();
        spare.iter().for_each(|copy| segue.delete(&copy.session).unwrap());
        assert_eq!(self.held(&[here]), held, "pruning took the last of something");
        if named.read_stored().is_ok() {
            let done = segue.resume(named, None, &self.options(here, None)).unwrap();
            self.judge(done, &[here], &held, None);
        }
        // Their evidence of rewinds is now in sessions that later moves may harm.
        for window in 0..self.windows.len() {
            if spare.iter().any(|copy| copy.row.session == self.windows[window].reference()) {
                self.harm(window);
            }
        }
    }

    fn machine_of(&self, session: &Session) -> usize {
        usize::from(session.installation.env.home() == self.machines[1].world.scratch.env.home())
    }

    /// All that was said in the sessions on `machines`.
    fn held(&self, machines: &[usize]) -> HashSet<String> {
        let there = self.windows.iter().filter(|session| machines.contains(&self.machine_of(session)));
        there
            .filter_map(|session| session.read_stored().ok())
            .flat_map(|stored| said(&stored.entries))
            .collect()
    }

    /// Makes the garbled sessions readable again, and gives them.
    fn ungarble(&mut self) -> Vec<Session> {
        let mend = |(window, bytes): (usize, Vec<u8>)| {
            fs::write(&self.windows[window].locator.path, bytes).unwrap();
            self.windows[window].clone()
        };
        self.garbled.drain().map(mend).collect()
    }

    fn type_in(&mut self, session: &Session, text: String) {
        if NATIVE.contains(&session.installation.id().as_str()) {
            type_turn(session, &text);
        } else {
            let (mut history, now) =
                (History::new(session.reference()), Some(session.installation.env.now()));
            history.prompt(At::key(&text).with(now, 0, None), vec![Part::text(&text)]);
            history
                .reply(At::key(format!("re {text}")).with(now, 0, None), Reply::saying(format!("re {text}")));
            let turn = history.finish(Meta::default(), "".as_ref()).unwrap();
            self.machines[self.machine_of(session)]
                .world
                .segue
                .import_into(turn.into(), session, &Options::default())
                .unwrap();
        }
        self.typed.push(text);
    }

    fn options(&self, machine: usize, scope: Option<usize>) -> Options {
        let cwd = Some(self.machines[machine].folder.clone());
        Options::default().with_copy(CopyOptions::default().with_scope(scope)).with_cwd(cwd)
    }

    /// The evidence of a rewind in this window may be gone, and the turn may then come back.
    fn harm(&mut self, window: usize) {
        for witness in self.rewound.values_mut().filter(|witness| **witness == Some(window)) {
            *witness = None;
        }
    }

    fn hand_off(
        &mut self,
        here: usize,
        scope: Option<usize>,
        run: impl FnOnce(&World) -> segue::Result<HandOff>,
    ) {
        let held = self.held(&[here]);
        let done = run(&self.machines[here].world).unwrap();
        for session in self.ungarble().iter().filter(|session| self.machine_of(session) == here) {
            assert!(done.report.examples(Loss::SessionUnreadable).contains(&session.reference().to_string()));
        }
        self.judge(done, &[here], &held, scope);
    }

    /// Checks the law for a hand-off that could draw on `machines`, which `held` these texts.
    fn judge(&mut self, done: HandOff, machines: &[usize], held: &HashSet<String>, scope: Option<usize>) {
        let stored = done.session.read_stored().unwrap();
        if done.action != segue::Action::Reused {
            assert_eq!(testkit::profile::faults(&stored.entries), [""; 0]);
        }
        let got = said(stored.model_view());
        let in_order: Vec<_> = self.typed.iter().filter(|turn| got.contains(turn)).collect();
        let prompts: Vec<_> = got.iter().filter(|text| !text.starts_with("re ")).collect();
        assert_eq!(prompts, in_order, "a turn is repeated, out of order or from elsewhere");
        // The rest of a torn reply is known by its place, which a second torn line can hide.
        let is_repeated = got.iter().collect::<HashSet<_>>().len() < got.len();
        assert!(!is_repeated || self.torn_lines > 1, "a reply is repeated: {got:?}");
        let witness = |turn: &String| Some(self.machine_of(&self.windows[(*self.rewound.get(turn)?)?]));
        let revived = |turn: &&String| witness(turn).is_some_and(|machine| machines.contains(&machine));
        assert_eq!(got.iter().find(revived), None, "a rewound turn is back");

        let due: Vec<_> = self
            .typed
            .iter()
            .filter(|turn| held.contains(*turn) && !self.rewound.contains_key(*turn))
            .collect();
        let lost: Vec<_> = due.iter().filter(|turn| !got.contains(turn)).collect();
        if scope.is_none() {
            assert!(lost.is_empty(), "{lost:?} lost from {got:?}");
            let replies = due.iter().map(|turn| format!("re {turn}")).filter(|reply| held.contains(reply));
            assert_eq!(
                replies.into_iter().find(|reply| !got.contains(reply)),
                None,
                "a reply is lost from {got:?}"
            );
        }
        assert!(done.report.count(Loss::TurnOutOfScope) >= lost.len());

        if self.windows.iter().all(|window| window.reference() != done.row.session) {
            self.windows.push(done.session);
        }
    }
}

fn retype_or_type(session: &Session, text: &str) {
    let stored = session.read_stored().unwrap();
    if stored.prompts().count() > 1 { retype_turn(session, text) } else { type_turn(session, text) }
}

/// Any agent that can be written to, and most often one of the five main ones.
fn writable(world: &World, choice: Index) -> &Installation {
    let all = world.segue.installations().iter().filter(|each| each.agent.writer.is_some());
    let weight = |each: &Installation| if NATIVE[..5].contains(&each.id().as_str()) { 4 } else { 1 };
    let weighted: Vec<_> = all.flat_map(|each| vec![each; weight(each)]).collect();
    weighted[choice.index(weighted.len())]
}

/// The prompts and replies.
fn said(entries: &[Entry]) -> Vec<String> {
    let said = entries.iter().filter(|entry| !entry.is_aside() && entry.note_kind().is_none());
    said.map(|entry| entry.text().into()).collect()
}
