//! The file in which the install script says what it installed, and from where.

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::Env;
use session_core::read::files;

use crate::{APP, Error, Result};

#[derive(Deserialize)]
pub struct Receipt {
    install_prefix: Utf8PathBuf,
    pub source: Repository,
}

#[derive(Deserialize)]
pub struct Repository {
    pub owner: String,
    pub name: String,
}

impl Receipt {
    /// The receipt for `program`, which is a canonical path.
    pub fn of(env: &Env, program: &Utf8Path) -> Result<Self> {
        let is_in = |folder| program.iter().any(|part| part == folder);
        let advice = if is_in("Cellar") {
            "run `brew upgrade segue`"
        } else if is_in("node_modules") {
            "run `npm update --global segue-cli`"
        } else if program.ancestors().nth(2).is_some_and(|folder| folder.join("pyvenv.cfg").is_file()) {
            "run `pip install --upgrade segue-cli`, or the same with uv or pipx"
        } else {
            "update it as you installed it, such as with `cargo install`"
        };
        // The script for Windows writes to the second, unless XDG_CONFIG_HOME is set.
        let folders = [Some(env.config_home()), env.path_var("LOCALAPPDATA")].into_iter().flatten();
        folders
            .filter_map(|folder| files::read_settings(&folder.join(APP).join(format!("{APP}-receipt.json"))))
            .find(|receipt: &Self| receipt.covers(program))
            .ok_or_else(|| Error::Managed { path: program.into(), advice })
    }

    fn covers(&self, program: &Utf8Path) -> bool {
        let folders = [self.install_prefix.clone(), self.install_prefix.join("bin")];
        folders.iter().flat_map(|folder| folder.canonicalize_utf8()).any(|it| program.parent() == Some(&it))
    }
}
