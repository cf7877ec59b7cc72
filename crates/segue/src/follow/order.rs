//! Joining the sessions' entries into one line, each once, in the order in which they were typed.
//!
//! The unit of order is the *run*: a prompt with all that answers it, or what the person did between two turns.

use std::cmp::Reverse;

use foldhash::{HashMap, HashSet};
use session_core::{EntryId, Rewinds};

use super::outline::{Item, Kind, Outline, Pick};

/// Each pass settles at least one more hand-off between clocks that disagree. Only a forged file needs more.
const MOST_PASSES: usize = 256;
/// The time of a run that no session dates, such as a pasted chat's newest turn: after all others.
const UNDATED: i64 = i64::MAX / 2;

struct Run {
    versions: Vec<Version>,
    /// In microseconds.
    time: Option<i64>,
    /// Whether the session in which it was typed is among the outlines.
    has_home: bool,
    first_seen_in: usize,
}

#[derive(Clone, Copy)]
struct Version {
    pick: Pick,
    is_from_damaged: bool,
}

/// A run as one session has it.
struct Visit {
    run: usize,
    was_typed_here: bool,
}

#[derive(Default)]
struct Runs {
    runs: Vec<Run>,
    run_of: HashMap<EntryId, usize>,
}

/// Every entry but the rewound ones and the `summaries`, in its fullest version. Earlier outlines win ties.
pub(super) fn in_typed_order(
    outlines: &[Outline],
    rewinds: &Rewinds,
    summaries: &HashSet<EntryId>,
) -> Vec<Pick> {
    let ids: Vec<_> = outlines.iter().map(Outline::ids).collect();
    let mut sessions: Vec<_> = (0..outlines.len()).collect();
    // A torn prompt leaves its replies in the wrong turn, also in later copies. So sound, old sessions go first.
    let created = |outline: &Outline| outline.meta.origin.as_ref().map(|origin| origin.created);
    sessions.sort_by_key(|session| (outlines[*session].is_damaged(), created(&outlines[*session])));
    let mut runs = Runs::default();
    let visits: Vec<_> = (sessions.into_iter())
        .map(|session| {
            let items = outlines[session].items.iter().filter(|item| !summaries.contains(&item.id));
            let items: Vec<_> = items.copied().collect();
            (session, runs.add(session, &items, outlines[session].is_damaged(), &ids[session], rewinds))
        })
        .collect();

    let times = times(&runs.runs, &visits);
    let mut runs: Vec<_> = times.into_iter().zip(runs.runs).collect();
    runs.sort_by_key(|(time, _)| *time);
    let mut picks: Vec<_> =
        runs.into_iter().flat_map(|(_, run)| run.versions).map(|each| each.pick).collect();

    let mut previous_prompt = None;
    for pick in picks.iter_mut().filter(|pick| pick.item.is_prompt()) {
        let was_unseen =
            |prompt| !ids[pick.session].contains(&prompt) && !outlines[pick.session].is_damaged();
        let is_scoped = !outlines[pick.session].meta.left_out.is_empty();
        pick.is_interleaved =
            !pick.item.trace.copied && !is_scoped && previous_prompt.is_some_and(was_unseen);
        previous_prompt = Some(pick.item.id);
    }
    picks
}

impl Runs {
    fn add(
        &mut self,
        session: usize,
        items: &[Item],
        is_damaged: bool,
        has: &HashSet<EntryId>,
        rewinds: &Rewinds,
    ) -> Vec<Visit> {
        let (mut visits, mut is_rewound) = (Vec::new(), false);
        // The run of the previous item, and its place there.
        let mut at: Option<(usize, usize)> = None;
        for (item, starts_run) in items.iter().zip(run_starts(items)) {
            // What answers a rewound entry goes with it.
            is_rewound = rewinds.is_rewound(item.id) || is_rewound && !starts_run && !is_damaged;
            if is_rewound {
                continue;
            }
            let pick = Pick { item: Item { is_sent: true, ..*item }, session, is_interleaved: false };
            let version = Version { pick, is_from_damaged: is_damaged };
            let (run, place) = match (self.run_of.get(&item.id), at) {
                (Some(&run), _) => {
                    let hint = at.filter(|(previous, _)| *previous == run).map_or(0, |(_, place)| place);
                    (run, self.runs[run].improve(version, hint))
                }
                (None, Some((run, place))) if !starts_run => {
                    (run, self.runs[run].insert(version, place, has))
                }
                (None, _) => {
                    let run =
                        Run { versions: vec![version], time: None, has_home: false, first_seen_in: session };
                    self.runs.push(run);
                    (self.runs.len() - 1, 0)
                }
            };
            if self.runs[run].versions[place].pick.item.id == item.id {
                self.run_of.insert(item.id, run);
            }
            if place == 0 {
                self.runs[run].date(item);
                visits.push(Visit { run, was_typed_here: !item.trace.copied });
            }
            at = Some((run, place));
        }
        visits
    }
}

