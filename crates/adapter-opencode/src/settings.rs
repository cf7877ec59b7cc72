//! Where the agent keeps things, which version it is, and which model its user has chosen.

use camino::{Utf8Path, Utf8PathBuf};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use session_core::kit::*;

use crate::source::Database;
use crate::{Flavor, Kilo, MimoCode, OpenCode, Version};

/// A model, and who serves it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Model {
    #[serde(rename = "providerID")]
    pub provider: String,
    #[serde(rename = "modelID", alias = "id", alias = "model")]
    pub name: String,
}

impl Model {
    fn parse(text: &str) -> Option<Self> {
        text.trim()
            .split_once('/')
            .map(|(provider, name)| Self { provider: provider.into(), name: name.into() })
    }
}

impl Flavor {
    /// The name of its folders and files.
    pub(crate) fn stem(&self) -> &str {
        self.agent().id.as_str()
    }

    pub(crate) fn variable(self, suffix: &str) -> String {
        format!("{}_{suffix}", self.stem().to_ascii_uppercase())
    }

    pub(crate) fn folder(self, env: &Env, below_own_home: &str, xdg: Utf8PathBuf) -> Utf8PathBuf {
        let own_home = env.path_var("MIMOCODE_HOME").filter(|_| self == MimoCode);
        own_home.map_or_else(|| xdg.join(self.stem()), |home| home.join(below_own_home))
    }

    pub(crate) fn data_folder(self, env: &Env) -> Utf8PathBuf {
        self.folder(env, "data", env.data_home())
    }

    /// The folders to read. OpenCode does not know `OPENCODE_DATA_HOME`, so nothing new is written there.
    pub(crate) fn data_folders(self, env: &Env) -> Vec<Utf8PathBuf> {
        let own = self.data_folder(env);
        let is_other =
            |folder: &Utf8PathBuf| self == OpenCode && files::resolved(folder) != files::resolved(&own);
        let other = env.path_var("OPENCODE_DATA_HOME").filter(is_other);
        [own].into_iter().chain(other).collect()
    }

    /// The database that sessions are written to. A build of another release channel has one of its own.
    pub(crate) fn database(self, env: &Env) -> Utf8PathBuf {
        let folder = self.data_folder(env);
        if let Some(path) = env.var(&self.variable("DB")) {
            return env.expand(path, &folder);
        }
        let standard = folder.join(format!("{}.db", self.stem()));
        if standard.exists() {
            return standard;
        }
        let of_channel = |name: &str| name.starts_with(self.stem()) && name.ends_with(".db");
        let others = files::walk(&folder, 0, &of_channel).unwrap_or_default().into_iter();
        others.max_by_key(|path| path.metadata().and_then(|file| file.modified()).ok()).unwrap_or(standard)
    }

    /// Every database to read: the one that sessions are written to, then those of other release channels.
    pub(crate) fn databases(self, env: &Env) -> Vec<Utf8PathBuf> {
        let main = self.database(env);
        let of_channel = |name: &str| {
            name.strip_prefix(self.stem())
                .is_some_and(|rest| rest == ".db" || rest.starts_with('-') && rest.ends_with(".db"))
        };
        let in_folder = |folder: &Utf8PathBuf| files::walk(folder, 0, &of_channel).unwrap_or_default();
        let mut others: Vec<_> = self.data_folders(env).iter().flat_map(in_folder).collect();
        others.retain(|path| *path != main && env.var(&self.variable("DB")).is_none());
        others.sort();
        [main].into_iter().chain(others).collect()
    }

    /// The agent, working on this database.
    pub(crate) fn command(self, database: &Utf8Path, arguments: &[&str]) -> Command {
        let command = Command::new([&[self.agent().program], arguments].concat());
        let mut vars = vec![(self.variable("DB"), database.to_string())];
        // For a user who is signed in, Kilo would upload a session to its service while segue imports it.
        vars.extend((self == Kilo).then(|| ("KILO_DISABLE_SESSION_INGEST".into(), "1".into())));
        Command { vars, ..command }
    }

    /// The version that `opencode` runs. Both have that name.
    pub(crate) fn installed_version(self, env: &Env) -> Version {
        if self != OpenCode {
            return Version::One;
        }
        let program = env.system().find_program(env, "opencode");
        let real = program.as_deref().and_then(|path| path.canonicalize_utf8().ok()).unwrap_or_default();
        // An npm package's name tells, without the second that it takes to ask.
        for name in &real {
            match name {
                "opencode-ai" => return Version::One,
                "@opencode" => return Version::Two,
                _ => {}
            }
        }
        Database::with(&self.database(env), Database::newest_version).unwrap_or_else(|_| {
            let said = program.and_then(|_| env.run(&Command::new(["opencode", "--version"])).ok());
            let is_two = said.is_some_and(|said| said.stdout.trim().starts_with("opencode v"));
            if is_two { Version::Two } else { Version::One }
        })
    }

