//! The settings file. It is a stored format, which `docs/settings.md` describes.

use std::io::ErrorKind;

use camino::{Utf8Path, Utf8PathBuf};
use serde::Deserialize;
use session_core::agent::Agent;
use session_core::read::files;
use session_core::{AgentId, Env};

use super::HostName;

const VERSION: u32 = 1;
const MOST_BYTES: u64 = 1 << 20;

/// A misspelt key is an error, as it may have been meant as a restriction.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct File {
    #[serde(rename = "version")]
    _version: u32,
    pub hide: Vec<Name>,
    pub then: Vec<Name>,
    pub hosts: Vec<HostName>,
    pub keep: bool,
    pub agent: Vec<Fork>,
    pub root: Vec<Root>,
    pub folder: Vec<Folder>,
    pub secrets: Secrets,
}

/// Regular expressions for values to mask besides the built-in ones, and for values never to mask.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Secrets {
    pub mask: Vec<String>,
    pub allow: Vec<String>,
}

/// An agent that segue does not know, and that stores its sessions as a known one does.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fork {
    pub name: Name,
    pub format: Name,
    pub folder: Path,
    pub resume: String,
}

impl File {
    /// Replaces each name of an agent's program by that agent's own name.
    ///
    /// `share_with` is left alone, as a name there may be a host's.
    pub fn spell_out(&mut self, agents: &[&Agent]) {
        let own: Vec<_> = self
            .root
            .iter()
            .filter_map(|root| root.name)
            .chain(self.agent.iter().map(|fork| fork.name))
            .collect();
        let roots = self.root.iter_mut().map(|root| &mut root.agent);
        let formats = self.agent.iter_mut().map(|fork| &mut fork.format);
        for name in roots.chain(formats).chain(&mut self.hide).chain(&mut self.then) {
            if own.iter().all(|own| own.0 != name.0)
                && let Some(agent) = Agent::named(agents, name.0.as_str())
            {
                name.0 = agent.id;
            }
        }
    }
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Root {
    pub agent: Name,
    pub path: Path,
    pub name: Option<Name>,
    pub share_with: Option<Vec<Recipient>>,
}

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub path: Path,
    pub share_with: Vec<Recipient>,
}

/// An agent's or a root's name, in any letter case.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
pub struct Name(pub AgentId);

impl TryFrom<String> for Name {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.trim()
            .to_lowercase()
            .parse()
            .map(Self)
            .map_err(|_| "a name is 1 to 16 letters, digits or hyphens")
    }
}

/// One entry of a `share_with`.
#[derive(Debug, Clone, Deserialize)]
#[serde(try_from = "String")]
pub enum Recipient {
    /// `AGENT`: an agent or a root on this machine.
    Here(Name),
    /// `AGENT@HOST`.
    There(Name, HostName),
    /// `@HOST`: the list's agents, on that machine too.
    Host(HostName),
}

impl Recipient {
    /// A name by itself is a host's if `hosts` has it.
    pub fn among(self, hosts: &[HostName]) -> Self {
        let Self::Here(name) = self else { return self };
        hosts.iter().find(|host| host.is(name.0.as_str())).cloned().map_or(self, Self::Host)
    }
}

impl TryFrom<String> for Recipient {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let host = |name: &str| name.parse::<HostName>().map_err(|error| error.to_string());
        Ok(match text.trim().split_once('@') {
            None => Self::Here(text.try_into()?),
            Some(("", name)) => Self::Host(host(name)?),
            Some((agent, name)) => Self::There(agent.to_owned().try_into()?, host(name)?),
        })
    }
}

impl std::fmt::Display for Recipient {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Here(agent) => write!(f, "{}", agent.0),
            Self::There(agent, host) => write!(f, "{}@{host}", agent.0),
            Self::Host(host) => write!(f, "@{host}"),
        }
    }
}

/// A path that means the same from any folder.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Path(String);

impl TryFrom<String> for Path {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let path = Utf8Path::new(text.trim());
        if !path.is_absolute() && !path.starts_with("~") {
            Err("a path must be absolute or start with ~/")
        } else if text.contains('*') {
            Err("a path is not a pattern: name the folder, and all below it counts")
        } else {
            Ok(Self(path.to_string()))
        }
    }
}

impl Path {
    pub fn expand(&self, env: &Env) -> Utf8PathBuf {
        env.expand(&self.0, env.home())
    }
}

/// Gives the cause if the file is there and cannot be used.
pub fn read(path: &Utf8Path) -> Result<File, String> {
    #[derive(Deserialize)]
    struct Versioned {
        version: Option<u32>,
    }
    let is_absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
    if path.symlink_metadata().is_err_and(|error| is_absent(error.kind())) {
        return Ok(File::default());
    }
    let text = files::read_text(path, MOST_BYTES).map_err(|error| match error {
        session_core::Error::Io { cause, .. } => cause.to_string(),
        _ => "it is not a regular file".into(),
    })?;
    if path.metadata().is_ok_and(|file| file.len() > MOST_BYTES) {
        return Err("it is over 1 MB".into());
    }
    let describe = |error: toml::de::Error| {
        let line =
            error.span().map(|span| text.bytes().take(span.start).filter(|byte| *byte == b'\n').count() + 1);
        line.map(|line| format!("line {line}: ")).unwrap_or_default() + error.message().trim_end()
    };
    match toml::from_str::<Versioned>(&text).map_err(describe)?.version.unwrap_or(VERSION) {
        VERSION => toml::from_str(&text).map_err(describe),
        other => Err(format!("it is version {other}, and this segue reads only version {VERSION}")),
    }
}
