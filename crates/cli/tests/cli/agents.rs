//! Naming agents, and declaring one in the settings.

use testkit::Chat;

use crate::Home;

const FORK: &str =
    "[[agent]]\nname = 'tau'\nformat = 'pi'\nfolder = '~/fork/.pi/agent'\nresume = 'tau-cli --open {id}'\n";

#[test]
fn a_declared_fork_is_listed_resumed_and_followed_under_its_own_name() {
    let home = Home::default();
    home.0.write(".config/segue/config.toml", FORK);
    let original = Chat::new(&home.path().join("fork"), "a", "2020-01-01", home.0.env.cwd())
        .ask("Fix the cart")
        .say("Done.");
    assert_eq!(home.json(&["search", "cart", "--agent", "tau"])[0]["provider"], "tau");
    assert_eq!(home.json(&["info", original.path.as_str()])["provider"], "tau");
    assert!(home.run(&["info", "tau:a"]).to_string().contains("tau-cli --open a"));

    let copy = home.json(&["convert", "tau:a", "--to", "pi"]);
    assert!(copy["path"].as_str().unwrap().starts_with(home.path().join(".pi").as_str()), "{copy}");
    let back = home.json(&["convert", &format!("pi:{}", copy["id"].as_str().unwrap()), "--to", "tau-cli"]);
    assert_eq!((&back["provider"], &back["id"]), (&"tau".into(), &"a".into()));

    let other = Chat::new(home.path(), "b", "2020-01-02", home.0.env.cwd()).ask("Ship it").say("Shipped.");
    let copy = home.json(&["convert", other.path.as_str(), "--to", "tau"]);
    assert!(copy["path"].as_str().unwrap().starts_with(home.path().join("fork").as_str()), "{copy}");
}

#[test]
fn a_declaration_that_cannot_work_is_refused() {
    let home = Home::default();
    for (right, wrong, cause) in [
        ("'tau'", "'codex'", "is already an agent's"),
        ("'pi'", "'emacs'", "must be one of: claude"),
        (" {id}", "", "must be a command with {id} or {path}"),
    ] {
        home.0.write(".config/segue/config.toml", FORK.replace(right, wrong));
        let run = home.run(&["list"]);
        assert!(run.code == 1 && run.stderr.contains(cause), "{run}");
    }
}

#[test]
fn the_name_of_a_program_stands_for_its_agent() {
    let home = Home::with(&["deepseek/tools"]);
    assert_eq!(home.json(&["list", "--agent", "DSH"])[0]["provider"], "deepseek");
    assert_eq!(home.json(&["info", "dsh"])["provider"], "deepseek");
    assert_eq!(home.json(&["info", "dsh:session-f27"])["provider"], "deepseek");
    home.0.write(".config/segue/config.toml", "hide = ['dsh']");
    assert!(!home.run(&["list"]).stdout.contains("deepseek"));
}

#[cfg(unix)]
#[test]
fn an_unknown_name_gets_the_installed_agents_first() {
    let home = Home::default();
    home.install("mimo", "");
    let run = home.run(&["convert", "latest", "--to", "emacs"]);
    assert!(
        run.code == 2 && run.stderr.contains("choose one of: mimocode\n  Not installed: claude, codex"),
        "{run}"
    );
}

#[test]
fn a_server_that_is_off_stays_off_in_cline_and_back() {
    let home = Home::default();
    home.0.write(
        ".pi/agent/mcp.json",
        r#"{"mcpServers": {"docs": {"url": "https://docs.example", "enabled": false}}}"#,
    );
    home.json(&["carry", "mcp", "--from", "pi", "--to", "cline"]);
    home.json(&["carry", "mcp", "--from", "cline", "--to", "omp"]);
    let server = |file: &str| {
        let settings: serde_json::Value =
            serde_json::from_slice(&std::fs::read(home.path().join(file)).unwrap()).unwrap();
        settings["mcpServers"]["docs"].to_string()
    };
    let (cline, omp) =
        (server(".cline/data/settings/cline_mcp_settings.json"), server(".omp/agent/mcp.json"));
    assert_eq!(cline, r#"{"type":"streamableHttp","url":"https://docs.example","disabled":true}"#);
    assert_eq!(omp, r#"{"type":"http","url":"https://docs.example","enabled":false}"#);
}
