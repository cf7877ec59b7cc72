use std::fmt;

use camino::Utf8Path;
use session_core::agent::Locator;
use session_core::env::Command;
use session_core::text::{printable, shell_word};

use crate::{Installation, Result, Session};

/// How to start an agent.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct LaunchOptions {
    /// Turn its approval prompts off.
    pub yolo: bool,
    /// More arguments for it.
    pub arguments: Vec<String>,
}

impl LaunchOptions {
    /// The same, with [`yolo`](Self::yolo) set.
    pub fn with_yolo(self, yolo: bool) -> Self {
        Self { yolo, ..self }
    }

    /// The same, with [`arguments`](Self::arguments) set.
    pub fn with_arguments(self, arguments: Vec<String>) -> Self {
        Self { arguments, ..self }
    }
}

/// The command that resumes a session. It displays as a line to paste: into PowerShell on Windows, and
/// elsewhere into a POSIX shell.
///
/// ```
/// use segue::core::env::Command;
/// let command = Command { cwd: Some("/my shop".into()), ..Command::new(["pi", "--session", "1"]) };
/// assert_eq!(segue::Launch(command).for_posix(), "cd '/my shop' && pi --session 1");
/// ```
#[derive(Debug, Clone)]
pub struct Launch(pub Command);

impl Session {
    /// The command that resumes it in `workspace`.
    pub fn launch(&self, workspace: Option<&Utf8Path>, options: &LaunchOptions) -> Result<Launch> {
        self.installation.command(Some(&self.locator), workspace, options)
    }
}

impl Installation {
    /// The command that starts the agent on a new session in `workspace`.
    pub fn launch(&self, workspace: Option<&Utf8Path>, options: &LaunchOptions) -> Result<Launch> {
        self.command(None, workspace, options)
    }

    fn command(
        &self,
        session: Option<&Locator>,
        workspace: Option<&Utf8Path>,
        options: &LaunchOptions,
    ) -> Result<Launch> {
        let launcher = self.agent.launcher.ok_or_else(|| self.cannot("start"))?;
        let mut command = Command::new([self.agent.program]);
        command.argv.extend(session.into_iter().flat_map(|session| launcher.resume(&self.env, session)));
        let bypass = launcher.bypass_approvals.iter().filter(|_| options.yolo);
        command.argv.extend(bypass.map(|flag| flag.to_string()).chain(options.arguments.iter().cloned()));
        command.vars.extend(self.root.iter().map(|root| (root.var.0.into(), root.var.1.to_string())));
        // A relative workspace could pass for an option of `cd`.
        command.cwd = workspace.map(|workspace| self.env.cwd().join(workspace));
        Ok(Launch(command))
    }
}

impl Launch {
    /// As a line for a POSIX shell.
    pub fn for_posix(&self) -> String {
        let Command { argv, cwd, vars, .. } = &self.0;
        let cwd = cwd.iter().map(|cwd| format!("cd {} &&", shell_word(cwd.as_str())));
        let vars = vars.iter().map(|(name, value)| format!("{name}={}", shell_word(value)));
        cwd.chain(vars).chain(argv.iter().map(|word| shell_word(word).into())).collect::<Vec<_>>().join(" ")
    }

    /// As a line for PowerShell 5.1 or later.
    ///
    /// ```
    /// use segue::core::env::Command;
    /// let command = Command { cwd: Some("Jo's $(shop)".into()), ..Command::new(["pi", "--session", "1"]) };
    /// let line = "cd -LiteralPath 'Jo''s $(shop)' -ErrorAction Stop; & 'pi' '--session' '1'";
    /// assert_eq!(segue::Launch(command).for_powershell(), line);
    /// ```
    pub fn for_powershell(&self) -> String {
        let Command { argv, cwd, vars, .. } = &self.0;
        let cwd = cwd
            .iter()
            .map(|cwd| format!("cd -LiteralPath {} -ErrorAction Stop;", powershell_word(cwd.as_str())));
        let vars = vars.iter().map(|(name, value)| format!("$env:{name} = {};", powershell_word(value)));
        let words = argv.iter().map(|word| powershell_word(word));
        cwd.chain(vars).chain(["&".into()]).chain(words).collect::<Vec<_>>().join(" ")
    }
}

/// PowerShell takes curly quotes for straight ones. Control characters are in no Windows path.
fn powershell_word(word: &str) -> String {
    let times = |c| if matches!(c, '\'' | '\u{2018}'..='\u{201b}') { 2 } else { usize::from(c != '\n') };
    format!(
        "'{}'",
        printable(word).chars().flat_map(|c| std::iter::repeat_n(c, times(c))).collect::<String>()
    )
}

impl fmt::Display for Launch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&if cfg!(windows) { self.for_powershell() } else { self.for_posix() })
    }
}
