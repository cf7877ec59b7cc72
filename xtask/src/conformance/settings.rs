//! What makes every agent a signed-in user of the stand-in model, with updates and telemetry off.

use camino::Utf8Path;
use serde_json::json;

pub const KEY: &str = "no-key-is-needed-on-loopback";

pub fn variables(url: &str, home: &Utf8Path) -> Vec<(String, String)> {
    let temporary = home.join(".cache");
    let values = [
        ("HOME", home.as_str()),
        ("LANG", "C.UTF-8"),
        ("SHELL", "/bin/bash"),
        ("TERM", "xterm-256color"),
        ("ANTHROPIC_API_KEY", KEY),
        ("ANTHROPIC_BASE_URL", url),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("CLAUDE_CODE_TMPDIR", temporary.as_str()),
        ("DISABLE_AUTOUPDATER", "1"),
        ("CODEX_API_KEY", KEY),
        ("GEMINI_API_KEY", KEY),
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ("GOOGLE_GEMINI_BASE_URL", url),
        ("MIMOCODE_ENABLE_ANALYSIS", "false"),
        ("PI_OFFLINE", "1"),
        ("npm_config_offline", "true"),
    ];
    let downloads = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"].into_iter();
    let switches =
        downloads.flat_map(|what| ["OPENCODE", "MIMOCODE"].map(|agent| format!("{agent}_DISABLE_{what}")));
    let values = values.into_iter().map(|(name, value)| (name.into(), value.into()));
    values.chain(switches.map(|name| (name, "1".into()))).collect()
}

/// Paths within HOME, and their content.
pub fn files(url: &str) -> Vec<(&'static str, String)> {
    let api = format!("{url}/v1");
    let codex = format!(
        "openai_base_url = '{api}'\ncheck_for_update_on_startup = false\nanalytics.enabled = false\n"
    );
    // Grok turns to its built-in models for side requests.
    let grok_models = ["stand-in", "grok-4.5", "grok-4.6"].map(|model| {
        format!(
            "[model.'{model}']\nmodel = '{model}'\nbase_url = '{api}'\napi_key = '{KEY}'\n\
             api_backend = 'chat_completions'\n"
        )
    });
    let grok = format!(
        "[models]\ndefault = 'stand-in'\n[cli]\nauto_update = false\n\
         [features]\nremote_fetch = false\ntelemetry = false\nturn_summary = false\n{}",
        grok_models.concat()
    );
    let opencode = json!({
        "model": "anthropic/claude-sonnet-4-5",
        "permission": "allow",
        "provider": {"anthropic": {"options": {"baseURL": api}}},
    });
    let gemini = json!({
        "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
        "model": {"name": "gemini-3-flash-preview"},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    });
    let pi = json!({
        "defaultProvider": "anthropic",
        "defaultModel": "claude-opus-5-5",
        "compaction": {"keepRecentTokens": 1},
    });
    let hermes = json!({
        "model": {"provider": "custom", "default": "stand-in", "base_url": api, "api_key": KEY, "context_length": 200_000},
        "model_catalog": {"enabled": false},
        "security": {"allow_lazy_installs": false, "tirith_enabled": false},
    });
    let documents = [
        (".claude.json", json!({"hasCompletedOnboarding": true})),
        (".codex/auth.json", json!({"OPENAI_API_KEY": KEY})),
        (".config/mimocode/mimocode.json", opencode.clone()),
        (".config/opencode/opencode.json", opencode),
        (".gemini/settings.json", gemini),
        (".hermes/config.yaml", hermes),
        (".pi/agent/models.json", json!({"providers": {"anthropic": {"baseUrl": url}}})),
        (".pi/agent/settings.json", pi),
    ];
    let documents = documents.into_iter().map(|(path, document)| (path, document.to_string()));
    documents.chain([(".codex/config.toml", codex), (".grok/config.toml", grok)]).collect()
}
