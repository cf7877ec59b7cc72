//! What makes every agent a signed-in user of the stand-in model, with updates and telemetry off.

use camino::Utf8Path;
use serde_json::json;

pub const KEY: &str = "no-key-is-needed-on-loopback";

pub fn variables(url: &str, home: &Utf8Path) -> Vec<(String, String)> {
    let (temporary, api) = (home.join(".cache"), format!("{url}/v1"));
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
        ("COPILOT_AUTO_UPDATE", "false"),
        ("COPILOT_MODEL", "stand-in"),
        ("COPILOT_OFFLINE", "true"),
        ("COPILOT_PROVIDER_API_KEY", KEY),
        ("COPILOT_PROVIDER_BASE_URL", &api),
        ("COPILOT_PROVIDER_MAX_OUTPUT_TOKENS", "16000"),
        ("COPILOT_PROVIDER_MAX_PROMPT_TOKENS", "200000"),
        ("KIMI_CODE_NO_AUTO_UPDATE", "1"),
        ("KIMI_CODE_TRUST_WORKSPACE", "1"),
        ("KIMI_DISABLE_TELEMETRY", "1"),
        ("KIMI_MODEL_API_KEY", KEY),
        ("KIMI_MODEL_BASE_URL", &api),
        ("KIMI_MODEL_MAX_CONTEXT_SIZE", "200000"),
        ("KIMI_MODEL_NAME", "stand-in"),
        ("KIMI_MODEL_PROVIDER_TYPE", "openai"),
        ("STAND_IN_API_KEY", KEY),
        ("GEMINI_API_KEY", KEY),
        ("GEMINI_CLI_TRUST_WORKSPACE", "true"),
        ("GOOGLE_GEMINI_BASE_URL", url),
        ("MIMOCODE_ENABLE_ANALYSIS", "false"),
        ("PI_OFFLINE", "1"),
        ("CLINE_API_KEY", KEY),
        ("CLINE_NO_AUTO_UPDATE", "1"),
        ("CLINE_PROVIDER", "openai-compatible"),
        ("CLINE_SESSION_BACKEND_MODE", "local"),
        ("DEEPSEEK_API_KEY", KEY),
        ("DEEPSEEK_BASE_URL", url),
        ("DSH_PERMISSION_MODE", "danger-full-access"),
        ("DSH_TELEMETRY_DISABLED", "1"),
        ("JCODE_NO_TELEMETRY", "1"),
        ("JCODE_RUNTIME_DIR", temporary.as_str()),
        ("KILO_DISABLE_PRESENCE", "1"),
        ("KILO_DISABLE_SESSION_INGEST", "1"),
        ("KILO_TELEMETRY_LEVEL", "off"),
        ("npm_config_offline", "true"),
    ];
    let downloads = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"].into_iter();
    let switches = downloads
        .flat_map(|what| ["OPENCODE", "MIMOCODE", "KILO"].map(|agent| format!("{agent}_DISABLE_{what}")));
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
    // Qwen Code's background requests would use up a script's steps.
    let qwen = json!({
        "general": {"enableAutoUpdate": false},
        "memory": {"enableManagedAutoMemory": false, "enableManagedAutoDream": false},
        "model": {"name": "stand-in", "generationConfig": {"contextWindowSize": 200_000}},
        "privacy": {"usageStatisticsEnabled": false},
        "security": {"auth": {"selectedType": "openai", "apiKey": KEY, "baseUrl": api}},
    });
    let vibe = format!(
        "active_model = 'stand-in'\nenable_telemetry = false\nenable_update_checks = false\n\
         [[providers]]\nname = 'local'\napi_base = '{api}'\napi_key_env_var = 'STAND_IN_API_KEY'\n\
         [[models]]\nname = 'stand-in'\nalias = 'stand-in'\nprovider = 'local'\n"
    );
    let cline = json!({"version": 1, "lastUsedProvider": "openai-compatible", "providers": {"openai-compatible": {
        "settings": {"provider": "openai-compatible", "apiKey": KEY, "model": "stand-in", "baseUrl": api},
        "updatedAt": "2026-12-01T10:00:00.000Z", "tokenSource": "manual",
    }}});
    // Its usual edits need a hash that only its own read gives, and its usual compaction writes no summary.
    let omp = json!({
        "modelRoles": {"default": "anthropic/claude-sonnet-4-5"},
        "startup": {"checkUpdate": false, "setupWizard": false},
        "edit": {"mode": "replace"},
        "compaction": {"methodOrder": ["soft"], "keepRecentTokens": 1, "thresholdTokens": 150_000, "autoContinue": false},
    });
    let jcode = format!(
        "[provider]\ndefault_provider = 'local'\ndefault_model = 'stand-in'\n\
         [providers.local]\ntype = 'openai-compatible'\nbase_url = '{api}'\nauth = 'none'\n\
         default_model = 'stand-in'\nrequires_api_key = false\n\
         [[providers.local.models]]\nid = 'stand-in'\ncontext_window = 200000\n"
    );
    // The harness would upload its whole log, compacted turns too, and would rather prune results than compact.
    let deepseek = json!([
        {"id": "session-log-deepseek", "config": {"enabled": false}},
        {"id": "tool-result-pruner", "disabled": true},
        {"id": "compaction-basic", "config": {"retainTokens": 1}},
    ]);
    let documents = [
        (".qwen/settings.json", qwen),
        (".dsh/cordis.patch.yml", deepseek),
        (".cline/data/settings/providers.json", cline),
        (".config/kilo/kilo.json", opencode.clone()),
        (".omp/agent/config.yml", omp),
        (".omp/agent/models.yml", json!({"providers": {"anthropic": {"baseUrl": url, "apiKey": KEY}}})),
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
    documents
        .chain([
            (".codex/config.toml", codex),
            (".grok/config.toml", grok),
            (".vibe/config.toml", vibe),
            (".jcode/config.toml", jcode),
        ])
        .collect()
}
