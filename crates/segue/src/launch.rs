use std::fmt;

use camino::Utf8Path;
use session_core::env::Command;
use session_core::text::shell_word;

use crate::{Result, Session};

/// How to start an agent.
#[derive(Debug, Clone, Default)]
pub struct LaunchOptions {
    /// Turn its approval prompts off.
    pub yolo: bool,
    /// More arguments for it.
    pub arguments: Vec<String>,
}

/// The command that resumes a session. It displays as a line to paste into a POSIX shell.
///
/// ```
/// use segue::core::env::Command;
/// let command = Command { cwd: Some("/my shop".into()), ..Command::new(["pi", "--session", "1"]) };
/// assert_eq!(segue::Launch(command).to_string(), "cd '/my shop' && pi --session 1");
/// ```
#[derive(Debug, Clone)]
pub struct Launch(pub Command);

impl Session {
    /// The command that resumes it in `workspace`.
    pub fn launch(&self, workspace: Option<&Utf8Path>, options: &LaunchOptions) -> Result<Launch> {
        let installation = &self.installation;
        let launcher = installation.agent.launcher().ok_or_else(|| installation.cannot("start"))?;
        let mut command = Command::new(launcher.resume(&installation.env, &self.locator));
        let bypass = launcher.bypass_approvals().iter().filter(|_| options.yolo);
        command.argv.extend(bypass.map(|flag| flag.to_string()).chain(options.arguments.iter().cloned()));
        command.vars.extend(installation.root.iter().map(|root| (root.var.0.into(), root.var.1.to_string())));
        // A relative workspace could pass for an option of `cd`.
        command.cwd = workspace.map(|workspace| installation.env.cwd().join(workspace));
        Ok(Launch(command))
    }
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Command { argv, cwd, vars, .. } = &self.0;
        cwd.iter().try_for_each(|cwd| write!(f, "cd {} && ", shell_word(cwd.as_str())))?;
        vars.iter().try_for_each(|(name, value)| write!(f, "{name}={} ", shell_word(value)))?;
        f.write_str(&argv.iter().map(|word| shell_word(word)).collect::<Vec<_>>().join(" "))
    }
}
