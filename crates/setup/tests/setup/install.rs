use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use setup::{Proposal, Status, install};

use crate::Home;

const USED: &[(&str, &str)] = &[
    (".claude.json", r#"{"numStartups":3,"mcpServers":{},"primaryApiKey":"sk-ant-kept-where-it-is"}"#),
    (
        ".claude/settings.json",
        "{\n\t\"hooks\": {\n\t\t\"UserPromptExpansion\": [{\"hooks\": [{\"command\": \"mine\"}]}]\n\t}\n}",
    ),
    (
        ".codex/config.toml",
        "\u{feff}# mine\r\nmodel = \"x\"\r\n\r\n[mcp_servers.a] # first\r\ncommand = \"a\"\r\n\r\n[tui]\r\nz = 1",
    ),
    (".gemini/settings.json", "// mine\n{\n  \"ui\": { \"theme\": \"x\" }, // why\n}\n"),
    (
        ".config/opencode/opencode.jsonc",
        "{\r\n  /* mine */\r\n  \"mcp\": {\r\n    // none yet\r\n  }\r\n}\r\n",
    ),
    (".pi/agent/mcp.json", ""),
];

fn set_up(home: &Home, program: &str) -> Proposal {
    install::propose(&home.segue, program.as_ref(), &Default::default()).unwrap()
}

fn remove(home: &Home) -> String {
    home.apply(install::propose_removal(&home.segue, &Default::default()).unwrap())
}

#[test]
#[cfg_attr(windows, ignore = "hooks are in PowerShell there")]
fn keeps_what_is_there_and_removal_restores_every_byte() {
    let home = Home::with(USED);
    let before = home.files();
    let said = home.apply(set_up(&home, "/my tools/segue")).replace('\r', "");
    let settings = said.split("=== ").filter(|part| USED.iter().any(|(path, _)| part.starts_with(path)));
    // The variables that Codex passes on depend on the agents in the build.
    let lines = settings.flat_map(str::lines).filter(|line| !line.starts_with("env_vars"));
    insta::assert_snapshot!(lines.collect::<Vec<_>>().join("\n"));
    assert!(home.read(".codex/config.toml").contains(r#""CODEX_HOME""#));
    assert!(!home.read(".local/state/segue/setup.json").contains("sk-ant"));
    assert!(!set_up(&home, "/my tools/segue").writes());
    remove(&home);
    assert_eq!(home.files(), before);
}

#[test]
fn removal_leaves_no_file_or_folder_in_a_fresh_home() {
    let home = Home::with(&[]);
    home.apply(set_up(&home, "/bin/segue"));
    assert!(home.files().values().all(|text| !text.contains("@PROGRAM@") && !text.contains("@NOTICE@")));
    remove(&home);
    let mut left: Vec<_> = home
        .scratch
        .env
        .home()
        .read_dir_utf8()
        .unwrap()
        .map(|entry| entry.unwrap().file_name().to_owned())
        .collect();
    left.sort();
    assert_eq!((left, home.files().len()), (vec![".local".into(), "shop".into()], 0));
}

#[test]
fn a_moved_program_is_updated_and_still_removed_exactly() {
    let home = Home::with(USED);
    let before = home.files();
    home.apply(set_up(&home, "/old/segue"));
    home.apply(set_up(&home, "/new/segue"));
    assert!(home.files().values().all(|text| !text.contains("/old/")));
    assert_eq!(home.read(".gemini/settings.json").matches("/new/segue").count(), 3);
    remove(&home);
    assert_eq!(home.files(), before);
}

#[test]
fn removal_keeps_later_edits() {
    let home = Home::with(&[]);
    home.apply(set_up(&home, "/bin/segue"));
    home.scratch.write(
        ".codex/config.toml",
        format!("model = \"x\"\n# note\n{}[tui]\nz = 1\n", home.read(".codex/config.toml")),
    );
    let hooks =
        home.read(".codex/hooks.json").replace("\"hooks\": [", "\"hooks\": [{\"command\": \"mine\"},");
    home.scratch.write(".codex/hooks.json", hooks);
    remove(&home);
    let (config, hooks) = (home.read(".codex/config.toml"), home.read(".codex/hooks.json"));
    assert!(
        ["model", "# note", "[tui]"].iter().all(|text| config.contains(text)) && !config.contains("segue"),
        "{config}"
    );
    assert!(hooks.contains("mine") && !hooks.contains("segue"), "{hooks}");
}

#[test]
fn the_persons_own_entries_of_that_name_stay() {
    let own = [
        (".claude/commands/segue.md", "mine"),
        (".claude.json", r#"{"mcpServers":{"segue":{"command":"segue","args":["mcp","--read-only"]}}}"#),
    ];
    let home = Home::with(&own);
    let proposal = set_up(&home, "/bin/segue");
    assert_eq!(proposal.changes.iter().filter(|change| change.status == Status::Keep).count(), 2);
    home.apply(proposal);
    remove(&home);
    assert_eq!(home.files(), own.map(|(path, text)| (path.into(), text.into())).into());
}

#[test]
fn an_agent_whose_file_does_not_parse_is_left_alone() {
    let home = Home::with(&[
        (".codex/config.toml", "a = 1\ntoken = hunter2\n"),
        (".gemini/settings.json", r#"{"hooks": 3}"#),
    ]);
    let said = home.apply(set_up(&home, "/bin/segue"));
    assert!(
        said.contains("~/.codex/config.toml") && said.contains("line 2") && !said.contains("hunter2"),
        "{said}"
    );
    assert!(said.contains("`hooks.BeforeAgent`") && said.contains("=== .claude.json"), "{said}");
    assert!(!said.contains("=== .codex") && !said.contains("=== .gemini"), "{said}");
}

#[test]
fn a_file_that_changes_meanwhile_is_not_overwritten() {
    let home = Home::with(USED);
    let proposal = set_up(&home, "/bin/segue");
    home.scratch.write(".claude.json", "{}");
    let before = home.files();
    assert!(proposal.apply(&home.scratch.env).unwrap_err().to_string().contains(".claude.json changed"));
    assert_eq!(home.files(), before);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() })]

    #[test]
    fn removal_undoes_setup_however_a_file_is_laid_out(
        gaps in proptest::collection::vec(proptest::sample::select(vec!["", " ", "\n", "\r\n", "\t", " // c\n", "/* é */"]), 16),
    ) {
        let tokens = ["{", "\"hooks\"", ":", "{", "\"BeforeAgent\"", ":", "[", "]", "}", ",", "\"a\"", ":", "1", "}", ""];
        let text: String = gaps.iter().zip(tokens).map(|(gap, token)| format!("{gap}{token}")).collect();
        let home = Home::with(&[(".gemini/settings.json", &text)]);
        home.apply(set_up(&home, "/bin/segue"));
        prop_assert!(home.read(".gemini/settings.json").contains("hook gemini") && !set_up(&home, "/bin/segue").writes());
        remove(&home);
        prop_assert_eq!(home.read(".gemini/settings.json"), text);
    }
}

#[test]
fn agents_and_parts_go_in_and_out_one_at_a_time() {
    use install::{Part, Selection};
    let only = |part| Selection { agents: vec!["gemini".parse().unwrap()], part: Some(part) };
    for original in [None, Some("{\"theme\":1}")] {
        let home = Home::with(&Vec::from_iter(original.map(|text| (".gemini/settings.json", text))));
        let before = home.files();
        let has = || ["mcpServers", "hooks"].map(|key| home.read(".gemini/settings.json").contains(key));
        home.apply(install::propose(&home.segue, "/bin/segue".as_ref(), &only(Part::Mcp)).unwrap());
        assert_eq!(has(), [true, false]);
        assert_eq!(home.files().keys().filter(|name| !name.contains("state/")).count(), 1);
        home.apply(install::propose(&home.segue, "/bin/segue".as_ref(), &only(Part::Command)).unwrap());
        home.apply(install::propose_removal(&home.segue, &only(Part::Mcp)).unwrap());
        assert_eq!(has(), [false, true]);
        home.apply(install::propose_removal(&home.segue, &Selection::default()).unwrap());
        assert_eq!(home.files(), before);
    }
}

#[test]
fn half_a_character_in_the_settings_stays_as_it_is() {
    let original = r#"{"history": ["cut \ud83d", "\ud83d\ude00 \\ud83d"]}"#;
    let home = Home::with(&[(".claude.json", original)]);
    let said = home.apply(install::propose(&home.segue, "/bin/segue".as_ref(), &Default::default()).unwrap());
    assert!(
        !said.contains("problem") && home.read(".claude.json").contains(&original[1..original.len() - 1])
    );
    assert!(home.read(".claude.json").contains("mcpServers"));
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_hard_links_and_its_owner() {
    use std::os::unix::fs::{MetadataExt, chown};
    let home = Home::with(&[(".claude.json", "{}"), (".gemini/settings.json", "{}")]);
    let at = |name: &str| home.scratch.env.home().join(name);
    std::fs::hard_link(at(".gemini/settings.json"), at("dotfile")).unwrap();
    // Only root can give files away. For anyone else the owner is the same throughout.
    for name in ["", ".claude.json", ".gemini", "dotfile"] {
        chown(at(name), Some(4321), Some(4321)).ok();
    }
    home.apply(install::propose(&home.segue, "/bin/segue".as_ref(), &Default::default()).unwrap());
    assert!(home.read("dotfile").contains("mcpServers"));
    let owner = |path: &camino::Utf8Path| path.metadata().unwrap().uid();
    for file in home.scratch.files() {
        assert_eq!([owner(&file), owner(file.parent().unwrap())], [owner(&at("")); 2], "{file}");
    }
    home.apply(install::propose_removal(&home.segue, &Default::default()).unwrap());
    assert_eq!(home.read("dotfile"), "{}");
}
