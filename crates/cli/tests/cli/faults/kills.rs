//! `kill -9` at 50 moments each of converting, appending, indexing, installing and uninstalling.

use std::process::Stdio;
use std::time::Instant;
use std::{fs, thread};

use camino::Utf8PathBuf;

use super::{configured, contents, grow, source, strays, turns};
use crate::Home;

/// Runs the command once to the end, and then kills it at moments spread over that time.
fn kill_rounds(
    home: &Home,
    arguments: &[&str],
    rounds: u32,
    mut before: impl FnMut(u32),
    mut check: impl FnMut(),
) {
    let start = Instant::now();
    home.run(arguments);
    let whole = start.elapsed();
    for round in 0..rounds {
        before(round);
        let mut child = home.command(arguments).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        thread::sleep(whole * (round * 37 % rounds) / rounds);
        child.kill().and_then(|()| child.wait()).unwrap();
        check();
    }
    let run = home.run(arguments);
    assert_eq!((run.code, strays(home)), (0, Vec::new()), "{run}");
}

/// How many turns each copy has. Every line of each must be whole.
fn turns_in_copies(home: &Home) -> Vec<usize> {
    let copies = home
        .0
        .files()
        .into_iter()
        .filter(|file| file.as_str().contains("/.pi/") && file.extension() == Some("jsonl"));
    let count = |file: Utf8PathBuf| {
        let text = fs::read_to_string(file).unwrap();
        assert!(
            text.ends_with("}\n") && text.lines().rev().take(3).any(|line| line.contains("takes over here"))
        );
        text.matches("\"text\":\"turn ").count()
    };
    copies.map(count).collect()
}

#[test]
fn a_killed_conversion_leaves_a_whole_copy_or_none() {
    let home = Home::default();
    let path = source(&home, 30);
    let original = fs::read(&path).unwrap();
    let remove_copies = |_| {
        home.0
            .files()
            .iter()
            .filter(|file| file.as_str().contains("/.pi/") && file.extension() == Some("jsonl"))
            .for_each(|file| fs::remove_file(file).unwrap())
    };
    kill_rounds(&home, &["convert", "source", "--to", "pi"], 50, remove_copies, || {
        assert!(matches!(turns_in_copies(&home)[..], [] | [30]));
    });
    assert_eq!(fs::read(&path).unwrap(), original);
}

#[test]
fn a_killed_append_is_made_good_by_the_next_run() {
    let home = Home::default();
    let path = source(&home, 10);
    let add_turn = |round: u32| grow(&path, &turns(&home, 10 + round as usize..11 + round as usize));
    kill_rounds(&home, &["convert", "source", "--to", "pi"], 50, add_turn, || {
        assert_eq!(turns_in_copies(&home).len(), 1)
    });
    assert_eq!(turns_in_copies(&home), [60]);
}

#[test]
fn a_killed_indexer_loses_no_session() {
    let home = Home::default();
    let path = source(&home, 5);
    let add_turn = |round: u32| grow(&path, &turns(&home, 5 + round as usize..6 + round as usize));
    kill_rounds(&home, &["search", "turn"], 50, add_turn, || {});
    assert_eq!(home.json(&["search", "\"turn 54\""])[0]["id"], "source");
}

#[test]
fn a_killed_edit_leaves_each_setting_file_old_or_new_and_can_be_undone() {
    let (home, files) = configured();
    let (install, remove) = (&["setup"][..], &["setup", "--remove"][..]);
    let (original, own) = (contents(&files), home.0.files());
    home.json(install);
    let installed = contents(&files);
    assert!(installed.iter().zip(&original).all(|(new, old)| new != old));
    home.json(remove);

    for (killed, undo, undone) in [(install, remove, &original), (remove, install, &installed)] {
        let start_over = |_| {
            home.json(undo);
            assert_eq!((&contents(&files), strays(&home)), (undone, Vec::new()));
        };
        kill_rounds(&home, killed, 50, start_over, || {
            let now = contents(&files);
            assert!((0..now.len()).all(|at| now[at] == original[at] || now[at] == installed[at]));
        });
    }
    let left: Vec<_> = home.0.files().into_iter().filter(|file| !file.as_str().contains("/state/")).collect();
    assert_eq!((contents(&files), left), (original, own));
}
