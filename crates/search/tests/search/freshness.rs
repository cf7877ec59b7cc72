//! The caches follow the stores.

use std::fs;
use std::ops::ControlFlow;

use search::{Catalog, Index, Progress, Query};
use segue::{Filter, Segue};

use crate::{Home, ids};

fn titles(catalog: &Catalog) -> Vec<String> {
    catalog.list(&Default::default()).sessions.into_iter().map(|each| each.row.title).collect()
}

#[test]
fn an_unchanged_session_is_not_read_again() {
    let home = Home::default();
    let path = home.chat("a").ask("first").path;
    assert_eq!(home.find("first"), ["a"]);
    let modified = path.metadata().unwrap().modified().unwrap();
    fs::write(&path, fs::read_to_string(&path).unwrap().replace("first", "other")).unwrap();
    fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
    assert_eq!((titles(&home.catalog()), home.find("first")), (vec!["first".into()], vec!["a".into()]));
}

#[test]
fn every_agents_sessions_are_cached_and_indexed_once() {
    for agent in segue::registry::AGENTS.iter().map(|agent| agent.id) {
        for fixture in testkit::fixtures(agent).iter().filter(|fixture| fixture.name == "tools") {
            let home = Home(fixture.scratch());
            let filter = Filter { all: true, ..Filter::default() };
            let row = home.segue().list(&filter).sessions.remove(0).row;
            let first_words: Vec<_> = row.first_message.split(' ').take(3).collect();
            let found = home.ask(&Query {
                filter: filter.clone(),
                ..Query::new(format!("\"{}\"", first_words.join(" ")))
            });
            assert!(found.hits.iter().any(|hit| hit.row == row), "{agent}");
            let mut catalog = Catalog::cached(&home.segue());
            assert_eq!(catalog.list(&filter).sessions[0].row, row, "{agent}");
            assert!(!catalog.refresh(), "{agent}");
            Index::open(&home.0.env).update(&catalog, |_| panic!("{agent} was indexed again")).unwrap();
        }
    }
}

#[test]
fn cached_rows_come_without_a_scan() {
    let home = Home::default();
    home.chat("a").ask("first");
    home.catalog();
    home.chat_on("b", "2027-01-02").ask("second");
    let mut catalog = Catalog::cached(&home.segue());
    assert_eq!(titles(&catalog), ["first"]);
    assert!(catalog.refresh() && !catalog.refresh());
    assert_eq!(titles(&catalog), ["second", "first"]);
}

#[test]
fn growth_and_rewinds_are_followed() {
    let home = Home::default();
    let chat = home.chat("a").ask("alpha").say("bravo");
    assert_eq!(home.find("bravo"), ["a"]);
    let chat = chat.say("charlie").ask("delta").say("ok").ask("echo");
    assert_eq!(home.matches("alpha"), ["1 prompt: <alpha>"]);
    assert_eq!(home.matches("bravo echo"), ["3 prompt: <echo>", "1 reply: <bravo> charlie"]);
    chat.rewind(2).ask("foxtrot");
    assert_eq!(home.matches("foxtrot"), ["2 prompt: <foxtrot>"]);
    assert!(["charlie", "delta", "echo"].iter().all(|word| home.find(word).is_empty()));
    let row = home.catalog().sessions().next().unwrap().row.clone();
    assert_eq!(Index::open(&home.0.env).turns(&row), Some(2));
}

#[test]
fn a_session_that_keeps_growing_leaves_few_files() {
    let home = Home::default();
    (0..25).fold(home.chat("a"), |chat, turn| {
        let chat = chat.ask(&format!("word{turn}"));
        assert_eq!(home.find(&format!("word0 word{turn}")), ["a"]);
        chat
    });
    assert!(home.segments().len() <= 6);
}

#[test]
fn a_deleted_session_leaves_nothing_behind() {
    let home = Home::default();
    home.chat("kept").ask("cart");
    let path = home.chat("gone").ask("cart xylophone").path;
    assert_eq!((home.find("cart").len(), home.is_cached("xylophone")), (2, true));
    fs::remove_file(path).unwrap();
    // Even an update that is stopped with sessions left to index removes it.
    home.chat("new").ask("basket");
    Index::open(&home.0.env).update(&home.catalog(), |_| ControlFlow::Break(())).unwrap();
    assert!(!home.is_cached("xylophone"));
    assert_eq!(home.find("cart"), ["kept"]);
}

