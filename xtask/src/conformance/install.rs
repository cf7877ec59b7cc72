//! Finds the agents and Node.js in the cache folder, and installs what is missing.

use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use anyhow::{Context, Result};
use camino::{Utf8Path, Utf8PathBuf};

use super::agents::{Agent, Installer, Release};
use crate::project::{entries, find_program, stdout};

const OLDEST_NODE: [u32; 2] = [24, 15];
/// oh-my-pi runs on Bun.
const BUN_PACKAGE: &str = "bun@1.5.0";
const NODE_PACKAGE: &str = "node@24.15.0";

#[derive(Debug)]
pub struct Installed {
    pub agent: Agent,
    pub version: String,
    pub program: Utf8PathBuf,
}

impl Installed {
    /// The Bun that was installed beside the agent, if there is one.
    pub fn bun(&self) -> Option<Utf8PathBuf> {
        let builds = entries(&self.program.parent()?.parent()?.join("@oven"));
        builds.into_iter().map(|build| build.join("bin/bun")).find(|bun| bun.is_file())
    }
}

#[derive(Debug)]
pub struct Cache {
    folder: Utf8PathBuf,
    latest: bool,
}

impl Cache {
    pub fn open(latest: bool) -> Result<Self> {
        let var = |name| std::env::var(name).ok().filter(|value| !value.is_empty()).map(Utf8PathBuf::from);
        let usual =
            || Some(var("XDG_CACHE_HOME").or(Some(var("HOME")?.join(".cache")))?.join("segue-agents"));
        let folder = var("SEGUE_AGENTS").or_else(usual).context("set SEGUE_AGENTS to a folder")?;
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {folder}"))?;
        Ok(Self { folder: folder.canonicalize_utf8()?, latest })
    }

    /// Where a package may be: the folder itself and three levels below, so that any earlier install counts.
    fn prefixes(&self) -> Vec<Utf8PathBuf> {
        let below = |level: &Vec<Utf8PathBuf>| {
            let children = level.iter().flat_map(|folder| entries(folder));
            Some(children.filter(|child| !child.ends_with("node_modules")).collect())
        };
        std::iter::successors(Some(vec![self.folder.clone()]), below).take(4).flatten().collect()
    }

    fn prefix(&self, agent: Agent) -> Utf8PathBuf {
        let version = if self.latest { "latest" } else { agent.release().pinned };
        self.folder.join(format!("{}-{version}", agent.key()))
    }

    pub fn node(&self) -> Option<Utf8PathBuf> {
        let cached = self
            .prefixes()
            .into_iter()
            .flat_map(|at| [at.join("bin/node"), at.join("node_modules/.bin/node")]);
        cached.chain(find_program("node")).filter(|node| node.is_file()).find(|node| {
            let version =
                stdout(Command::new(node).args(["-p", "process.versions.node"])).unwrap_or_default();
            version.split('.').map_while(|number| number.parse::<u32>().ok()).ge(OLDEST_NODE)
        })
    }

    pub fn find(&self, agent: Agent) -> Option<Installed> {
        if self.latest {
            return installed(agent, &self.prefix(agent));
        }
        let mut found = self.prefixes().into_iter().filter_map(|prefix| installed(agent, &prefix));
        found.find(|found| found.version == agent.release().pinned)
    }

    pub fn install(&self, agents: &[Agent]) -> Result<()> {
        let node = self.node().map_or_else(|| self.install_node(), Ok)?;
        for &agent in agents.iter().filter(|agent| self.latest || self.find(**agent).is_none()) {
            let (Release { package, pinned, .. }, prefix) = (agent.release(), self.prefix(agent));
            eprintln!("Installing {agent} in {prefix}");
            if agent.installer() == Installer::Pip {
                let wanted = if self.latest { package.into() } else { format!("{package}=={pinned}") };
                // Hermes needs Python 3.13 at most, and Mistral Vibe 3.12 at least.
                match find_program("micromamba") {
                    Some(micromamba) => {
                        let create = ["create", "-yq", "-c", "conda-forge", "python=3.12", "pip", "-p"];
                        stdout(Command::new(micromamba).args(create).arg(&prefix))?
                    }
                    None => stdout(Command::new("python3").args(["-m", "venv"]).arg(&prefix))?,
                };
                pip_install(agent, &prefix, &wanted)?;
                continue;
            }
            let wanted = format!("{package}@{}", if self.latest { "latest" } else { pinned });
            let mut npm = self.npm(&prefix, &wanted)?;
            let path = format!("{}:{}", node.parent().unwrap_or(&node), std::env::var("PATH")?);
            npm.args((agent == Agent::Omp).then_some(BUN_PACKAGE));
            if agent.installer() == Installer::NpmWithoutScripts {
                npm.arg("--ignore-scripts");
            }
            stdout(npm.env("PATH", path))?;
            if agent == Agent::Grok {
                unpack_grok(&node, &prefix)?;
            }
        }
        Ok(())
    }

