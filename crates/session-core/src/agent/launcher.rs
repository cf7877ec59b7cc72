use super::Locator;
use crate::Env;

/// The arguments with which an agent's program opens a session.
#[derive(Debug, Clone, Copy)]
pub struct Launcher {
    /// How to name the session.
    pub resume: Resume,
    /// The arguments that turn approval prompts off; none if the agent never asks, or has no such option.
    pub bypass_approvals: &'static [&'static str],
    /// How to send a prompt as soon as the session is open.
    pub first_prompt: FirstPrompt,
}

/// How an agent is told which session to open. The command runs in the session's workspace.
#[derive(Debug, Clone, Copy)]
pub enum Resume {
    /// This argument, then the session's id.
    ById(&'static str),
    /// This argument, then the path of the session's file.
    ByPath(&'static str),
    /// These arguments, with `{id}` and `{path}` replaced by the session's id and the path of its file.
    Template(&'static [String]),
    /// The arguments that this function returns.
    With(fn(&Env, &Locator) -> Vec<String>),
}

/// How an agent is given a prompt to start with.
#[derive(Debug, Clone, Copy)]
pub enum FirstPrompt {
    /// It cannot be given one when it resumes.
    Unsupported,
    /// As the last argument, after `--`.
    AfterDashes,
    /// With the arguments that this function returns, if the installed release can take one.
    With(fn(&Env, &str) -> Option<Vec<String>>),
}

impl Launcher {
    /// A launcher for an agent that takes no first prompt.
    pub const fn new(resume: Resume, bypass_approvals: &'static [&'static str]) -> Self {
        Self { resume, bypass_approvals, first_prompt: FirstPrompt::Unsupported }
    }

    /// The same, for an agent that takes a first prompt.
    pub const fn with_first_prompt(self, first_prompt: FirstPrompt) -> Self {
        Self { first_prompt, ..self }
    }

    /// The arguments, after the program's name, that open `session`.
    pub fn resume(&self, env: &Env, session: &Locator) -> Vec<String> {
        match self.resume {
            Resume::ById(argument) => vec![argument.into(), session.id.to_string()],
            Resume::ByPath(argument) => vec![argument.into(), session.path.to_string()],
            Resume::Template(words) => {
                let fill = |word: &String| {
                    word.replace("{id}", session.id.as_str()).replace("{path}", session.path.as_str())
                };
                words.iter().map(fill).collect()
            }
            Resume::With(arguments) => arguments(env, session),
        }
    }

    /// The further arguments that send `prompt` once the session is open; `None` if the agent cannot do that.
    pub fn first_prompt(&self, env: &Env, prompt: &str) -> Option<Vec<String>> {
        match self.first_prompt {
            FirstPrompt::Unsupported => None,
            FirstPrompt::AfterDashes => Some(vec!["--".into(), prompt.into()]),
            FirstPrompt::With(arguments) => arguments(env, prompt),
        }
    }
}
