//! The world outside, passed in by the caller: variables, folders, the clock, randomness and programs.

mod host;
mod process;

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::{fmt, io};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use self::host::Host;
pub use self::process::Process;
use crate::{Error, Result};

/// All that a library may know of its surroundings. Cheap to clone.
///
/// ```
/// let env = session_core::Env::new("/home/me").with_var("DEMO_HOME", "~/work");
/// assert_eq!(env.path_var("DEMO_HOME").unwrap(), "/home/me/work");
/// ```
#[derive(Clone)]
pub struct Env {
    home: Utf8PathBuf,
    cwd: Utf8PathBuf,
    vars: Arc<BTreeMap<OsString, OsString>>,
    system: Arc<dyn System>,
}

/// The clock, randomness and other programs. [`Host`] is the real one.
pub trait System: Send + Sync {
    /// The time.
    fn now(&self) -> Timestamp;
    /// Unpredictable bits.
    fn random(&self) -> u128;
    /// Where a program is, if it is installed.
    fn find_program(&self, env: &Env, name: &str) -> Option<Utf8PathBuf>;
    /// Runs a program to its end, with no shell and only the variables of `env`.
    fn run(&self, env: &Env, command: &Command) -> io::Result<Output>;
    /// Moves a file or folder to the trash.
    fn trash(&self, path: &Utf8Path) -> io::Result<()>;
    /// What is running now.
    fn processes(&self) -> Vec<Process>;
    /// This machine's name.
    fn host_name(&self) -> Option<String> {
        sysinfo::System::host_name()
    }
    /// Which of those processes this is.
    fn pid(&self) -> u32 {
        std::process::id()
    }
}

/// A program to run.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Command {
    /// The program's name, then its arguments.
    pub argv: Vec<String>,
    /// Where to run it, if not in the current folder.
    pub cwd: Option<Utf8PathBuf>,
    /// Variables to set besides those of the [`Env`].
    pub vars: Vec<(String, String)>,
    /// Its standard input.
    pub input: String,
    /// Keep its input open until a line of its output holds this.
    pub until: Option<String>,
    /// Run it apart from the terminal, so that it finishes even if Ctrl-C ends segue.
    #[serde(default)]
    pub survives_ctrl_c: bool,
}

impl Command {
    /// A command with no input.
    pub fn new(argv: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self { argv: argv.into_iter().map(Into::into).collect(), ..Self::default() }
    }

    /// The program's name.
    pub fn program(&self) -> &str {
        self.argv.first().map_or("", String::as_str)
    }
}

/// How a program ended.
#[derive(Debug, Clone, Default)]
pub struct Output {
    /// Whether it exited with 0.
    pub success: bool,
    /// Its standard output.
    pub stdout: String,
    /// Its standard error.
    pub stderr: String,
}

impl Env {
    /// A world with this home folder and no variables, and so no programs.
    pub fn new(home: impl Into<Utf8PathBuf>) -> Self {
        let home = home.into();
        let vars = Arc::new([("HOME".into(), home.clone().into())].into());
        Self { cwd: home.clone(), home, vars, system: Arc::new(Host) }
    }

    /// The world of the running process.
    pub fn from_process() -> Result<Self> {
        let utf8 = |path: std::path::PathBuf| Utf8PathBuf::from_path_buf(path).ok();
        let home = std::env::home_dir().and_then(utf8).ok_or_else(|| {
            Error::Refused("cannot find the home folder; set HOME to a path in UTF-8".into())
        })?;
        let cwd = std::env::current_dir().ok().and_then(utf8).unwrap_or_else(|| home.clone());
        Ok(Self {
            home,
            cwd,
            vars: Arc::new(std::env::vars_os().map(|(name, value)| (spelling(name), value)).collect()),
            system: Arc::new(Host),
        })
    }

    /// The same, with a variable set.
    pub fn with_var(mut self, name: &str, value: impl Into<OsString>) -> Self {
        Arc::make_mut(&mut self.vars).insert(spelling(name), value.into());
        self
    }

    /// The same, in another current folder.
    pub fn with_cwd(self, cwd: impl Into<Utf8PathBuf>) -> Self {
        Self { cwd: cwd.into(), ..self }
    }

    /// The same, with another clock, randomness and programs.
    pub fn with_system(self, system: impl System + 'static) -> Self {
        Self { system: Arc::new(system), ..self }
    }

    /// The home folder.
    pub fn home(&self) -> &Utf8Path {
        &self.home
    }

    /// The current folder.
    pub fn cwd(&self) -> &Utf8Path {
        &self.cwd
    }

    /// A variable, unless it is unset or empty.
    pub fn var(&self, name: &str) -> Option<&str> {
        self.vars.get(&spelling(name))?.to_str().filter(|value| !value.is_empty())
    }

