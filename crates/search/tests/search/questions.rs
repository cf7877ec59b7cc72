//! Bare words are evidence, not conditions.

use search::{Index, Query, Role};

use crate::{Home, ids};

/// Each hit, with the words that it lacks.
fn answers(home: &Home, text: &str) -> Vec<String> {
    let show = |hit: search::Hit| {
        hit.missing.iter().fold(hit.row.session.id.to_string(), |line, word| line + " -" + word)
    };
    home.ask(&Query::new(text)).hits.into_iter().map(show).collect()
}

#[test]
fn a_question_finds_the_turn_that_answers_it_and_not_a_long_session_with_its_words() {
    let home = Home::default();
    home.chat_on("answer", "2026-01-01").ask("Add clock leeway to fix the flaky login test").say("Done.");
    let topics = ["how did we do", "fix the build", "the login page", "a flaky network", "test the cart"];
    (0..40).fold(home.chat("long"), |chat, turn| chat.ask(topics[turn % 5]).say(&"other words ".repeat(30)));
    assert_eq!(answers(&home, "how did we fix the flaky login test"), ["answer", "long"]);
    assert_eq!(
        home.matches("How did we fix the flaky login test?"),
        ["1 prompt: Add clock leeway to <fix> the <flaky> <login> <test>"]
    );
}

#[test]
fn more_words_and_closer_ones_count_for_more() {
    let home = Home::default();
    home.chat("apart").ask("the cart").say("ok").ask("now the invoice");
    home.chat("together").ask("invoice for the cart").say("ok").ask("now");
    home.chat("adjacent").ask("the cart invoice is wrong again today");
    home.chat("half").ask("the cart");
    assert_eq!(answers(&home, "cart Invoice"), ["adjacent", "together", "apart", "half -Invoice"]);
}

#[test]
fn a_rare_word_counts_for_more_than_a_common_one() {
    let home = Home::default();
    home.chat_on("rare", "2020-01-01").ask("the ledger");
    ["a", "b", "c"].into_iter().for_each(|id| drop(home.chat(id).ask("the cart")));
    assert_eq!(answers(&home, "cart ledger")[0], "rare -cart");
}

#[test]
fn other_forms_of_a_word_match_unless_it_is_quoted() {
    let home = Home::default();
    home.chat("form").ask("we were rebasing what she wrote");
    home.chat_on("exact", "2020-01-01").ask("we should rebase what they write");
    assert_eq!(answers(&home, "rebase"), ["exact", "form"]);
    assert_eq!(answers(&home, "\"rebase\""), ["exact"]);
    assert_eq!(home.matches("rebasing written"), ["1 prompt: we were <rebasing> what she <wrote>"]);
}

#[test]
fn hyphenated_words_are_taken_apart_if_no_session_joins_them() {
    let home = Home::default();
    home.chat("joined").ask("a dry run");
    home.chat("apart").ask("run it dry, with a flag for the secret");
    assert_eq!([answers(&home, "dry-run"), answers(&home, "secret-flag")], [["joined"], ["apart"]]);
}

#[test]
fn quoted_words_stay_required() {
    let home = Home::default();
    home.chat("a").ask("the flaky login test");
    home.chat("b").ask("clock leeway");
    assert_eq!(answers(&home, "flaky login \"leeway\""), ["b -flaky -login"]);
    assert!(answers(&home, "flaky login \"leewya\"").is_empty());
}

#[test]
fn a_query_with_no_telling_match_finds_nothing() {
    let home = Home::default();
    for id in ["a", "b", "c", "d", "e"] {
        home.chat(id).ask("how did we fix the test").run("ls", "banana");
    }
    for query in ["how did we", "how did we fix kubernetes", "test zebra", "a recipe for banana bread"] {
        assert_eq!(answers(&home, query), [""; 0], "{query}");
    }
    assert_eq!(["fix", "test", "\"how did we\""].map(|query| answers(&home, query).len()), [5; 3]);
    assert!(home.ask(&Query::new("how did we")).is_filler);
}

#[test]
fn a_slip_of_spelling_is_mended_from_the_words_in_scope() {
    let home = Home::default();
    home.chat("a").ask("the database migration");
    let ask = |query: Query| Some(home.ask(&query)).map(|found| (ids(&found), found.respelled)).unwrap();
    assert_eq!(ask(Query::new("the databsae")), (vec!["a".into()], Some("the database".into())));
    for slip in ["migartoin", "imgration", "migraton", "migrattion"] {
        assert_eq!(ask(Query::new(slip)).1.as_deref(), Some("migration"), "{slip}");
    }
    assert_eq!(ask(Query::new("zebra")), (vec![], None));
    assert_eq!(ask(Query { roles: vec![Role::Tool], ..Query::new("databsae") }), (vec![], None));
}

#[test]
fn a_session_with_the_identifier_comes_first() {
    let home = Home::default();
    home.chat("words")
        .ask("the pool timeout crashes the worker")
        .say("The worker crashes on a pool timeout.");
    home.chat("identifier").ask("go").run("make", "ERR_POOL_TIMEOUT in readUserName");
    home.chat("longer").ask("go").run("make", "ok in cachedReadUserName");
    assert_eq!(home.find("worker crashes with ERR_POOL_TIMEOUT"), ["identifier", "words"]);
    assert_eq!(home.find("readUserName"), ["identifier", "longer"]);
}

#[test]
fn a_sentence_that_a_session_wrote_word_for_word_comes_first() {
    let home = Home::default();
    home.chat("talked").ask("the subcommand has no version").say("I will add it to the mirror tool.");
    home.chat("wrote")
        .ask("a version, please")
        .run("git commit -m 'Add version subcommand to the mirror'", "ok");
    home.chat("printed").ask("go").run("git log", "Add version subcommand to the mirror");
    assert_eq!(home.find("Add version subcommand to the mirror"), ["wrote", "talked", "printed"]);
}

#[test]
fn a_question_without_spaces_needs_only_some_of_its_words() {
    let home = Home::default();
    home.chat("a").ask("数据库连接失败了");
    home.chat("b").ask("修改登录页面");
    assert_eq!(answers(&home, "为什么数据库连接失败"), ["a -为什么数"]);
}

#[test]
fn a_date_matches_the_turns_of_that_time() {
    let home = Home::default();
    for date in ["2025-03-10", "2026-03-02", "2026-03-20", "2026-05-20", "2026-09-01"] {
        home.chat_on(date, date).ask("the migration");
    }
    let first = |text| answers(&home, text).remove(0);
    assert_eq!(first("the migration in March 2025"), "2025-03-10");
    assert_eq!(first("the migration on 3rd March, 2026"), "2026-03-02");
    assert_eq!(first("the migration in may"), "2026-05-20");
    assert_eq!(first("may we do the migration"), "2026-09-01");
}

#[test]
fn a_sessions_matches_come_in_order_with_the_best_marked() {
    let home = Home::default();
    home.chat("a").ask("the clock").say("ok").ask("other").say("clock leeway").ask("more leeway");
    let (query, row) = (Query::new("clock leeway"), home.ask(&Query::new("clock")).hits.remove(0).row);
    let matches = Index::open(&home.0.env).matches_in(&home.catalog(), &query, &row).unwrap();
    let turns: Vec<_> = matches.all.iter().map(|found| found.turn).collect();
    assert_eq!((turns, matches.best), (vec![1, 2, 3], 1));
}
