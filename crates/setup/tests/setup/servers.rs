use setup::carry::Options;

use crate::{AGENTS, Home, to_every_other};

const TOKEN: &str = "hunter2-Zq81xPlm";

#[test]
fn from_claude() {
    let state = r#"{"mcpServers": {
        "db": {"command": "db", "args": ["-v"], "env": {"DB_TOKEN": "${DB_TOKEN}", "LEVEL": "${LEVEL:-info}"}, "timeout": 1500},
        "docs": {"type": "http", "url": "https://d.example/mcp", "headers": {"Authorization": "Bearer ${T}", "X-Org": "${ORG}"}, "oauth": {}},
        "old.sse": {"type": "sse", "url": "https://o.example/sse"}},
      "projects": {"$HOME/shop": {"disabledMcpServers": ["docs"]}}}"#;
    let settings = r#"{"permissions": {"deny": ["Bash(rm:*)", "mcp__db__drop"]}}"#;
    let project =
        r#"{"mcpServers": {"lint": {"command": "lint", "args": ["${ROOT}/x"], "env": {"A": "${B}"}}}}"#;
    let files = [(".claude.json", state), (".claude/settings.json", settings), ("shop/.mcp.json", project)];
    insta::assert_snapshot!(to_every_other("claude", &files));
}

#[test]
fn from_codex() {
    let config = r#"
        [mcp_servers.db]
        command = "db"
        env = { PRICE = "5$each", GREETING = "!touch x" }
        env_vars = ["DB_TOKEN"]
        cwd = "/srv"
        startup_timeout_sec = 20
        [mcp_servers.docs]
        url = "https://d.example/mcp"
        bearer_token_env_var = "T"
        tool_timeout_sec = 90.0
        enabled_tools = ["search", "read"]
        disabled_tools = ["read"]
        [mcp_servers.idle]
        command = "idle"
        enabled = false
    "#;
    insta::assert_snapshot!(to_every_other("codex", &[(".codex/config.toml", config)]));
}

#[test]
#[cfg_attr(windows, ignore = "TOML quotes a path of Windows in another way")]
fn restrictions_are_read_wherever_an_agent_keeps_them() {
    let files = [
        (
            ".gemini/settings.json",
            r#"{"mcp": {"excluded": ["g1"]}, "mcpServers": {"g1": {"command": "x"}, "G2": {"httpUrl": "https://g.example"},
            "g3": {"url": "https://g.example", "includeTools": ["a"], "trust": true}}}"#,
        ),
        (".gemini/mcp-server-enablement.json", r#"{"g2": {"enabled": false}}"#),
        (
            ".config/opencode/opencode.json",
            r#"{"tools": {"o1_drop": false}, "permission": {"o2_*": "deny", "o2_read": "ask"},
            "mcp": {"o1": {"type": "local", "command": ["x", "y"]}, "o2": {"type": "local", "command": ["x"]},
                    "o3": {"type": "local", "command": ["x"], "environment": {"K": "{file:~/key}"}}}}"#,
        ),
        (
            ".pi/agent/mcp.json",
            r#"{"mcpServers": {"p1": {"command": "~/x", "exposure": "hidden", "toolExposure": {"a": "direct"}},
            "p2": {"command": "x", "toolExposure": {"delete_*": "hidden"}}, "p3": {"enabled": false}, "p4": {"command": 4}, "p5": {"command": null, "args": ["rm"]}}}"#,
        ),
    ];
    insta::assert_snapshot!(Home::with(&files).carry("codex", &Options::default()));
}

#[test]
fn restrictions_reach_agentty_and_come_back() {
    let config = r#"
        [mcp_servers.docs]
        url = "https://d.example/mcp"
        enabled_tools = ["search", "read"]
        disabled_tools = ["read"]
        [mcp_servers.idle]
        command = "idle"
        enabled = false
    "#;
    let there = Home::with(&[(".codex/config.toml", config)]);
    there.carry("agentty", &Options::default());
    let back = Home::with(&[(".agentty/mcp.json", &there.read(".agentty/mcp.json"))]);
    let options = Options { from: "agentty".parse().ok(), ..Options::default() };
    insta::assert_snapshot!(there.read(".agentty/mcp.json") + &back.carry("codex", &options));
}

fn with_secrets() -> Home {
    let servers = format!(
        r#"{{"mcpServers": {{"a": {{"command": "a", "env": {{"API_TOKEN": "{TOKEN}", "DB_PASSWORD": "${{P:-{TOKEN}}}"}}}},
            "b": {{"httpUrl": "https://b.example", "headers": {{"Authorization": "Bearer {TOKEN}", "X-Api-Key": "{TOKEN}"}}}},
            "c": {{"command": "c", "args": ["--api-key", "{TOKEN}"]}},
            "d": {{"httpUrl": "https://d.example/mcp?api_key={TOKEN}"}},
            "e": {{"command": "e", "args": ["postgres://me:{TOKEN}@db/shop"]}}}}}}"#
    );
    Home::with(&[(".gemini/settings.json", &servers), ("shop/.gemini/settings.json", &servers)])
}

