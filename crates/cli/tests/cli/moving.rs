use std::fs;

use serde_json::Value;
use testkit::Chat;

use crate::Home;

fn listed_in(home: &Home, folder: &str) -> Vec<Value> {
    home.json(&["list", "--workspace", folder]).as_array().unwrap().clone()
}

#[test]
#[cfg_attr(windows, ignore = "the recordings ran in folders of Unix")]
fn every_session_of_a_moved_project_is_listed_in_the_new_folder_once() {
    let home = Home::with(&["claude/tools", "codex/tools", "gemini/tools", "pi/tools"]);
    let before = home.json(&["list"]).as_array().unwrap().clone();
    let new = home.path().join("renamed");
    fs::create_dir(&new).unwrap();
    let mut folders: Vec<_> = before.iter().map(|row| row["workspace"].as_str().unwrap()).collect();
    folders.dedup();
    let stored = home.0.files();
    home.json(&["move", folders[0], new.as_str(), "--dry-run"]);
    assert!(home.0.files().iter().all(|file| stored.contains(file) || file.as_str().contains("segue")));

    for _ in 0..2 {
        folders.iter().for_each(|old| drop(home.json(&["move", old, new.as_str()])));
        let facts = |rows: &[Value]| {
            let mut facts: Vec<_> =
                rows.iter().map(|row| format!("{} {}", row["provider"], row["turns"])).collect();
            facts.sort();
            facts
        };
        assert_eq!(facts(&listed_in(&home, new.as_str())), facts(&before));
    }
}

#[test]
fn subfolders_follow_and_neighbours_stay() {
    let home = Home::default();
    fs::create_dir_all(home.path().join("new/api")).unwrap();
    for (id, folder) in [("a", "old/api"), ("b", "old/gone"), ("c", "older")] {
        Chat::new(home.path(), id, "2020-01-01", &home.path().join(folder)).ask(folder).say("Done.");
    }
    let moved = home.json(&["move", "../old/", "~/new"]);
    let mut folders: Vec<_> =
        moved.as_array().unwrap().iter().map(|row| row["workspace"].as_str().unwrap()).collect();
    folders.sort_unstable();
    assert_eq!(folders, [home.path().join("new"), home.path().join("new/api")]);
    let wrong = [["move", "~/new", "~/nowhere"], ["move", "~/never", "~/new"]]
        .map(|each| home.run(&each).to_string());
    insta::assert_snapshot!(wrong.concat());
}