    /// The model that a new session in `workspace` would get, as far as files tell.
    pub(crate) fn chosen_model(self, env: &Env, workspace: &Utf8Path) -> Option<Model> {
        #[derive(Deserialize)]
        struct State {
            recent: Vec<Model>,
        }
        let recent = || {
            let path = self.folder(env, "state", env.state_home()).join("model.json");
            files::read_settings::<State>(&path)?.recent.into_iter().next()
        };
        let last_used = || Database::with(&self.database(env), Database::last_model).ok()?;
        self.configs(env, workspace)
            .find_map(|config| model_in(env, &config, self.default_mode()))
            .or_else(recent)
            .or_else(last_used)
    }

    /// Its settings, each overriding those that follow.
    pub(crate) fn configs(self, env: &Env, workspace: &Utf8Path) -> impl Iterator<Item = Value> {
        let in_folder = |folder: Utf8PathBuf| {
            ["jsonc", "json"].map(|extension| folder.join(format!("{}.{extension}", self.stem())))
        };
        let depth = workspace.ancestors().position(|folder| folder.join(".git").exists());
        let project = workspace.ancestors().take(depth.map_or(usize::MAX, |depth| depth + 1));
        let global = self.folder(env, "config", env.config_home());
        let paths = (env.path_var(&self.variable("CONFIG_DIR")).into_iter())
            .chain(project.clone().map(|folder| folder.join(format!(".{}", self.stem()))))
            .chain(project.map(Utf8Path::to_owned))
            .flat_map(in_folder)
            .chain(env.path_var(&self.variable("CONFIG")))
            .chain(in_folder(global.clone()))
            .chain([global.join("config.json")]);
        let inline = env.var(&self.variable("CONFIG_CONTENT")).map(str::to_owned);
        let paths: Vec<_> = paths.collect();
        let texts = inline
            .into_iter()
            .chain(paths.into_iter().filter_map(|path| files::read_text(&path, 16 << 20).ok()));
        texts.filter_map(|text| jsonc_parser::parse_to_serde_value(&text, &Default::default()).ok())
    }

    /// Version 1 resumes on the model of a session's last prompt, and never falls back on its default.
    pub(crate) fn model_to_resume_on(self, env: &Env, workspace: &Utf8Path) -> Model {
        self.chosen_model(env, workspace).unwrap_or_else(|| self.reachable_model(env, workspace))
    }

    /// For a user who has never chosen a model, the agent is asked which it can reach.
    fn reachable_model(self, env: &Env, workspace: &Utf8Path) -> Model {
        /// The families that the agent prefers, the best last.
        const PREFERRED: [&str; 5] = ["gpt-5", "claude-sonnet-4", "big-pickle", "gemini-3-pro", "mimo-auto"];
        let command =
            Command { cwd: Some(workspace.into()), ..self.command(&self.database(env), &["models"]) };
        let listed = env.run(&command).unwrap_or_default().stdout;
        let mut models: Vec<_> =
            listed.lines().filter_map(|line| Model::parse(line.split_whitespace().next()?)).collect();
        let configs: Vec<_> = self.configs(env, workspace).collect();
        // A provider in the settings comes first, and the free service, which is listed for everyone, last.
        let best = models.iter().map(|model| &model.provider).min_by_key(|provider| {
            let is_configured = configs.iter().any(|config| config["provider"].get(provider).is_some());
            (!is_configured, matches!(provider.as_str(), "opencode" | "mimo" | "kilo"))
        });
        let best = best.cloned();
        models.retain(|model| Some(&model.provider) == best.as_ref());
        let rank = |model: &Model| {
            (PREFERRED.iter().position(|family| model.name.contains(family)), model.name.clone())
        };
        let (provider, name) = match self {
            MimoCode => ("mimo", "mimo-auto"),
            Kilo => ("kilo", "kilo-auto/free"),
            OpenCode => ("opencode", "big-pickle"),
        };
        models
            .into_iter()
            .max_by_key(rank)
            .unwrap_or_else(|| Model { provider: provider.into(), name: name.into() })
    }
}

fn model_in(env: &Env, config: &Value, mode: &str) -> Option<Model> {
    let model = config["agent"][mode].get("model").or(config.get("model"))?;
    let Some(text) = model.as_str() else { return Model::deserialize(model).ok() };
    match text.strip_prefix("{env:").and_then(|name| name.strip_suffix('}')) {
        Some(name) => Model::parse(env.var(name)?),
        None => Model::parse(text).filter(|_| !text.contains('{')),
    }
}
