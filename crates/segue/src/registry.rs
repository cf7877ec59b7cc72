//! The agents that this build knows. Nothing else in the workspace names one.

use session_core::agent::Agent;

/// Every agent whose feature is on.
pub static AGENTS: &[&dyn Agent] = &[
    #[cfg(feature = "claude")]
    &adapter_claude::Claude,
    #[cfg(feature = "codex")]
    &adapter_codex::Codex,
    #[cfg(feature = "gemini")]
    &adapter_gemini::Gemini,
    #[cfg(feature = "opencode")]
    &adapter_opencode::OpenCode,
    // Its files start as Pi's do, so it is asked first whose a file is.
    #[cfg(feature = "commandcode")]
    &adapter_commandcode::CommandCode,
    #[cfg(feature = "pi")]
    &adapter_pi::Pi,
    #[cfg(feature = "mimocode")]
    &adapter_opencode::MimoCode,
    #[cfg(feature = "hermes")]
    &adapter_hermes::Hermes,
    #[cfg(feature = "grok")]
    &adapter_grok::Grok,
    #[cfg(feature = "jcode")]
    &adapter_jcode::Jcode,
    #[cfg(feature = "agentty")]
    &adapter_agentty::Agentty,
    #[cfg(feature = "antigravity")]
    &adapter_antigravity::Antigravity,
];
