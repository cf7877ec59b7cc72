//! Carrying again brings its own copies up to date, and nothing else.

use setup::Status;
use setup::carry::Options;

use crate::Home;

fn write_sources(home: &Home, word: &str) {
    home.scratch.write(".claude.json", format!(r#"{{"mcpServers": {{"db": {{"command": "{word}"}}}}}}"#));
    for name in ["skills/tidy/SKILL.md", "commands/ship.md", "agents/reader.md", "CLAUDE.md"] {
        home.scratch.write(format!(".claude/{name}"), word);
    }
}

fn statuses(home: &Home, target: &str) -> Vec<Status> {
    let proposal =
        home.propose(target, &Options { from: "claude".parse().ok(), ..Options::default() }).unwrap();
    proposal.apply(&home.scratch.env).unwrap();
    proposal.changes.iter().map(|change| change.status).collect()
}

#[test]
fn a_copy_is_updated_until_the_person_edits_it() {
    for target in ["codex", "gemini", "pi"] {
        let home = Home::with(&[]);
        write_sources(&home, "first");
        assert_eq!(statuses(&home, target), [Status::Add; 5]);
        write_sources(&home, "second");
        assert_eq!(statuses(&home, target), [Status::Replace; 5]);
        assert_eq!(statuses(&home, target), [Status::Unchanged; 5]);
        for (name, text) in home.files().iter().filter(|(name, _)| name.starts_with(&format!(".{target}"))) {
            home.scratch.write(name, text.replace("second", "edited"));
        }
        write_sources(&home, "third");
        assert_eq!(statuses(&home, target), [Status::Keep; 5]);
    }
}

#[test]
fn a_skill_loses_the_file_that_its_source_lost() {
    let home =
        Home::with(&[(".claude/skills/tidy/SKILL.md", "Tidy."), (".claude/skills/tidy/old.txt", "old")]);
    statuses(&home, "codex");
    std::fs::remove_file(home.scratch.env.home().join(".claude/skills/tidy/old.txt")).unwrap();
    assert_eq!(statuses(&home, "codex"), [Status::Replace]);
    assert!(!home.files().contains_key(".codex/skills/tidy/old.txt"));
}

#[test]
fn an_update_does_not_take_out_a_secret_that_was_allowed() {
    let server = |command| {
        format!(
            r#"{{"mcpServers": {{"db": {{"command": "{command}", "env": {{"DB_PASSWORD": "hunter2-Zq81xPlm"}}}}}}}}"#
        )
    };
    let home = Home::with(&[(".claude.json", &server("first"))]);
    home.carry("codex", &Options { allow_secrets: true, ..Options::default() });
    home.scratch.write(".claude.json", server("second"));
    assert_eq!(statuses(&home, "codex"), [Status::Keep]);
}