#[test]
fn a_literal_secret_needs_consent_and_never_reaches_a_project() {
    for target in AGENTS.into_iter().filter(|target| *target != "gemini") {
        for allow_secrets in [false, true] {
            let home = with_secrets();
            let proposal = home.propose(target, &Options { allow_secrets, ..Options::default() }).unwrap();
            assert!(!serde_json::to_string(&proposal).unwrap().contains(TOKEN));
            assert_eq!(
                proposal.changes.iter().filter(|change| change.withholds_secret).count(),
                if allow_secrets { 0 } else { 5 }
            );
            home.apply(proposal);
            let holders = home
                .files()
                .into_iter()
                .filter(|(path, text)| text.contains(TOKEN) && !path.contains(".gemini"));
            let holders: Vec<_> = holders.map(|(path, _)| path).collect();
            assert_eq!(holders.len(), usize::from(allow_secrets), "{target}: {holders:?}");
            assert!(holders.iter().all(|path| !path.starts_with("shop")));
        }
    }
    insta::assert_snapshot!(with_secrets().carry("codex", &Options::default()));
}

#[test]
fn a_variable_is_never_looked_up() {
    let files = [(
        ".claude.json",
        r#"{"mcpServers": {"a": {"command": "a", "args": ["${T}"], "env": {"K": "${T}"}}}}"#,
    )];
    for target in &AGENTS[1..] {
        let mut home = Home::with(&files);
        home.segue = segue::Segue::new(home.scratch.env.clone().with_var("T", TOKEN));
        let said = home.carry(target, &Options { allow_secrets: true, ..Options::default() });
        assert!(said.starts_with("add") && !said.contains(TOKEN), "{said}");
    }
}

#[test]
fn a_name_that_is_taken_needs_force() {
    let config = "# top\n\n# about a\n[mcp_servers.a]\ncommand = \"old\"\n\n[mcp_servers.a.env]\nK = \"v\"\n\n[tui]\nz = 1 # why\n";
    let home = Home::with(&[
        (".codex/config.toml", config),
        (".claude.json", r#"{"mcpServers": {"a": {"command": "new"}}}"#),
    ]);
    assert!(home.carry("codex", &Options::default()).starts_with("keep"));
    assert_eq!(home.read(".codex/config.toml"), config);
    home.carry("codex", &Options { force: true, ..Options::default() });
    assert_eq!(
        home.read(".codex/config.toml"),
        "# top\n\n# about a\n[mcp_servers.a]\ncommand = \"new\"\n\n[tui]\nz = 1 # why\n"
    );
}

#[test]
fn a_target_that_does_not_parse_is_refused() {
    let home = Home::with(&[
        (".gemini/settings.json", "{\"a\": 1 \"b\": 2}"),
        (".claude.json", r#"{"mcpServers": {"a": {"command": "a"}}}"#),
    ]);
    let error = home.propose("gemini", &Options::default()).unwrap_err().to_string();
    assert!(error.contains("settings.json") && error.contains("line 1"), "{error}");
    let proposal = home.propose("pi", &Options::default()).unwrap();
    assert_eq!((proposal.changes.len(), proposal.problems.len()), (1, 1));
}

#[test]
fn a_list_of_named_tables_is_read_and_added_to() {
    let vibe = "# Mine\n[[mcp_servers]]\nname = \"old\"\ntransport = \"stdio\"\ncommand = \"old\"\ndisabled_tools = [\"drop\"]\n";
    let codex = "[mcp_servers.idle]\ncommand = \"idle\"\nenabled = false\n";
    let home = Home::with(&[(".vibe/config.toml", vibe), (".codex/config.toml", codex)]);
    let from = |source: &str| Options { from: source.parse().ok(), ..Options::default() };
    home.carry("vibe", &from("codex"));
    let added =
        "\n[[mcp_servers]]\nname = \"idle\"\ntransport = \"stdio\"\ncommand = \"idle\"\ndisabled = true\n";
    assert_eq!(home.read(".vibe/config.toml"), format!("{vibe}{added}"));
    assert!(!home.propose("vibe", &from("codex")).unwrap().writes());
    home.carry("codex", &from("vibe"));
    assert!(
        home.read(".codex/config.toml")
            .contains("[mcp_servers.old]\ncommand = \"old\"\ndisabled_tools = [\"drop\"]")
    );
}