impl Run {
    /// A copy may have moved an entry's time, so that of the agent's own record counts.
    fn date(&mut self, first: &Item) {
        let time = first.time.map(|time| time.as_microsecond());
        self.time = if first.trace.copied { self.time.or(time) } else { time.or(self.time) };
        self.has_home |= !first.trace.copied;
    }

    /// Keeps the fuller of `version` and the one that is there, and gives its place. `hint` is at or before it.
    fn improve(&mut self, version: Version, hint: usize) -> usize {
        let is_it = |place: &usize| self.versions[*place].pick.item.id == version.pick.item.id;
        let place = (hint..self.versions.len()).chain(0..hint).find(is_it).unwrap_or(hint);
        if version.fullness() > self.versions[place].fullness() {
            self.versions[place] = version;
        }
        place
    }

    /// Adds `version` after the place `after`, and after older entries that its session lacks. Gives its place.
    fn insert(&mut self, version: Version, after: usize, has: &HashSet<EntryId>) -> usize {
        let (item, mut place) = (&version.pick.item, after + 1);
        while let Some(Version { pick: Pick { item: other, .. }, .. }) = self.versions.get(place) {
            if has.contains(&other.id) {
                break;
            }
            // A reply that has lost its first line has another id, and still ends as the whole one does.
            if version.is_from_damaged && matches!(item.kind, Kind::Reply { .. }) && item.kind == other.kind {
                return place;
            }
            if other.time > item.time {
                break;
            }
            place += 1;
        }
        self.versions.insert(place, version);
        place
    }
}

impl Version {
    fn fullness(&self) -> impl Ord {
        let trace = self.pick.item.trace;
        // A copy's mark gives the size that the entry had when it was written, whatever was torn since.
        let may_be_torn = self.is_from_damaged && trace.copied;
        (trace.size, !may_be_torn, !trace.shortened, !trace.masked, !trace.copied, Reverse(self.pick.session))
    }
}

/// For each item, whether a run starts with it.
fn run_starts(items: &[Item]) -> Vec<bool> {
    let (mut starts, mut reply_follows) = (vec![true; items.len()], false);
    for index in (1..items.len()).rev() {
        let (previous, item) = (&items[index - 1], &items[index]);
        starts[index] = match item.kind {
            Kind::Prompt => true,
            // Its prompt is torn.
            Kind::Reply { .. } => previous.ends_turn(),
            // An attachment has the time of its prompt.
            Kind::Note | Kind::Summary => {
                previous.ends_turn() || !reply_follows && item.time != previous.time
            }
        };
        reply_follows = !item.is_prompt() && (reply_follows || matches!(item.kind, Kind::Reply { .. }));
    }
    starts
}

/// Each run's time, moved past all that its session held when it was typed, as clocks can disagree.
fn times(runs: &[Run], visits: &[(usize, Vec<Visit>)]) -> Vec<i64> {
    let mut times: Vec<_> = runs.iter().map(|run| run.time.unwrap_or(UNDATED)).collect();
    for _ in 0..MOST_PASSES {
        let mut has_moved = false;
        for (session, visits) in visits {
            let mut earliest = i64::MIN;
            for &Visit { run, was_typed_here } in visits {
                let is_witness = was_typed_here || !runs[run].has_home && runs[run].first_seen_in == *session;
                if is_witness && times[run] < earliest {
                    (times[run], has_moved) = (earliest, true);
                }
                earliest = earliest.max(times[run] + 1);
            }
        }
        if !has_moved {
            break;
        }
    }
    times
}
