use std::io::Write;
use std::process::{Command, Stdio};

use camino::{Utf8Path, Utf8PathBuf};
use serde_json::Value;
use testkit::{Fixture, Scratch};

/// A scratch home whose current folder is `shop`, and whose `PATH` is its own `bin`.
#[derive(Debug, Default)]
pub struct Home(pub Scratch);

/// How a run ended. Displays as a snapshot: the home folder is `~`, and ids that segue made are `[id]`.
#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
    home: Utf8PathBuf,
}

impl Home {
    /// With fixtures, each named `agent/name`.
    pub fn with(fixtures: &[&str]) -> Self {
        let home = Self::default();
        for (agent, name) in fixtures.iter().map(|fixture| fixture.split_once('/').unwrap()) {
            home.0.copy_in(&Fixture::named(agent.parse().unwrap(), name).folder);
        }
        home
    }

    pub fn path(&self) -> &Utf8Path {
        self.0.env.home()
    }

    /// The binary, with none of this process's variables.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_segue"));
        command.args(arguments).current_dir(self.0.env.cwd()).env_clear();
        command.env("HOME", self.path()).env("PATH", self.path().join("bin")).env("TZ", "UTC");
        if cfg!(windows) {
            // Windows has another variable for the home folder, and its own libraries need `SystemRoot`.
            let system = std::env::var_os("SystemRoot").unwrap();
            command.env("USERPROFILE", self.path()).env("SystemRoot", system);
        }
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        self.run_command(&mut self.command(arguments), "")
    }

    pub fn run_command(&self, command: &mut Command, input: &str) -> Run {
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).ok();
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Run { code: output.status.code().unwrap_or(-1), stdout, stderr, home: self.path().to_owned() }
    }

    /// The output of a run with `--json`, which must succeed.
    pub fn json(&self, arguments: &[&str]) -> Value {
        let run = self.run(&[arguments, &["--json"]].concat());
        assert_eq!(run.code, 0, "{run}");
        serde_json::from_str(&run.stdout).unwrap()
    }

    /// Installs a shell script as a program.
    #[cfg(unix)]
    pub fn install(&self, name: &str, script: &str) {
        use std::os::unix::fs::PermissionsExt;
        let path = self.0.write(format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
        std::fs::set_permissions(path, std::fs::Permissions::from_mode(0o755)).unwrap();
    }
}

/// A line with Windows' paths and PowerShell's command as Unix has them, so that one snapshot serves both.
fn as_on_unix(line: &str) -> String {
    let line = testkit::with_slashes(line);
    let Some((before, command)) = line.split_once("cd -LiteralPath ") else { return line };
    let command = command.replace(" -ErrorAction Stop;", " &&").replace("$env:", "").replace(" = ", "=");
    format!("{before}cd {}", command.replace("; & ", " ").replace(" & ", " ").replace('\'', ""))
}

impl std::fmt::Display for Run {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let text = format!("exit {}\n--- stderr\n{}--- stdout\n{}", self.code, self.stderr, self.stdout);
        let is_id = |word: &str| word.len() == 36 && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        let text = text.replace(self.home.as_str(), "~");
        let text = if cfg!(windows) { text.split_inclusive('\n').map(as_on_unix).collect() } else { text };
        text.split_inclusive([' ', ':', '\n', ',', '`']).try_for_each(|word| {
            match word.get(..36).filter(|id| is_id(id)) {
                Some(id) => write!(f, "[id]{}", &word[id.len()..]),
                None => f.write_str(word),
            }
        })
    }
}
