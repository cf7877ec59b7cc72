//! The agents that this build knows. Nothing else in the workspace names one.

use session_core::agent::Agent;

/// Every agent whose feature is on.
pub static AGENTS: &[&Agent] = &[
    #[cfg(feature = "claude")]
    &adapter_claude::CLAUDE,
    #[cfg(feature = "codex")]
    &adapter_codex::CODEX,
    #[cfg(feature = "gemini")]
    &adapter_gemini::GEMINI,
    #[cfg(feature = "opencode")]
    &adapter_opencode::OPENCODE,
    // The files of the next two start as Pi's do, so they are asked first whose a file is.
    #[cfg(feature = "deepseek")]
    &adapter_deepseek::DEEPSEEK,
    #[cfg(feature = "commandcode")]
    &adapter_commandcode::COMMAND_CODE,
    #[cfg(feature = "pi")]
    &adapter_pi::PI,
    #[cfg(feature = "copilot")]
    &adapter_copilot::COPILOT,
    #[cfg(feature = "qwen")]
    &adapter_qwen::QWEN,
    #[cfg(feature = "kimi")]
    &adapter_kimi::KIMI,
    #[cfg(feature = "vibe")]
    &adapter_vibe::VIBE,
    #[cfg(feature = "mimocode")]
    &adapter_opencode::MIMOCODE,
    #[cfg(feature = "hermes")]
    &adapter_hermes::HERMES,
    #[cfg(feature = "grok")]
    &adapter_grok::GROK,
    #[cfg(feature = "cline")]
    &adapter_cline::CLINE,
    #[cfg(feature = "kilo")]
    &adapter_opencode::KILO,
    #[cfg(feature = "omp")]
    &adapter_pi::OMP,
    #[cfg(feature = "jcode")]
    &adapter_jcode::JCODE,
    #[cfg(feature = "agentty")]
    &adapter_agentty::AGENTTY,
    #[cfg(feature = "antigravity")]
    &adapter_antigravity::ANTIGRAVITY,
    #[cfg(feature = "cursor")]
    &adapter_cursor::CURSOR,
    #[cfg(feature = "vscode")]
    &adapter_vscode::VSCODE,
    #[cfg(feature = "droid")]
    &adapter_droid::DROID,
    #[cfg(feature = "crush")]
    &adapter_crush::CRUSH,
    #[cfg(feature = "kiro")]
    &adapter_kiro::KIRO,
    #[cfg(feature = "cowork")]
    &adapter_claude::COWORK,
];
