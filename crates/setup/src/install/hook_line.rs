//! The command line that an agent runs as a hook.
//!
//! It always exits with 0: a status of 2 would block the prompt, and any other would be reported on each.

use camino::Utf8Path;
use segue::core::AgentId;
use segue::core::text::shell_word;

/// The shell that an agent runs its hooks in.
#[derive(Debug, Clone, Copy)]
pub enum Shell {
    Posix,
    PowerShell,
}

impl Shell {
    pub fn hook_line(self, program: &Utf8Path, agent: AgentId) -> String {
        let start = match self {
            Self::Posix => shell_word(program.as_str()).into_owned(),
            Self::PowerShell => {
                // PowerShell takes curly quotes for quotes too. Doubling one escapes it.
                let escaped = |c| std::iter::repeat_n(c, if "'‘’‚‛".contains(c) { 2 } else { 1 });
                format!("try {{ & '{}'", program.as_str().chars().flat_map(escaped).collect::<String>())
            }
        };
        start + &self.ending(agent)
    }

    fn ending(self, agent: AgentId) -> String {
        match self {
            Self::Posix => format!(" hook {agent} 2>/dev/null || true"),
            Self::PowerShell => format!(" hook {agent} }} catch {{}}; exit 0"),
        }
    }
}

/// Whether segue wrote this hook line for `agent`, for either shell.
pub fn is_ours(line: &str, agent: AgentId) -> bool {
    [Shell::Posix, Shell::PowerShell].iter().any(|shell| line.ends_with(&shell.ending(agent)))
}

#[test]
fn powershell_gets_the_call_operator_and_its_own_quoting() {
    let agent = AgentId::new("demo");
    let line = Shell::PowerShell.hook_line(r"C:\Users\O'Neil $x\segue.exe".as_ref(), agent);
    assert_eq!(line, r"try { & 'C:\Users\O''Neil $x\segue.exe' hook demo } catch {}; exit 0");
    assert!(is_ours(&line, agent) && !is_ours(&line, AgentId::new("other")));
}
