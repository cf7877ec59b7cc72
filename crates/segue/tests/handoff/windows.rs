//! The window is the one that the user declared, else the one in the agent's catalog, else the one in the table.

use segue::Segue;
use testkit::Scratch;

/// The agent's window, with these files and variables. A variable's name has no dot.
fn window(agent: &str, world: &[(&str, &str)]) -> usize {
    let scratch = Scratch::new();
    let mut env = scratch.env.clone();
    for (name, value) in world {
        if name.contains('.') {
            scratch.write(name, value);
        } else {
            env = env.with_var(name, value);
        }
    }
    let segue = Segue::new(env.clone());
    segue.agent(agent).unwrap().agent.writer.unwrap().profile(&env, env.cwd()).window
}

#[test]
fn claude_code() {
    let model = |name| ("ANTHROPIC_MODEL", name);
    let declared = ("CLAUDE_CODE_MAX_CONTEXT_TOKENS", "32768");
    let gateway =
        r#"{"env": {"ANTHROPIC_DEFAULT_OPUS_MODEL": "local", "CLAUDE_CODE_MAX_CONTEXT_TOKENS": 65536}}"#;
    let cases: [(&[_], _); 12] = [
        (&[], 400_000),
        (&[model("claude-sonnet-4-6")], 200_000),
        (&[model("us.anthropic.claude-opus-4-20250514-v1:0")], 200_000),
        (&[model("claude-sonnet-4-6[1m]")], 400_000),
        (&[model("claude-opus-9")], 400_000),
        (&[model("a-model-of-my-own")], 128_000),
        (&[model("a-model-of-my-own"), declared], 32_768),
        (&[declared], 32_768),
        (&[declared, ("shop/.claude/settings.json", gateway)], 65_536),
        (&[("CLAUDE_CODE_DISABLE_1M_CONTEXT", "1")], 200_000),
        (&[("CLAUDE_CODE_AUTO_COMPACT_WINDOW", "900k")], 900_000),
        (&[(".claude/settings.json", r#"{"autoCompactWindow": 150000}"#)], 150_000),
    ];
    for (world, expected) in cases {
        assert_eq!(window("claude", world), expected, "{world:?}");
    }
}

#[test]
fn codex() {
    let user = (".codex/config.toml", "model = 'next'");
    let catalog = r#"{"models": [{"slug": "next", "context_window": 300000, "max_context_window": 600000}]}"#;
    let catalog = (".codex/models_cache.json", catalog);
    let project = |text| ("shop/.codex/config.toml", text);
    let cases: [(&[_], _); 6] = [
        (&[], 272_000),
        (&[user], 128_000),
        (&[user, catalog], 300_000),
        (&[user, catalog, project("model_context_window = 32768")], 32_768),
        (&[user, catalog, project("model_context_window = 900000")], 600_000),
        (&[(".codex/config.toml", "model = 'openai/gpt-oss-120b'\nmodel_provider = 'groq'")], 131_072),
    ];
    for (world, expected) in cases {
        assert_eq!(window("codex", world), expected, "{world:?}");
    }
}

#[test]
fn opencode() {
    let user = (".config/opencode/opencode.json", r#"{"model": "groq/openai/gpt-oss-120b"}"#);
    let limit =
        |limit| format!(r#"{{"groq": {{"models": {{"openai/gpt-oss-120b": {{"limit": {limit}}}}}}}}}"#);
    let catalog = limit(r#"{"context": 90000, "input": 70000}"#);
    let catalog = (".cache/opencode/models.json", catalog.as_str());
    let project = format!(r#"{{"provider": {}}}"#, limit(r#"{"context": 32768, "output": 4096}"#));
    assert_eq!(window("opencode", &[user]), 131_072);
    assert_eq!(window("opencode", &[user, catalog]), 70_000);
    assert_eq!(window("opencode", &[user, catalog, ("shop/opencode.jsonc", &project)]), 32_768);
}

#[test]
fn pi() {
    let user =
        (".pi/agent/settings.json", r#"{"defaultProvider": "groq", "defaultModel": "openai/gpt-oss-120b"}"#);
    let catalog = r#"{"groq": {"models": [{"id": "openai/gpt-oss-120b", "contextWindow": 90000}]}}"#;
    let catalog = (".pi/agent/models-store.json", catalog);
    let declared = |text| (".pi/agent/models.json", text);
    let overridden =
        r#"{"providers": {"groq": {"modelOverrides": {"openai/gpt-oss-120b": {"contextWindow": 50000}}}}}"#;
    let local = r#"{"providers": {"local": {"models": [{"id": "a"}, {"id": "b", "contextWindow": 32768}]}}}"#;
    let cases: [(&[_], _); 5] = [
        (&[user], 131_072),
        (&[user, catalog], 90_000),
        (&[user, catalog, declared(overridden)], 50_000),
        (&[user, declared(local)], 131_072),
        (&[declared(local)], 32_768),
    ];
    for (world, expected) in cases {
        assert_eq!(window("pi", world), expected, "{world:?}");
    }
}

#[test]
fn gemini_cli() {
    assert_eq!(window("gemini", &[("GEMINI_MODEL", "auto")]), 1_048_576);
    assert!(
        window("gemini", &[(".gemini/settings.json", r#"{"model": {"name": "gemma-4-31b-it"}}"#)]) < 300_000
    );
}
