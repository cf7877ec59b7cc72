use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::{fs, io};

use camino::{Utf8Path, Utf8PathBuf};
use jiff::{SignedDuration, Timestamp};
use session_core::Env;
use session_core::env::{Command, Output, Process, System};

/// A temporary home with a workspace in it, and a world in which nothing else exists.
#[derive(Debug)]
pub struct Scratch {
    /// Its home is the temporary folder, and its current folder the workspace.
    pub env: Env,
    _folder: tempfile::TempDir,
}

impl Scratch {
    /// An empty home.
    pub fn new() -> Self {
        Self::with_system(FakeSystem::default())
    }

    /// An empty home with these programs and processes.
    pub fn with_system(system: FakeSystem) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let home = session_core::read::files::resolved(Utf8Path::from_path(folder.path()).unwrap());
        fs::create_dir(home.join("shop")).unwrap();
        Self { env: Env::new(&home).with_cwd(home.join("shop")).with_system(system), _folder: folder }
    }

    /// Copies the contents of `folder` into the home.
    pub fn copy_in(&self, folder: &Utf8Path) {
        for file in session_core::read::files::walk(folder, 12, &|_| true).unwrap() {
            self.write(file.strip_prefix(folder).unwrap(), fs::read(&file).unwrap());
        }
    }

    /// Writes a file in the home, with its folders.
    pub fn write(&self, path: impl AsRef<Utf8Path>, content: impl AsRef<[u8]>) -> Utf8PathBuf {
        let path = self.env.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Every file in the home, sorted.
    pub fn files(&self) -> Vec<Utf8PathBuf> {
        let mut files = session_core::read::files::walk(self.env.home(), 12, &|_| true).unwrap();
        files.sort();
        files
    }
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new()
    }
}

type Program = Arc<dyn Fn(&Env, &Command) -> Output + Send + Sync>;

/// A clock that ticks a second at each look, repeatable randomness, and stand-in programs.
#[derive(Default, Clone)]
pub struct FakeSystem {
    ticks: Arc<AtomicU64>,
    programs: Vec<(&'static str, Program)>,
    processes: Vec<Process>,
}

impl FakeSystem {
    /// The same, with a program installed.
    pub fn with_program(
        mut self,
        name: &'static str,
        run: impl Fn(&Env, &Command) -> Output + Send + Sync + 'static,
    ) -> Self {
        self.programs.push((name, Arc::new(run)));
        self
    }

    /// The same, with a process running.
    pub fn with_process(mut self, process: Process) -> Self {
        self.processes.push(process);
        self
    }

    fn tick(&self) -> u64 {
        self.ticks.fetch_add(1, Ordering::Relaxed) + 1
    }
}

impl System for FakeSystem {
    fn now(&self) -> Timestamp {
        "2027-01-02T12:00:00Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(self.tick() as i64)
    }

    fn random(&self) -> u128 {
        let spread = u128::from(self.tick()).wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835);
        (spread ^ spread >> 61).wrapping_mul(0xd134_2543_de82_ef95_2545_f491_4f6c_dd1d)
    }

    fn find_program(&self, _: &Env, name: &str) -> Option<Utf8PathBuf> {
        self.programs.iter().any(|(each, _)| *each == name).then(|| name.into())
    }

    fn run(&self, env: &Env, command: &Command) -> io::Result<Output> {
        let program = self.programs.iter().find(|(name, _)| *name == command.program());
        program.map(|(_, run)| run(env, command)).ok_or(io::ErrorKind::NotFound.into())
    }

    fn trash(&self, path: &Utf8Path) -> io::Result<()> {
        if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) }
    }

    fn processes(&self) -> Vec<Process> {
        self.processes.clone()
    }
}

/// `text` as it is spelled within a string of JSON, where a path of Windows has its separators doubled.
pub fn in_json(text: impl AsRef<str>) -> String {
    let quoted = serde_json::Value::from(text.as_ref()).to_string();
    quoted[1..quoted.len() - 1].into()
}

/// `text` with the separators of Unix in its paths, so that one snapshot serves every system.
pub fn with_slashes(text: impl Into<String>) -> String {
    if cfg!(windows) { text.into().replace(r"\\", "/").replace('\\', "/") } else { text.into() }
}