    fn install_node(&self) -> Result<Utf8PathBuf> {
        let (prefix, [major, minor]) = (self.folder.join("node"), OLDEST_NODE);
        eprintln!("Installing Node.js in {prefix}");
        if let Some(micromamba) = find_program("micromamba") {
            let (create, wanted) =
                (["create", "-yq", "-c", "conda-forge", "-p"], format!("nodejs>={major}.{minor}"));
            stdout(Command::new(micromamba).args(create).arg(&prefix).arg(wanted))?;
        } else {
            stdout(&mut self.npm(&prefix, NODE_PACKAGE)?)?;
        }
        self.node().with_context(|| format!("put Node.js {major}.{minor} or later on PATH"))
    }

    /// Install scripts may start the agent, so they get a HOME of their own; npm keeps the user's settings.
    fn npm(&self, prefix: &Utf8Path, package: &str) -> Result<Command> {
        let (mut npm, home) = (Command::new("npm"), self.folder.join("home"));
        std::fs::create_dir_all(&home)?;
        for setting in ["userconfig", "cache"] {
            let value = stdout(Command::new("npm").args(["config", "get", setting]))?;
            npm.env(format!("npm_config_{setting}"), value.trim());
        }
        npm.args([
            "install",
            "--save-exact",
            "--no-audit",
            "--no-fund",
            "--prefix",
            prefix.as_str(),
            package,
        ]);
        npm.env("HOME", home);
        Ok(npm)
    }
}

fn pip_install(agent: Agent, prefix: &Utf8Path, wanted: &str) -> Result<()> {
    let install = |arguments: &[&str]| {
        stdout(Command::new(prefix.join("bin/pip")).args(["install", "--upgrade"]).args(arguments)).map(drop)
    };
    let installed = install(&[wanted]);
    if installed.is_ok() || agent != Agent::Vibe {
        return installed;
    }
    // Vibe pins every dependency, and a mirror may lack some of those releases. Its newest then has to do.
    const PINS: &str = "import importlib.metadata as m; print(*m.requires('mistral-vibe'), sep='\\n')";
    install(&["--no-deps", wanted])?;
    stdout(Command::new(prefix.join("bin/python")).args(["-c", PINS]))?.lines().try_for_each(|pin| {
        let name = pin.split("==").next().unwrap_or(pin);
        install(&["--no-deps", pin]).or_else(|_| install(&["--no-deps", name]))
    })
}

fn installed(agent: Agent, prefix: &Utf8Path) -> Option<Installed> {
    let Release { package, program, .. } = agent.release();
    let (version, program) = if agent.installer() == Installer::Pip {
        let stem = format!("{}-", package.replace('-', "_"));
        let libraries = entries(&prefix.join("lib")).into_iter();
        let packages: Vec<_> =
            libraries.flat_map(|lib| [entries(&lib.join("site-packages")), vec![lib]].concat()).collect();
        let version = |path: &Utf8PathBuf| {
            Some(path.file_name()?.strip_prefix(&stem)?.strip_suffix(".dist-info")?.into())
        };
        let native = || {
            let mut files = packages.iter().flat_map(|package| entries(&package.join("runtime")));
            files.find(|file| file.file_name().is_some_and(|name| name.starts_with("deepseek-harness-")))
        };
        let program = if agent == Agent::DeepSeek { native()? } else { prefix.join("bin").join(program) };
        (packages.iter().find_map(version)?, program)
    } else {
        // npm writes this file last, so an interrupted install does not count.
        let lock = std::fs::read(prefix.join("node_modules/.package-lock.json")).ok()?;
        let lock: serde_json::Value = serde_json::from_slice(&lock).ok()?;
        let version = lock["packages"][format!("node_modules/{package}")]["version"].as_str()?.into();
        let program = if agent == Agent::Grok {
            native_grok(prefix)?
        } else if matches!(agent, Agent::Cline | Agent::Jcode) {
            prefix.join("node_modules").join(package).join("bin").join(program)
        } else {
            prefix.join("node_modules/.bin").join(program)
        };
        (version, program)
    };
    program.is_file().then_some(Installed { agent, version, program })
}

/// Grok's own launcher would unpack this binary into every scratch HOME.
fn native_grok(prefix: &Utf8Path) -> Option<Utf8PathBuf> {
    let packages = entries(&prefix.join("node_modules/@xai-official")).into_iter();
    packages.map(|package| package.join("bin/grok")).find(|binary| binary.with_extension("br").exists())
}

fn unpack_grok(node: &Utf8Path, prefix: &Utf8Path) -> Result<()> {
    const UNPACK: &str = "const [, from, to] = process.argv;
        fs.writeFileSync(to, zlib.brotliDecompressSync(fs.readFileSync(from)))";
    let binary = native_grok(prefix).context("Grok has no build for this platform")?;
    stdout(Command::new(node).args(["-e", UNPACK]).args([&binary.with_extension("br"), &binary]))?;
    Ok(std::fs::set_permissions(binary, PermissionsExt::from_mode(0o755))?)
}
