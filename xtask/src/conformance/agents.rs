//! The real agents: their pinned releases, headless commands and tools.

use serde_json::{Value, json};

use super::api::Call;

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum Agent {
    Claude,
    Codex,
    Gemini,
    OpenCode,
    Pi,
    Grok,
    Hermes,
    MimoCode,
    OpenCode2,
    Copilot,
    Qwen,
    Kimi,
    Vibe,
    DeepSeek,
    Kilo,
    Cline,
    Jcode,
    Omp,
}

use Agent::*;

const IS_ARM: bool = cfg!(target_arch = "aarch64");
const CLINE_PACKAGE: &str = if IS_ARM { "@cline/cli-linux-arm64" } else { "@cline/cli-linux-x64" };
const JCODE_PACKAGE: &str = if IS_ARM { "@1jehuang/jcode-linux-arm64" } else { "@1jehuang/jcode-linux-x64" };

#[derive(Debug, Clone, Copy)]
pub struct Release {
    pub name: &'static str,
    pub program: &'static str,
    /// Its name in the registry that [`Agent::installer`] uses.
    pub package: &'static str,
    pub pinned: &'static str,
}

/// What installs an agent's package.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Installer {
    Npm,
    /// npm, for a package whose install scripts download something or are not needed.
    NpmWithoutScripts,
    Pip,
}

/// How an agent is made to compact without a terminal.
#[derive(Debug, Clone, Copy)]
pub enum Compaction {
    Command(&'static str),
    /// It compacts by itself once the model reports this many tokens.
    Usage(usize),
}

impl Agent {
    /// In place of a session's id: the one that a main agent itself takes for the folder's latest.
    pub const LATEST: &str = "latest";
    pub const MAIN: [Self; 5] = [Claude, Codex, Gemini, OpenCode, Pi];

    /// The agents that are each paired with all the others among them.
    const FULLY_PAIRED: [Self; 9] = [Claude, Codex, Gemini, OpenCode, Pi, Grok, Hermes, MimoCode, OpenCode2];

    /// The agents that this one is paired with, if it is not fully paired: Claude Code, Codex and one more.
    pub fn partners(self) -> Option<[Self; 3]> {
        const THIRD: [Agent; 3] = [Gemini, OpenCode, Pi];
        (!Self::FULLY_PAIRED.contains(&self)).then(|| [Claude, Codex, THIRD[self as usize % THIRD.len()]])
    }

    pub fn installer(self) -> Installer {
        match self {
            Claude | Codex | Gemini | OpenCode | Pi | OpenCode2 => Installer::Npm,
            Hermes | Vibe | DeepSeek => Installer::Pip,
            _ => Installer::NpmWithoutScripts,
        }
    }

    pub fn release(self) -> Release {
        let (name, program, package, pinned) = match self {
            Claude => ("Claude Code", "claude", "@anthropic-ai/claude-code", "2.1.358"),
            Codex => ("Codex", "codex", "@openai/codex", "0.177.4"),
            Gemini => ("Gemini CLI", "gemini", "@google/gemini-cli", "0.72.0"),
            OpenCode => ("OpenCode", "opencode", "opencode-ai", "1.19.5"),
            Pi => ("Pi", "pi", "@earendil-works/pi-coding-agent", "1.11.0"),
            Grok => ("Grok", "grok", "@xai-official/grok", "1.0.41"),
            Hermes => ("Hermes", "hermes", "hermes-agent", "0.19.0"),
            MimoCode => ("MiMoCode", "mimo", "@mimo-ai/cli", "0.1.15"),
            OpenCode2 => ("OpenCode 2", "opencode", "@opencode/cli", "2.2.5"),
            Copilot => ("Copilot CLI", "copilot", "@github/copilot", "1.0.102"),
            Qwen => ("Qwen Code", "qwen", "@qwen-code/qwen-code", "0.24.4"),
            Kimi => ("Kimi Code", "kimi", "@moonshot-ai/kimi-code", "2.11.1"),
            Vibe => ("Mistral Vibe", "vibe", "mistral-vibe", "3.2.10"),
            Cline => ("Cline", "cline", CLINE_PACKAGE, "3.0.76"),
            DeepSeek => ("DeepSeek Harness", "dsh", "deepseek-harness-runtime-bin", "0.2.1rc2"),
            Kilo => ("Kilo", "kilo", "@kilocode/cli", "7.7.7"),
            Omp => ("oh-my-pi", "omp", "@oh-my-pi/pi-coding-agent", "18.2.3"),
            // This release of the package holds jcode 0.67.1.
            Jcode => ("jcode", "jcode", JCODE_PACKAGE, "1.1.0"),
        };
        Release { name, program, package, pinned }
    }