#[test]
fn a_deleted_session_leaves_the_files_of_every_process() {
    let home = Home::default();
    home.chat("kept").ask("cart");
    let server = Index::open(&home.0.env);
    let serve = || server.update(&home.catalog(), |_| ControlFlow::Continue(())).unwrap();
    // A long-lived server and one command after another take turns, and one turn is rewound.
    let chat = home.chat("gone").ask("go").say("xylophone");
    serve();
    let chat = chat.ask("on").say("marimba");
    assert_eq!(home.find("marimba"), ["gone"]);
    let chat = chat.rewind(2).ask("on").say("vibraphone");
    serve();
    // A process that was killed left a copy of a segment, which the manifest never named.
    let segment = home.segments().remove(0);
    fs::write(segment.with_file_name(".tmp123456"), "celesta").unwrap();
    let cached = || ["xylophone", "marimba", "vibraphone", "celesta"].map(|word| home.is_cached(word));
    assert!(matches!(cached(), [true, _, true, true]));
    fs::remove_file(chat.path).unwrap();
    serve();
    assert_eq!(cached(), [false; 4]);
}

proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { cases: 12, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn an_index_that_followed_every_change_answers_as_a_fresh_one(changes in proptest::collection::vec((0..3usize, 0..5usize), 1..25)) {
        let home = Home::default();
        let mut chats = ["a", "b", "c"].map(|id| Some((home.chat(id).ask("start"), 1)));
        for (step, (which, change)) in changes.into_iter().enumerate() {
            let said = format!("common w{step}");
            chats[which] = match (chats[which].take(), change) {
                (None, _) => Some((home.chat(["a", "b", "c"][which]).ask(&said), 1)),
                (Some((chat, _)), 0) => fs::remove_file(chat.path).err().map(|error| panic!("{error}")),
                (Some((chat, records)), 1) => Some((chat.rewind(1 + step % records).ask(&said), records + 1)),
                (Some((chat, records)), 2) => Some((chat.say(&said), records + 1)),
                (Some((chat, records)), _) => Some((chat.ask(&said), records + 1)),
            };
            home.find("common");
        }
        let answers = || {
            let hits = (0..25).flat_map(|step| home.ask(&Query::new(format!("\"common w{step}\""))).hits);
            hits.map(|hit| (hit.row.session, hit.matches)).collect::<Vec<_>>()
        };
        let followed = answers();
        fs::remove_dir_all(home.0.env.cache_home()).unwrap();
        assert_eq!(followed, answers());
    }
}

#[test]
fn a_run_with_other_variables_neither_sees_nor_drops_a_store() {
    let home = Home::default();
    home.chat("a").ask("cart");
    assert_eq!(home.find("cart"), ["a"]);
    let other = Segue::new(home.0.env.clone().with_var("PI_CODING_AGENT_DIR", "~/other"));
    let index = Index::open(&home.0.env);
    let idle = |_| panic!("there should be nothing to do");
    assert!(
        index
            .update_and_search(&Catalog::current(&other), &Query::new("cart"), idle)
            .unwrap()
            .hits
            .is_empty()
    );
    assert_eq!(ids(&index.update_and_search(&home.catalog(), &Query::new("cart"), idle).unwrap()), ["a"]);
}

#[test]
fn the_newest_are_searchable_first_and_a_cancelled_update_goes_on_later() {
    let home = Home::default();
    for day in 1..=30 {
        home.chat_on(&format!("s{day}"), &format!("2026-12-{day:02}")).ask("cart");
    }
    let (catalog, index) = (home.catalog(), Index::open(&home.0.env));
    let mut meanwhile = Vec::new();
    let stop_at_first_batch = |progress: Progress| {
        meanwhile = ids(&index.search(&catalog, &Query::new("cart")).unwrap());
        if progress.searchable > 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    index.update(&catalog, stop_at_first_batch).unwrap();
    assert!(!meanwhile.is_empty());
    assert_eq!(ids(&index.search(&catalog, &Query::new("cart")).unwrap())[0], "s30");
    let mut left = 0;
    let count = |progress: Progress| {
        left = progress.total;
        ControlFlow::Continue(())
    };
    let found = Index::open(&home.0.env).update_and_search(&catalog, &Query::new("cart"), count).unwrap();
    assert!((1..30).contains(&left) && found.hits.len() + found.over_limit == 30);
}
