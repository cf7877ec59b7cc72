use setup::carry::Options;

use crate::{Home, to_every_other};

const SKILL: &str = "---\nname: tidy\ndescription: Tidies.\n---\nRun run.sh.\n";
const FORCE: Options = Options { kind: None, from: None, force: true, allow_secrets: false };

#[test]
fn commands_from_claude() {
    let review = "\u{feff}---\r\ndescription: Review: with care\r\nargument-hint: [file] [focus]\r\nmodel: opus\r\n---\r\n\r\n\
                  Status: !`git status`\r\nLog: !`git log $ARGUMENTS`\r\nReview $0 for $ARGUMENTS[1]: $ARGUMENTS\r\n";
    insta::assert_snapshot!(to_every_other("claude", &[(".claude/commands/git/review.md", review)]));
}

#[test]
fn commands_from_gemini() {
    let command = "prompt = \"\"\"\nUse @{a.md} and !{awk '{print}' b}, not !`rm x`: {{args}}\"\"\"";
    insta::assert_snapshot!(to_every_other("gemini", &[("shop/.gemini/commands/plan.toml", command)]));
}

#[test]
fn translating_makes_no_shell_command_out_of_text() {
    let home = Home::with(&[
        (".claude/commands/a.md", "Now!$ARGUMENTS !`echo !{rm x}`"),
        (".gemini/commands/b.toml", "prompt = 'See @{!`rm x`}'"),
    ]);
    home.carry("opencode", &Options::default());
    home.carry("gemini", &Options::default());
    assert!(!home.read(".gemini/commands/a.toml").contains("!{"));
    assert_eq!(home.read(".config/opencode/commands/b.md"), "See @! `rm x`\n");
}

#[test]
fn a_subagent_keeps_its_limits() {
    let reader = "---\nname: reader\ndescription: Reads.\ntools: Read, Grep, mcp__db__query\nmodel: haiku\n---\nYou only read.\n";
    insta::assert_snapshot!(to_every_other("claude", &[(".claude/agents/reader.md", reader)]));
}

#[test]
fn a_subagents_limits_are_read_in_every_dialect() {
    let files = [
        (
            ".config/opencode/agent/a.md",
            "---\ndescription: A\nmode: subagent\npermission:\n  edit: deny\n  bash:\n    \"rm *\": deny\n---\nA.\n",
        ),
        (
            ".codex/agents/b.toml",
            "name = \"b\"\ndescription = \"B\"\nsandbox_mode = \"read-only\"\ndeveloper_instructions = \"B.\"",
        ),
        (".gemini/agents/c.md", "---\nname: c\ndescription: C\n---\nC.\n"),
    ];
    insta::assert_snapshot!(Home::with(&files).carry("claude", &Options::default()));
}

#[test]
fn what_the_target_already_reads_is_not_copied() {
    let files = [(".agents/skills/tidy/SKILL.md", SKILL), ("shop/AGENTS.md", "Be brief.\n")];
    insta::assert_snapshot!(to_every_other("codex", &files));
}

#[test]
fn a_skill_is_given_what_strict_agents_need() {
    let home = Home::with(&[(".claude/skills/tidy/SKILL.md", "# Tidy the code\nGently.\n")]);
    home.carry("codex", &Options::default());
    let expected = "---\nname: \"tidy\"\ndescription: \"Tidy the code\"\n---\n\n# Tidy the code\nGently.\n";
    assert_eq!(home.read(".codex/skills/tidy/SKILL.md"), expected);
}

#[test]
fn force_replaces_a_whole_skill_but_not_a_shared_one() {
    let home = Home::with(&[
        (".claude/skills/tidy/SKILL.md", SKILL),
        (".codex/skills/tidy/SKILL.md", "old"),
        (".codex/skills/tidy/stale.txt", "old"),
        (".agents/skills/tidy/SKILL.md", "shared"),
    ]);
    let from_claude = Options { from: "claude".parse().ok(), ..FORCE };
    assert!(home.carry("codex", &Options { force: false, ..from_claude.clone() }).starts_with("keep"));
    home.carry("codex", &from_claude);
    home.carry("gemini", &from_claude);
    assert!(!home.files().contains_key(".codex/skills/tidy/stale.txt"));
    assert_eq!(
        [".codex", ".agents"].map(|root| home.read(&format!("{root}/skills/tidy/SKILL.md"))),
        [SKILL, "shared"]
    );
}

#[test]
fn instructions_that_include_the_targets_never_replace_them() {
    let home = Home::with(&[("shop/CLAUDE.md", "@AGENTS.md\n"), ("shop/AGENTS.md", "Be brief.\n")]);
    assert_eq!(
        home.carry("codex", &Options { from: "claude".parse().ok(), ..FORCE }),
        "shared instructions instructions\n"
    );
    home.scratch.write("shop/AGENTS.override.md", "Be thorough.\n");
    home.carry("codex", &Options { from: "claude".parse().ok(), ..FORCE });
    assert_eq!(home.read("shop/AGENTS.md"), "Be brief.\n");
}

#[test]
fn a_file_with_a_secret_is_held_back() {
    let text = "Use DB_PASSWORD=hunter2-Zq81xPlm\n";
    let home = Home::with(&[(".claude/CLAUDE.md", text), ("shop/CLAUDE.md", text)]);
    assert!(!home.propose("gemini", &Options::default()).unwrap().writes());
    home.carry("gemini", &Options { allow_secrets: true, ..Options::default() });
    assert_eq!(home.read(".gemini/GEMINI.md"), text);
    assert!(!home.files().contains_key("shop/GEMINI.md"));
}

#[cfg(unix)]
#[test]
fn scripts_stay_executable_and_links_do_not_bring_other_files() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::with(&[
        (".claude/skills/tidy/SKILL.md", SKILL),
        (".claude/skills/tidy/run.sh", "true"),
        ("diary", "private"),
    ]);
    let at = |path: &str| home.scratch.env.home().join(path);
    std::fs::set_permissions(at(".claude/skills/tidy/run.sh"), PermissionsExt::from_mode(0o755)).unwrap();
    symlink(at("diary"), at(".claude/skills/tidy/notes")).unwrap();
    symlink(at("diary"), at("shop/CLAUDE.md")).unwrap();
    let said = home.carry("gemini", &Options::default());
    assert!(
        !said.contains("private")
            && said.contains("notes is left out")
            && said.contains("leaves the project"),
        "{said}"
    );
    assert_eq!(at(".gemini/skills/tidy/run.sh").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[cfg(unix)]
#[test]
fn force_does_not_write_through_a_link_in_a_skill() {
    let home = Home::with(&[
        (".claude/skills/tidy/SKILL.md", SKILL),
        (".claude/skills/tidy/docs/a.md", "new"),
        (".codex/skills/tidy/SKILL.md", "old"),
        ("dotfiles/a.md", "mine"),
    ]);
    let at = |path: &str| home.scratch.env.home().join(path);
    std::os::unix::fs::symlink(at("dotfiles"), at(".codex/skills/tidy/docs")).unwrap();
    let proposal = home.propose("codex", &FORCE).unwrap();
    assert_eq!(proposal.changes[0].status, setup::Status::Keep);
}