    /// Its name in `--agents` and in folders.
    pub fn key(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// Its name in segue, which has one for both versions of OpenCode.
    pub fn id(self) -> String {
        if self == OpenCode2 { OpenCode.key() } else { self.key() }
    }

    /// The arguments for one turn, in a new session or the given one.
    pub fn turn<'a>(self, session: Option<&'a str>, prompt: &'a str) -> Vec<&'a str> {
        let (first, resume, last): (&[&str], &str, &[&str]) = match self {
            Claude => (&["--allowedTools=Bash,Read,Edit"], "--resume", &["-p"]),
            Codex => (&["exec", "--skip-git-repo-check", "--sandbox=danger-full-access"], "resume", &[]),
            Gemini => (&["--yolo"], "--resume", &["-p"]),
            OpenCode | MimoCode => (&["run"], "--session", &[]),
            OpenCode2 => (&["run", "--standalone"], "--session", &[]),
            Pi => (&[], "--session", &["-p"]),
            Grok => (&["--always-approve"], "--resume", &["-p"]),
            Hermes => (&["chat", "--yolo", "-Q"], "--resume", &["-q"]),
            Copilot => (&["--allow-all"], "--resume", &["-p"]),
            Qwen => (&["--yolo"], "--resume", &["-p"]),
            Kimi => (&["--model=__kimi_env_model__"], "--session", &["-p"]),
            Vibe => (&["--trust", "--auto-approve"], "--resume", &["-p"]),
            // Cline takes `--id` only on a terminal, so the stage resumes it over ACP.
            Cline => (&["--act"], "--id", &[]),
            DeepSeek => (&["--profile", "headless"], "--session-id", &[]),
            Kilo => (&["run", "--auto"], "--session", &[]),
            Omp => (&[], "--resume", &["-p"]),
            Jcode => (&["--no-update"], "--resume", &["run"]),
        };
        let resume = match (session, self) {
            (None, _) => Vec::new(),
            (Some(Self::LATEST), Codex) => vec![resume, "--last"],
            (Some(Self::LATEST), Claude | OpenCode | Pi) => vec!["--continue"],
            (Some(id), _) => vec![resume, id],
        };
        [first, &resume, last, &[prompt]].concat()
    }

    pub fn compaction(self) -> Option<Compaction> {
        match self {
            Claude | Copilot => Some(Compaction::Command("/compact")),
            Qwen => Some(Compaction::Command("/compress")),
            Kimi => Some(Compaction::Usage(195_000)),
            Vibe => Some(Compaction::Usage(203_000)),
            OpenCode | OpenCode2 | Omp => Some(Compaction::Usage(195_000)),
            Pi | DeepSeek | Kilo => Some(Compaction::Usage(995_000)),
            Codex | Gemini | Grok | Hermes | MimoCode | Cline | Jcode => None,
        }
    }

    pub fn shell(self, command: &str) -> Call {
        let described = json!({"command": command, "description": "Print a file"});
        match self {
            Claude | Kimi => call("Bash", described),
            // Qwen Code can lose the output of a command that ends at once.
            Qwen => call("run_shell_command", json!({"command": format!("{command}; sleep 0.2")})),
            Codex => script("exec_command", &json!({"cmd": command})),
            Gemini => call("run_shell_command", described),
            OpenCode | MimoCode | Copilot | Vibe | Kilo | DeepSeek => call("bash", described),
            Cline => call("run_commands", json!({"commands": [command]})),
            Omp => call("bash", json!({"i": "Printing a file", "command": command})),
            Jcode => call("bash", json!({"intent": "Print a file", "command": command})),
            OpenCode2 => call("shell", json!({"command": command})),
            Pi => call("bash", json!({"command": command})),
            Grok => call("run_terminal_command", described),
            Hermes => call("terminal", json!({"command": command})),
        }
    }

    pub fn read(self, path: &str) -> Call {
        let (name, key) = match self {
            Claude => ("Read", "file_path"),
            Codex => return self.shell(&format!("cat '{path}'")),
            Gemini | Qwen => ("read_file", "file_path"),
            Copilot => ("view", "path"),
            Kimi => ("Read", "path"),
            Cline => return call("read_files", json!({"files": [{"path": path}]})),
            OpenCode | Kilo => ("read", "filePath"),
            MimoCode | DeepSeek | Jcode => ("read", "file_path"),
            OpenCode2 | Pi | Omp => ("read", "path"),
            Grok => ("read_file", "target_file"),
            Hermes | Vibe => ("read_file", "path"),
        };
        call(name, json!({key: path}))
    }

    /// Replaces one line.
    pub fn edit(self, path: &str, old: &str, new: &str) -> Call {
        let usual = json!({"file_path": path, "old_string": old, "new_string": new});
        match self {
            Claude => call("Edit", usual),
            Codex => {
                let patch =
                    format!("*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch");
                script("apply_patch", &patch.into())
            }
            Gemini => call(
                "replace",
                json!({"file_path": path, "instruction": "Set it", "old_string": old, "new_string": new}),
            ),
            OpenCode | Kilo => call("edit", json!({"filePath": path, "oldString": old, "newString": new})),
            OpenCode2 => call("edit", json!({"path": path, "oldString": old, "newString": new})),
            MimoCode | Qwen | Vibe | DeepSeek | Jcode => call("edit", usual),
            Copilot => call("edit", json!({"path": path, "old_str": old, "new_str": new})),
            Kimi => call("Edit", json!({"path": path, "old_string": old, "new_string": new})),
            Cline => call("editor", json!({"path": path, "old_text": old, "new_text": new})),
            Omp => call("edit", json!({"path": path, "old_string": old, "new_string": new})),
            Pi => call("edit", json!({"path": path, "edits": [{"oldText": old, "newText": new}]})),
            Grok => call("search_replace", usual),
            Hermes => {
                call("patch", json!({"mode": "replace", "path": path, "old_string": old, "new_string": new}))
            }
        }
    }
}

impl std::fmt::Display for Agent {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.write_str(self.release().name)
    }
}

fn call(name: &'static str, input: Value) -> Call {
    Call { name, input }
}

/// Codex's model calls its tools from JavaScript.
fn script(tool: &str, input: &Value) -> Call {
    call("exec", format!("text(await tools.{tool}({input}));").into())
}
