use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{self, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::Timestamp;

use super::{Command, Env, Output, Process, System};

/// The real clock, randomness and programs.
#[derive(Debug, Clone, Copy)]
pub struct Host;

/// A server answers within a second, whereas an import or an install can take minutes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);
const RUN_TIMEOUT: Duration = Duration::from_secs(600);

impl Host {
    /// `command` as a process that is ready to start.
    pub fn process(env: &Env, command: &Command) -> io::Result<process::Command> {
        let program = env.system().find_program(env, command.program()).ok_or(io::ErrorKind::NotFound)?;
        let cwd = command.cwd.as_deref().unwrap_or(env.cwd());
        let mut process = process::Command::new(program);
        process.args(&command.argv[1..]).current_dir(cwd).env_clear().envs(env.vars());
        // Some agents trust PWD over the real current folder.
        process.env("PWD", cwd).envs(command.vars.iter().cloned());
        Ok(process)
    }
}

impl System for Host {
    fn now(&self) -> Timestamp {
        Timestamp::now()
    }

    fn random(&self) -> u128 {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).expect("the operating system provides random numbers");
        u128::from_le_bytes(bytes)
    }

    fn find_program(&self, env: &Env, name: &str) -> Option<Utf8PathBuf> {
        let path = which::which_in(name, env.var("PATH"), env.cwd()).ok()?;
        Utf8PathBuf::from_path_buf(path).ok().map(|path| env.cwd().join(path))
    }

    fn run(&self, env: &Env, command: &Command) -> io::Result<Output> {
        let mut process = Self::process(env, command)?;
        if command.survives_ctrl_c {
            #[cfg(unix)]
            std::os::unix::process::CommandExt::process_group(&mut process, 0);
            // CREATE_NEW_PROCESS_GROUP
            #[cfg(windows)]
            std::os::windows::process::CommandExt::creation_flags(&mut process, 0x200);
        }
        let mut child =
            process.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        let (stdout, stderr) = (lines_of(child.stdout.take()), lines_of(child.stderr.take()));
        let mut stdin = child.stdin.take();
        // A program that ends without reading its input tells why through its exit status.
        stdin.as_mut().map(|stdin| stdin.write_all(command.input.as_bytes()));
        stdin.take_if(|_| command.until.is_none());

        let deadline = Instant::now() + if command.until.is_some() { ANSWER_TIMEOUT } else { RUN_TIMEOUT };
        let mut output = Output::default();
        loop {
            match stdout.recv_timeout(deadline.saturating_duration_since(Instant::now())) {
                Ok(line) => {
                    output.stdout += &line;
                    // A server ends by itself once its input is closed, and nobody need wait for that.
                    if command.until.as_ref().is_some_and(|awaited| line.contains(awaited)) {
                        drop(stdin);
                        thread::spawn(move || child.wait());
                        return Ok(Output { success: true, ..output });
                    }
                }
                Err(mpsc::RecvTimeoutError::Disconnected) => break,
                Err(mpsc::RecvTimeoutError::Timeout) => {
                    child.kill().and_then(|()| child.wait())?;
                    return Err(io::ErrorKind::TimedOut.into());
                }
            }
        }
        drop(stdin);
        output.success = child.wait()?.success();
        // A daemon that the program started may hold the pipe open.
        output.stderr = std::iter::from_fn(|| stderr.recv_timeout(Duration::from_millis(100)).ok()).collect();
        Ok(output)
    }

    fn processes(&self) -> Vec<Process> {
        use sysinfo::{ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, UpdateKind};
        let details = ProcessRefreshKind::nothing().with_cmd(UpdateKind::Always).with_cwd(UpdateKind::Always);
        let mut system = sysinfo::System::new();
        system.refresh_processes_specifics(ProcessesToUpdate::All, true, details.without_tasks());
        let alive = system.processes().values().filter(|process| process.status() != ProcessStatus::Zombie);
        alive
            .map(|process| Process {
                pid: process.pid().as_u32(),
                parent: process.parent().map(|pid| pid.as_u32()),
                argv: process.cmd().iter().map(|word| word.to_string_lossy().into_owned()).collect(),
                cwd: process.cwd().and_then(Utf8Path::from_path).map(Utf8Path::to_owned),
            })
            .collect()
    }

    #[cfg(feature = "trash")]
    fn trash(&self, path: &Utf8Path) -> io::Result<()> {
        trash::delete(path).map_err(io::Error::other)
    }

    #[cfg(not(feature = "trash"))]
    fn trash(&self, _: &Utf8Path) -> io::Result<()> {
        Err(io::Error::new(io::ErrorKind::Unsupported, "built without the `trash` feature"))
    }
}

fn lines_of(pipe: Option<impl Read + Send + 'static>) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let lines = pipe.into_iter().flat_map(|pipe| BufReader::new(pipe).split(b'\n'));
        lines
            .map_while(Result::ok)
            .try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned() + "\n"))
    });
    receiver
}
