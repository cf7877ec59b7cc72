//! Rules and memory become sections of the target's instructions, and the rest is named.

use segue::core::read::files::resolved;
use setup::carry::Options;

use crate::{Home, to_every_other};

fn from(agent: &str) -> Options {
    Options { from: agent.parse().ok(), ..Options::default() }
}

/// The hashes in the marks depend on the scratch home's path.
fn without_hashes(check: impl FnOnce()) {
    insta::with_settings!({filters => vec![(" [0-9a-f]{8} -->", " HASH -->")]}, { check() });
}

#[test]
fn rules_and_private_notes_reach_every_agent() {
    let files = [
        (".claude/CLAUDE.md", "Be brief."),
        (".claude/rules/git/commits.md", "Small commits.\n"),
        ("shop/CLAUDE.md", "Prices are cents.\n"),
        ("shop/.claude/rules/api.md", "---\npaths:\n  - \"api/**\"\n---\nValidate input.\n"),
        ("shop/CLAUDE.local.md", "My database is on port 5544.\n"),
    ];
    without_hashes(|| insta::assert_snapshot!("rules_and_private_notes", to_every_other("claude", &files)));
}

#[test]
fn memory_stays_out_of_the_repository_and_is_not_carried_on() {
    let home = Home::with(&[("shop/AGENTS.md", "Shared.\n")]);
    let folder = resolved(home.scratch.env.cwd()).as_str().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    home.scratch.write(format!(".claude/projects/{folder}/memory/MEMORY.md"), "- [Flaky test](flaky.md)");
    home.carry("codex", &from("claude"));
    let carried = testkit::with_slashes(home.read(".codex/AGENTS.md"));
    assert!(carried.contains("Flaky test") && carried.contains(&format!("{folder}/memory.")), "{carried}");
    assert_eq!(home.read("shop/AGENTS.md"), "Shared.\n");
    assert!(!home.carry("gemini", &from("codex")).contains("Flaky"));
}

#[test]
fn a_section_follows_its_source_unless_it_was_edited() {
    let own = "Mine.\r\n";
    let home = Home::with(&[
        (".codex/AGENTS.md", own),
        (".claude/rules/a.md", "One."),
        (".claude/rules/b.md", "Two."),
    ]);
    let carry = || home.carry("codex", &from("claude"));
    let remove = |name| std::fs::remove_file(home.scratch.env.home().join(name)).unwrap();
    carry();
    home.scratch.write(".codex/AGENTS.md", home.read(".codex/AGENTS.md").replace("Two.", "Edited."));
    home.scratch.write(".claude/rules/a.md", "Newer.");
    let said = carry();
    assert!(said.contains("replace rule rules/a.md") && said.contains("keep rule rules/b.md"), "{said}");
    assert!(["Mine.", "Newer.", "Edited."].iter().all(|text| home.read(".codex/AGENTS.md").contains(text)));
    home.carry("codex", &Options { force: true, ..from("claude") });
    remove(".claude/rules/a.md");
    remove(".claude/rules/b.md");
    carry();
    assert_eq!(home.read(".codex/AGENTS.md"), own);
}

#[test]
fn what_stays_behind_is_named_without_its_values() {
    let settings = r#"{
        "permissions": {"deny": ["Bash(rm:*)", "Read(.env)"], "ask": ["Bash(git push:*)"], "allow": []},
        "env": {"SHOP_URL": "https://shop.test"},
        "hooks": {"Stop": [{"hooks": [{"command": "say done"}]}]}
    }"#;
    let home = Home::with(&[
        (".claude/settings.json", settings),
        ("shop/api/CLAUDE.md", "API."),
        ("shop/node_modules/x/CLAUDE.md", "No."),
    ]);
    home.apply(setup::install::propose(&home.segue, "/bin/segue".as_ref(), &Default::default()).unwrap());
    insta::assert_snapshot!(home.carry("codex", &Options::default()));
}

#[test]
fn a_subagent_gets_no_placeholder_that_gemini_would_refuse() {
    let home = Home::with(&[(".claude/agents/a.md", "Use ${HOME}/bin, `${name}` and ${a.b}.")]);
    home.carry("gemini", &from("claude"));
    assert!(home.read(".gemini/agents/a.md").ends_with("Use ${HOME:-}/bin, `${ name }` and ${a.b}.\n"));
}

#[test]
fn opencodes_extra_folder_is_read() {
    let mut home = Home::with(&[
        ("extra/opencode.json", r#"{"mcp": {"db": {"type": "local", "command": ["db"]}}}"#),
        ("extra/commands/ship.md", "Ship."),
        ("extra/AGENTS.md", "Be brief."),
    ]);
    home.segue = segue::Segue::new(home.scratch.env.clone().with_var("OPENCODE_CONFIG_DIR", "~/extra"));
    assert!(
        home.carry("pi", &from("opencode"))
            .starts_with("add MCP server db\nadd command ship\nadd instructions")
    );
}
