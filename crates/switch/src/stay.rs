//! One agent's time on the terminal.

use camino::{Utf8Path, Utf8PathBuf};
use segue::core::AgentId;
use segue::core::agent::{EarlyPrompt, Locator};
use segue::{Installation, Launch, LaunchOptions, Segue, Session};
use serde::{Deserialize, Serialize};

use crate::{Result, go};

/// What the person gave to the segue command. It holds for every agent that the command starts.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Orders {
    /// The agents or accounts to go on in at a limit, in order.
    pub then: Vec<AgentId>,
    /// Whether to turn approval prompts off.
    pub yolo: bool,
}

/// An agent to put on the terminal, with all that segue must know while it waits behind it.
///
/// ```
/// # let segue = segue::Segue::new(segue::Env::new("/nowhere"));
/// let stay = switch::Stay::starting(segue.agent("pi")?, "/shop".as_ref(), Default::default());
/// let launch = stay.with_arguments(vec!["hello".into()]).launch(&segue)?;
/// assert_eq!(launch.for_posix(), "cd /shop && pi hello");
/// # Ok::<(), switch::Error>(())
/// ```
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Stay {
    account: AgentId,
    /// Tells apart an agent's stores that have no name.
    roots: Vec<Utf8PathBuf>,
    /// `None` for a new session.
    pub(crate) session: Option<Locator>,
    pub(crate) workspace: Utf8PathBuf,
    /// They are for this agent alone, and are never passed on to the next.
    arguments: Vec<String>,
    pub(crate) first_prompt: Option<String>,
    pub(crate) orders: Orders,
    /// Where to go back to if this agent does not come up.
    pub(crate) previous: Option<Box<Stay>>,
    /// The accounts that the conversation has been in on this terminal.
    pub(crate) visited: Vec<AgentId>,
}

/// How the first prompt gets to the agent.
#[cfg_attr(not(unix), expect(dead_code, reason = "only a waiting segue holds a prompt back"))]
pub(crate) enum Delivery {
    /// There is none to send.
    Nothing,
    Arguments(Vec<String>),
    /// As an argument, which the agent's hook then holds back until the session has loaded.
    Held(String, EarlyPrompt),
    /// The person must type it.
    ByHand(String),
}

impl Stay {
    /// The variable in which one segue process gives a stay, as JSON, to the next. Agents do not inherit it.
    pub const VARIABLE: &str = "SEGUE_STAY";

    /// A new session of `agent` in `workspace`.
    pub fn starting(agent: &Installation, workspace: &Utf8Path, orders: Orders) -> Self {
        Self {
            account: agent.account(),
            roots: agent.roots(),
            session: None,
            workspace: workspace.to_owned(),
            arguments: Vec::new(),
            first_prompt: None,
            orders,
            previous: None,
            visited: vec![agent.account()],
        }
    }

    /// `session`, in its own agent.
    pub fn resuming(session: &Session, workspace: &Utf8Path, orders: Orders) -> Self {
        Self {
            session: Some(session.locator.clone()),
            ..Self::starting(&session.installation, workspace, orders)
        }
    }

    /// The same, with more arguments for the agent.
    pub fn with_arguments(self, arguments: Vec<String>) -> Self {
        Self { arguments, ..self }
    }

    /// The same, taking up the conversation's last turn on arrival if that was left unfinished.
    ///
    /// The conversation was handed over from `source`, and `opened` is the session that has all of it now.
    pub fn going_on(self, source: &Session, opened: &Session) -> Result<Self> {
        Ok(Self { first_prompt: go::first_prompt(source, opened)?, ..self })
    }

    /// The folder in which the agent runs.
    pub fn workspace(&self) -> &Utf8Path {
        &self.workspace
    }

    /// The command that starts the agent with nobody waiting behind it, and with no first prompt.
    pub fn launch(&self, segue: &Segue) -> Result<Launch> {
        self.launch_with(&self.installation(segue)?, Vec::new())
    }

    /// Whether segue can be of use behind this agent: it can follow it, and the arguments open its interface.
    pub fn wants_waiting(&self, segue: &Segue) -> bool {
        let options = self.arguments.iter().take_while(|argument| *argument != "--");
        let names: Vec<_> = options.filter_map(|argument| argument.split('=').next()).collect();
        let switching = self.installation(segue).ok().and_then(|agent| agent.agent.switching);
        switching
            .is_some_and(|switching| !switching.without_interface.iter().any(|word| names.contains(word)))
    }

    /// The command for an agent that segue does not wait behind, and a sentence for the person if they must type the prompt.
    pub fn launch_alone(&self, segue: &Segue) -> Result<(Launch, Option<String>)> {
        let agent = self.installation(segue)?;
        let (last, by_hand) = match self.delivery(&agent, |_| false) {
            Delivery::Arguments(arguments) => (arguments, None),
            Delivery::ByHand(prompt) | Delivery::Held(prompt, _) => {
                (Vec::new(), Some(Self::type_this(&agent, &prompt)))
            }
            Delivery::Nothing => (Vec::new(), None),
        };
        Ok((self.launch_with(&agent, last)?, by_hand))
    }

    pub(crate) fn type_this(agent: &Installation, prompt: &str) -> String {
        format!("{} cannot be given a prompt as it opens. Type this there: {prompt}", agent.name())
    }

    pub(crate) fn launch_with(&self, agent: &Installation, last: Vec<String>) -> Result<Launch> {
        let options = LaunchOptions::default()
            .with_yolo(self.orders.yolo)
            .with_arguments([self.arguments.clone(), last].concat());
        Ok(match &self.session {
            Some(locator) => agent.session(locator.clone()).launch(Some(&self.workspace), &options)?,
            None => agent.launch(Some(&self.workspace), &options)?,
        })
    }

    /// `can_hold` tells whether segue's hook will run in the agent and hold a prompt back.
    pub(crate) fn delivery(&self, agent: &Installation, can_hold: impl Fn(&EarlyPrompt) -> bool) -> Delivery {
        let Some(prompt) = self.first_prompt.clone() else { return Delivery::Nothing };
        let arguments = agent.agent.launcher.and_then(|launcher| launcher.first_prompt(&agent.env, &prompt));
        match (arguments, agent.agent.switching.and_then(|switching| switching.early_prompt)) {
            (Some(arguments), _) => Delivery::Arguments(arguments),
            (None, Some(early)) if self.session.is_none() => {
                Delivery::Arguments(vec![format!("{}={prompt}", early.option)])
            }
            (None, Some(early)) if can_hold(&early) => Delivery::Held(prompt, early),
            (None, _) => Delivery::ByHand(prompt),
        }
    }

    /// The agent and its store, as seen from the workspace.
    pub fn installation(&self, segue: &Segue) -> Result<Installation> {
        let mut stores = segue.installations().iter();
        let own = stores.find(|each| each.account() == self.account && each.roots() == self.roots);
        let mut agent = own.map_or_else(|| segue.agent(self.account.as_str()), Ok)?.clone();
        agent.env = agent.env.with_cwd(&self.workspace);
        Ok(agent)
    }
}
