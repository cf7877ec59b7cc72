//! Telling which program a process is.

use std::collections::HashMap;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;

use crate::read::files;

/// A running program.
#[derive(Debug, Clone, Default)]
pub struct Process {
    /// Its id.
    pub pid: u32,
    /// The id of the process that started it.
    pub parent: Option<u32>,
    /// Its command line, or the title that it gave itself.
    pub argv: Vec<String>,
    /// Its current folder, where that can be seen.
    pub cwd: Option<Utf8PathBuf>,
}

impl Process {
    /// Whether it is `program`, or an interpreter that runs it.
    ///
    /// ```
    /// let argv = vec!["/Python.app/Contents/MacOS/Python".into(), "/bin/demo".into()];
    /// assert!(session_core::kit::Process { argv, ..Default::default() }.is("demo"));
    /// ```
    pub fn is(&self, program: &str) -> bool {
        let mut words = self.argv.iter().map(|word| word.trim()).filter(|word| !word.starts_with('-'));
        let name = words.next().and_then(|word| Utf8Path::new(word).file_stem()).unwrap_or_default();
        let script = Utf8Path::new(words.next().unwrap_or_default());
        let is_named = script.file_stem() == Some(program);
        match name.to_ascii_lowercase().as_str() {
            "node" | "bun" => is_named || is_bin_of_package(script, program),
            "python" | "python3" => is_named || names_python_package(script.as_str(), program),
            // Some programs go on under a longer name, such as that of their package or of a native build.
            _ => matches!(name.strip_prefix(program), Some("" | "-code" | "-rs")),
        }
    }
}

/// On Windows npm makes no link with the program's name, so only the package says what a script is.
fn is_bin_of_package(script: &Utf8Path, program: &str) -> bool {
    #[derive(Deserialize)]
    struct Package {
        bin: HashMap<String, String>,
    }
    let mut folders = script.ancestors().skip(1).take_while(|folder| folder.is_absolute()).take(3);
    folders.any(|folder| {
        files::read_settings::<Package>(&folder.join("package.json"))
            .is_some_and(|package| package.bin.get(program).is_some_and(|bin| folder.join(bin) == script))
    })
}

/// `code` is what follows `-m` or `-c`. The package of a program `demo` is `demo_cli`.
fn names_python_package(code: &str, program: &str) -> bool {
    code.split([' ', '.', ';', '\n', '\'', '"']).any(|word| word.strip_suffix("_cli") == Some(program))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_demo(argv: &[&str]) -> bool {
        Process { argv: argv.iter().map(|word| (*word).into()).collect(), ..Process::default() }.is("demo")
    }

    #[test]
    fn knows_a_program_that_python_runs() {
        assert!(is_demo(&["/venv/bin/python3.12", "/venv/bin/demo"]));
        assert!(is_demo(&["python", "-m", "demo_cli.main"]));
        assert!(is_demo(&["python3", "-I", "-c", "import sys; from demo_cli.main import main; main()"]));
        assert!(!is_demo(&["python3", "-c", "print('demo')"]));
        assert!(!is_demo(&["vim", "demo"]));
    }

    #[test]
    fn knows_a_program_that_renames_itself() {
        assert!(is_demo(&["demo-code"]) && is_demo(&["/bin/demo-rs", "--resume"]));
        assert!(!is_demo(&["demo-monitor"]));
    }

    #[test]
    fn knows_a_script_by_its_package() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("package.json"), r#"{"bin": {"demo": "./dist/index.js"}}"#)
            .unwrap();
        let script = |name: &str| folder.path().join("dist").join(name).to_str().unwrap().to_owned();
        assert!(is_demo(&["node.exe", "--no-warnings", &script("index.js"), "--resume"]));
        assert!(!is_demo(&["node.exe", &script("other.js")]));
    }
}
