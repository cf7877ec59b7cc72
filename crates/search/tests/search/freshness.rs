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
            let found = home.ask(&Query { filter: filter.clone(), ..Query::new(first_words.join(" ")) });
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
    assert!(home.cache_files().iter().filter(|file| file.extension() == Some("store")).count() <= 10);
}

#[test]
fn a_deleted_session_leaves_nothing_behind() {
    let home = Home::default();
    home.chat("kept").ask("cart");
    let path = home.chat("gone").ask("cart xylophone").path;
    let traces = || {
        let index = tantivy::Index::open_in_dir(home.cache_file("meta.json").parent().unwrap()).unwrap();
        let searcher = index.reader().unwrap().searcher();
        let stores = home.cache_files().into_iter().filter(|file| file.extension() == Some("store"));
        assert_eq!(stores.count(), searcher.segment_readers().len());
        let word = tantivy::Term::from_field_text(index.schema().get_field("text").unwrap(), "xylophone");
        let catalog = fs::read(home.cache_file("catalog.sqlite")).unwrap();
        (searcher.doc_freq(&word).unwrap(), String::from_utf8_lossy(&catalog).contains("xylophone"))
    };
    assert_eq!((home.find("cart").len(), traces()), (2, (1, true)));
    fs::remove_file(path).unwrap();
    // Even an update that is stopped with sessions left to index removes it.
    home.chat("new").ask("basket");
    Index::open(&home.0.env).update(&home.catalog(), |_| std::ops::ControlFlow::Break(())).unwrap();
    assert_eq!(traces(), (0, false));
    assert_eq!((home.find("cart").len(), traces()), (1, (0, false)));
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
    assert_eq!(meanwhile[0], "s30");
    let mut left = 0;
    let count = |progress: Progress| {
        left = progress.total;
        ControlFlow::Continue(())
    };
    let found = Index::open(&home.0.env).update_and_search(&catalog, &Query::new("cart"), count).unwrap();
    assert!((1..30).contains(&left) && found.hits.len() + found.over_limit == 30);
}
