//! A scratch HOME with a stand-in model of its own, where the agents and segue run.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;
use serde_json::Value;

use super::agents::Agent;
use super::api::Request;
use super::install::Installed;
use super::model::{Model, Script};
use super::settings;
use crate::project;

const PATIENCE: Duration = Duration::from_secs(240);

/// What a whole run shares.
#[derive(Debug)]
pub struct Programs {
    pub segue: Utf8PathBuf,
    pub node: Utf8PathBuf,
    pub agents: Vec<Installed>,
}

pub struct Stage<'a> {
    programs: &'a Programs,
    pub folder: Utf8PathBuf,
    pub workspace: Utf8PathBuf,
    pub model: Model,
}

impl<'a> Stage<'a> {
    /// Only the agents of the `cast` are on its PATH.
    pub fn new(
        programs: &'a Programs,
        folder: Utf8PathBuf,
        workspace: Utf8PathBuf,
        cast: &[Agent],
    ) -> Result<Self> {
        let (bin, model) = (folder.join("bin"), Model::start(folder.join("requests"))?);
        [&bin, &workspace].into_iter().try_for_each(fs::create_dir_all)?;
        std::os::unix::fs::symlink(&programs.node, bin.join("node"))?;
        for installed in programs.agents.iter().filter(|installed| cast.contains(&installed.agent)) {
            std::os::unix::fs::symlink(&installed.program, bin.join(installed.agent.release().program))?;
            if let Some(bun) = installed.bun().filter(|_| installed.agent == Agent::Omp) {
                std::os::unix::fs::symlink(bun, bin.join("bun"))?;
            }
        }
        for (path, content) in settings::files(model.url()) {
            project::write(&folder.join("home").join(path), &content)?;
        }
        Ok(Self { programs, folder, workspace, model })
    }

    /// Plays one headless turn, and returns the request that drew the script's last step.
    pub fn turn(
        &self,
        agent: Agent,
        session: Option<&str>,
        prompt: &str,
        script: Script,
    ) -> Result<Option<Request>> {
        self.model.load(script);
        let program = self.folder.join("bin").join(agent.release().program);
        let ran = match session {
            Some(session) if agent == Agent::Cline => {
                super::acp::turn(self.command(&program), &self.workspace, session, prompt, PATIENCE)
            }
            _ => self.run(&program, &agent.turn(session, prompt)).map(drop),
        };
        let played = self.model.finish();
        // An agent may recover from a refusal, or fail because of one: the refusal is the news.
        ensure!(
            played.faults.is_empty(),
            "the model's API refuses {agent}'s request: {}",
            played.faults.join("; ")
        );
        ran?;
        ensure!(played.steps_left == 0, "{agent} ended before the model had its say");
        Ok(played.last_request)
    }

    pub fn segue(&self, arguments: &[&str]) -> Result<Value> {
        let printed = self.run(&self.programs.segue, &[arguments, &["--json"]].concat())?;
        serde_json::from_str(&printed).context("segue printed no JSON")
    }

    /// `program`, in the workspace and with nothing but the stage's own variables.
    pub fn command(&self, program: &Utf8Path) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(&self.workspace)
            .env_clear()
            .envs(settings::variables(self.model.url(), &self.folder.join("home")))
            .env("PATH", format!("{}/bin:/usr/local/bin:/usr/bin:/bin", self.folder))
            // Otherwise Copilot CLI unpacks 235 MB into every HOME.
            .env("COPILOT_PKG_CACHE_HOME", self.folder.with_file_name("copilot-packages"))
            .env("PWD", &self.workspace);
        command
    }

    /// Runs a program to its end, and returns its exit status, its standard output and its standard error.
    pub fn attempt(&self, program: &Utf8Path, arguments: &[&str]) -> Result<(ExitStatus, String, String)> {
        let [out, err] = ["stdout", "stderr"].map(|name| self.folder.join(name));
        let mut child = self
            .command(program)
            .args(arguments)
            .stdin(Stdio::null())
            .stdout(File::create(&out)?)
            .stderr(File::create(&err)?)
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot run {program}"))?;
        let start = Instant::now();
        while child.try_wait()?.is_none() && start.elapsed() < PATIENCE {
            std::thread::sleep(Duration::from_millis(50));
        }
        // Also ends what the program left running.
        killpg(Pid::from_raw(child.id().cast_signed()), Signal::SIGKILL).ok();
        let status = child.wait()?;
        ensure!(status.success() || start.elapsed() < PATIENCE, "{program} did not end within {PATIENCE:?}");
        Ok((status, fs::read_to_string(out)?, fs::read_to_string(err)?))
    }

    fn run(&self, program: &Utf8Path, arguments: &[&str]) -> Result<String> {
        let (status, out, err) = self.attempt(program, arguments)?;
        let (name, said) = (program.file_name().unwrap_or_default(), out.clone() + &err);
        let end = said[said.floor_char_boundary(said.len().saturating_sub(400))..].trim();
        ensure!(status.success(), "{name} failed ({status}): {end}");
        Ok(out)
    }
}
