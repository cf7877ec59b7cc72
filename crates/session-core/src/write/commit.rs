use camino::{Utf8Path, Utf8PathBuf};

use super::lock::Pending;
use super::staging::{Replaces, Staged, create_folders, make_executable, remove_folders};
use super::{Content, Plan, Step, WriteLock, in_place};
use crate::env::Command;
use crate::{Error, IoContext, Result};

/// How the names of segue's temporary files start. A killed segue leaves them until the next run.
pub const TEMPORARY_PREFIX: &str = ".segue-";

#[expect(clippy::large_enum_variant, reason = "a plan has few steps")]
enum Ready<'a> {
    File(Staged),
    Other(Step<'a>),
}

/// What to take back if a commit fails.
#[derive(Default)]
struct Progress {
    folders: Vec<Utf8PathBuf>,
    files: Vec<Utf8PathBuf>,
    undo: Vec<Command>,
    /// An import stopped half way, and only running it again can mend that.
    needs_repair: bool,
}

impl WriteLock {
    /// Carries a plan out. If it fails, what it created is removed. Gives any warnings.
    pub fn commit(&mut self, plan: Plan<'_>) -> Result<Vec<Error>> {
        self.commit_steps(plan.steps)
    }

    /// Carries out steps that belong to no session.
    pub fn commit_steps(&mut self, steps: Vec<Step<'_>>) -> Result<Vec<Error>> {
        let mut progress = Progress::default();
        let result = self.stage(steps, &mut progress).and_then(|ready| self.apply(ready, &mut progress));
        if result.is_err() {
            progress.undo.iter().for_each(|undo| drop(self.env.run(undo)));
            progress.files.iter().for_each(|file| std::fs::remove_file(file).unwrap_or_default());
            remove_folders(&progress.folders);
        }
        if !progress.needs_repair {
            self.clear()?;
        }
        result
    }

    fn stage<'a>(&mut self, steps: Vec<Step<'a>>, progress: &mut Progress) -> Result<Vec<Ready<'a>>> {
        let (mut ready, is_one_step) = (Vec::new(), steps.len() == 1);
        for step in steps {
            let (path, replaces, content) = match step {
                Step::Append { path, length, content }
                    if is_one_step && length >= in_place::SMALLEST_FILE =>
                {
                    self.append_in_place(path, length, content)?;
                    continue;
                }
                Step::Create { path, content } => (path, Replaces::Nothing, content),
                Step::Replace { path, content } => (path, Replaces::Anything, content),
                Step::Append { path, length, content } => (path, Replaces::Unchanged(length), content),
                other => {
                    ready.push(Ready::Other(other));
                    continue;
                }
            };
            // A link keeps pointing at the file that it names.
            let path = if replaces != Replaces::Nothing && path.is_symlink() {
                path.canonicalize_utf8().at("read", &path)?
            } else {
                path
            };
            let begun = ready.iter_mut().find_map(|each| match each {
                Ready::File(staged) if staged.path == path && matches!(replaces, Replaces::Unchanged(_)) => {
                    Some(staged)
                }
                _ => None,
            });
            match begun {
                Some(staged) => staged.write(content)?,
                None => {
                    let temporary =
                        self.temporary_in(path.parent().unwrap_or(Utf8Path::new(".")), "tmp", progress)?;
                    let mut staged = Staged::create(&temporary, path, replaces)?;
                    staged.write(content)?;
                    ready.push(Ready::File(staged));
                }
            }
        }
        Ok(ready)
    }

    fn temporary_in(
        &mut self,
        folder: &Utf8Path,
        extension: &str,
        progress: &mut Progress,
    ) -> Result<Utf8PathBuf> {
        create_folders(folder, &mut progress.folders)?;
        let path =
            folder.join(format!("{TEMPORARY_PREFIX}{:016x}.{extension}", self.env.system().random() as u64));
        self.record(&Pending::Remove { path: path.clone(), unless: None })?;
        Ok(path)
    }

    fn apply(&mut self, ready: Vec<Ready<'_>>, progress: &mut Progress) -> Result<Vec<Error>> {
        // A session of several files exists once its last one does.
        let last = ready.iter().rev().find_map(|each| match each {
            Ready::File(staged) if staged.replaces == Replaces::Nothing => Some(staged.path.clone()),
            _ => None,
        });
        let mut warnings = Vec::new();
        for each in ready {
            match each {
                Ready::File(staged) => {
                    let created = Some(staged.path.clone())
                        .filter(|path| staged.replaces == Replaces::Nothing && !path.exists());
                    if let Some(path) = created.clone().filter(|_| created != last) {
                        self.record(&Pending::Remove { path, unless: last.clone() })?;
                    }
                    staged.publish()?;
                    progress.files.extend(created);
                }
                Ready::Other(Step::Import { document, command, success, undo }) => {
                    self.import(document, command, success, undo, progress)?;
                }
                Ready::Other(Step::Run(command)) => drop(self.env.run(&command)?),
                Ready::Other(Step::Register(register)) => warnings.extend(register().err()),
                Ready::Other(Step::Transact(transaction)) => transaction()?,
                Ready::Other(Step::Trash(path)) => {
                    self.env.system().trash(&path).at("move to the trash", &path)?
                }
                Ready::Other(Step::Remove(path)) if path.is_dir() => remove_folders(&[path]),
                Ready::Other(Step::Remove(path)) => std::fs::remove_file(&path).at("remove", &path)?,
                Ready::Other(Step::MakeExecutable(path)) => make_executable(&path).at("write", &path)?,
                Ready::Other(_) => {}
            }
        }
        Ok(warnings)
    }

    fn import(
        &mut self,
        document: Content<'_>,
        mut command: Command,
        success: &str,
        undo: Option<Command>,
        progress: &mut Progress,
    ) -> Result<()> {
        let program = command.program().to_owned();
        if !self.env.has_program(&program) {
            return Err(Error::NotInstalled { program });
        }
        let path = self.temporary_in(&Self::folder(&self.env), "json", progress)?;
        let mut staged = Staged::create(&path, path.clone(), Replaces::Nothing)?;
        staged.write(document)?;
        command.argv.push(path.into_string());
        // Half an import would be a session that resumes with turns missing.
        command.survives_ctrl_c = true;
        self.record(&Pending::Import { command: command.clone().into(), undo: undo.clone() })?;
        progress.undo.extend(undo);

        let imported = self.env.run(&command).and_then(|output| {
            let said_so = output.stdout.contains(success) || output.stderr.contains(success);
            if said_so { Ok(()) } else { Err(output.into_error(program)) }
        });
        if imported.is_err() && progress.undo.is_empty() {
            progress.needs_repair = true;
            staged.keep();
        }
        imported
    }
}