    /// Every variable, for a child process.
    pub fn vars(&self) -> impl Iterator<Item = (&OsString, &OsString)> {
        self.vars.iter()
    }

    /// A variable that names a path, made absolute.
    pub fn path_var(&self, name: &str) -> Option<Utf8PathBuf> {
        self.var(name).map(|path| self.expand(path, &self.cwd))
    }

    /// `path` with a leading `~` expanded, taken from `base` if it is relative.
    pub fn expand(&self, path: &str, base: &Utf8Path) -> Utf8PathBuf {
        let joined = Utf8Path::new(path)
            .strip_prefix("~")
            .map_or_else(|_| base.join(path), |rest| self.home.join(rest));
        joined.components().collect()
    }

    /// The folder for settings, by the XDG rules on every system.
    pub fn config_home(&self) -> Utf8PathBuf {
        self.xdg("XDG_CONFIG_HOME", ".config")
    }

    /// The folder for data.
    pub fn data_home(&self) -> Utf8PathBuf {
        self.xdg("XDG_DATA_HOME", ".local/share")
    }

    /// The folder for state.
    pub fn state_home(&self) -> Utf8PathBuf {
        self.xdg("XDG_STATE_HOME", ".local/state")
    }

    /// The folder for caches.
    pub fn cache_home(&self) -> Utf8PathBuf {
        self.xdg("XDG_CACHE_HOME", ".cache")
    }

    /// The folder in which desktop applications keep their data.
    pub fn applications_home(&self) -> Utf8PathBuf {
        let on_mac = cfg!(target_os = "macos").then(|| self.home().join("Library/Application Support"));
        on_mac.or(self.path_var("APPDATA").filter(|_| cfg!(windows))).unwrap_or_else(|| self.config_home())
    }

    fn xdg(&self, name: &str, default: &str) -> Utf8PathBuf {
        self.path_var(name).unwrap_or_else(|| self.home.join(default))
    }

    /// The clock, randomness and programs.
    pub fn system(&self) -> &dyn System {
        &*self.system
    }

    /// The time.
    pub fn now(&self) -> Timestamp {
        self.system.now()
    }

    /// A random UUID.
    pub fn uuid_v4(&self) -> uuid::Uuid {
        uuid::Builder::from_random_bytes(self.system.random().to_le_bytes()).into_uuid()
    }

    /// A UUID that sorts by time.
    pub fn uuid_v7(&self) -> uuid::Uuid {
        let [random @ .., _, _, _, _, _, _] = self.system.random().to_le_bytes();
        uuid::Builder::from_unix_timestamp_millis(self.now().as_millisecond().unsigned_abs(), &random)
            .into_uuid()
    }

    /// Whether a program is installed.
    pub fn has_program(&self, name: &str) -> bool {
        self.system.find_program(self, name).is_some()
    }

    /// Whether `program` is running in `workspace`: the only sign of an open session that some agents give.
    pub fn is_running_in(&self, program: &str, workspace: Option<&Utf8Path>) -> bool {
        let is_there = |process: &Process| process.cwd.as_deref().zip(workspace).is_none_or(|(a, b)| a == b);
        self.system.processes().iter().any(|process| process.is(program) && is_there(process))
    }

    /// Whether the process `pid` is running, with `name` in its command line. The name guards against a reused id.
    pub fn is_running(&self, pid: u32, name: &str) -> bool {
        let is_named = |process: &Process| process.argv.concat().to_ascii_lowercase().contains(name);
        self.system.processes().iter().any(|process| process.pid == pid && is_named(process))
    }

    /// Runs a program. One that is missing, or exits with anything but 0, is an error.
    pub fn run(&self, command: &Command) -> Result<Output> {
        let program = command.program().to_owned();
        match self.system.run(self, command) {
            Ok(output) if output.success => Ok(output),
            Ok(output) => Err(output.into_error(program)),
            Err(_) if !self.has_program(&program) => Err(Error::NotInstalled { program }),
            Err(cause) => Err(Error::Program { program, cause: cause.to_string() }),
        }
    }
}

/// Windows ignores the case of a variable's name, and spells `PATH` as `Path`.
fn spelling(name: impl Into<OsString>) -> OsString {
    if cfg!(windows) { name.into().to_ascii_uppercase() } else { name.into() }
}

impl Output {
    pub(crate) fn into_error(self, program: String) -> Error {
        Error::Program { program, cause: crate::text::one_line(&(self.stderr + " " + &self.stdout), 400) }
    }
}

impl fmt::Debug for Env {
    /// Variables are left out, as they hold credentials.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Env").field("home", &self.home).field("cwd", &self.cwd).finish_non_exhaustive()
    }
}
