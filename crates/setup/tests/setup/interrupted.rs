//! A run that stops between two files is finished by the next.
#![cfg(unix)]

use std::fs;

use setup::carry::Options;
use setup::{Proposal, install};

use crate::Home;

/// Stops the run at each new file in turn, runs it again, and gives the homes.
fn finished_after_each_stop(start: impl Fn() -> Home, propose: impl Fn(&Home) -> Proposal) -> Vec<Home> {
    let (whole, before) = (start(), start().files());
    whole.apply(propose(&whole));
    let is_stop = |name: &&String| !before.contains_key(*name) && !name.contains("state/");
    let expected = whole.files();
    let stop_at = |name: &String| {
        let home = start();
        let (proposal, path) = (propose(&home), home.scratch.env.home().join(name));
        // A link to nothing reads as no file, and cannot be written.
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::os::unix::fs::symlink("nowhere", &path).unwrap();
        proposal.apply(&home.scratch.env).unwrap_err();
        fs::remove_file(path).unwrap();
        home.apply(propose(&home));
        assert!(home.files().keys().eq(expected.keys()), "stopped at {name}: {:?}", home.files().keys());
        assert!(!propose(&home).writes(), "stopped at {name}");
        home
    };
    expected.keys().filter(is_stop).map(stop_at).collect()
}

fn set_up(home: &Home) -> Proposal {
    install::propose(&home.segue, "/bin/segue".as_ref(), &Default::default()).unwrap()
}

fn assert_removal_leaves_nothing(home: &Home) {
    home.apply(install::propose_removal(&home.segue, &Default::default()).unwrap());
    assert_eq!(home.files(), [].into());
    assert!([".claude", ".config", ".pi"].iter().all(|name| !home.scratch.env.home().join(name).exists()));
}

#[test]
fn a_stopped_setup_is_finished_and_still_removed_exactly() {
    finished_after_each_stop(|| Home::with(&[]), set_up).iter().for_each(assert_removal_leaves_nothing);
}

#[test]
fn a_removal_that_stopped_after_the_last_entry_is_finished() {
    let home = Home::with(&[]);
    home.apply(set_up(&home));
    for name in home.files().keys().filter(|name| !name.contains("state/")) {
        fs::remove_file(home.scratch.env.home().join(name)).unwrap();
    }
    assert_removal_leaves_nothing(&home);
}

#[test]
fn a_stopped_carry_leaves_no_half_skill_and_no_server_without_its_limits() {
    let start = || {
        let mut home = Home::with(&[
            (".codex/config.toml", "[mcp_servers.db]\ncommand = \"db\"\ndisabled_tools = [\"drop\"]\n"),
            (".codex/skills/tidy/SKILL.md", "Tidy."),
            (".codex/skills/tidy/a.txt", "a"),
            (".codex/skills/tidy/more/b.txt", "b"),
        ]);
        // There the file of servers sorts before that of permissions.
        let folder = home.scratch.env.home().join("work");
        home.segue =
            segue::Segue::new(home.scratch.env.clone().with_var("CLAUDE_CONFIG_DIR", folder.as_str()));
        home
    };
    let homes = finished_after_each_stop(start, |home| home.propose("claude", &Options::default()).unwrap());
    assert_eq!(homes.len(), 5);
}

#[test]
fn a_folder_is_filled_only_if_all_in_it_is_the_skills() {
    for (name, outcome) in [(".segue-01.tmp", "add"), ("a.txt", "keep"), ("mine.txt", "keep")] {
        let home = Home::with(&[
            (".claude/skills/tidy/SKILL.md", "Tidy."),
            (".claude/skills/tidy/a.txt", "a"),
            (&format!(".codex/skills/tidy/{name}"), "other"),
        ]);
        assert!(home.carry("codex", &Options::default()).starts_with(outcome), "{name}");
    }
}
