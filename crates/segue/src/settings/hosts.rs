//! Other machines: their names, and what `share_with` lets them have.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use session_core::marks::{CopyOptions, Loan, Origin};
use session_core::{AgentId, Transcript};

use crate::{Error, Installation, Result, Segue};

/// A machine as `ssh` names it: an alias, a host name or `USER@HOST`. It cannot pass for an option or a command.
///
/// ```
/// assert!("me@box.example".parse::<segue::HostName>().is_ok());
/// assert!("-oProxyCommand=x".parse::<segue::HostName>().is_err() && "box;id".parse::<segue::HostName>().is_err());
/// ```
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct HostName(String);

impl HostName {
    /// The name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether `name` means this machine: with or without its user, and with or without its domain.
    pub fn is(&self, name: &str) -> bool {
        let machine = self.0.rsplit('@').next().unwrap_or_default();
        let short = machine.split('.').next().filter(|_| machine.contains(char::is_alphabetic));
        [Some(self.0.as_str()), Some(machine), short]
            .into_iter()
            .flatten()
            .any(|own| own.eq_ignore_ascii_case(name))
    }
}

impl Default for HostName {
    /// The name of a machine that does not say its own.
    fn default() -> Self {
        Self("unknown".into())
    }
}

impl FromStr for HostName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let is_word = |word: &str| {
            word.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_')
                && word.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '.' | '_' | '-'))
        };
        let text = text.trim();
        match text.len() <= 255 && text.splitn(2, '@').all(is_word) {
            true => Ok(Self(text.into())),
            false => Err(Error::NotAHost { name: text.into() }),
        }
    }
}

impl TryFrom<String> for HostName {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl fmt::Display for HostName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl Segue {
    /// The machines that the settings name.
    pub fn hosts(&self) -> &[HostName] {
        &self.settings.hosts
    }

    /// Marks `conversation` with the restrictions that hold for it on another machine, or fails if `share_with`
    /// keeps it from `agent` there.
    ///
    /// `host` has each name that the machine is known by. `here` is this machine's own name.
    pub fn lend(
        &self,
        conversation: &mut Transcript,
        agent: AgentId,
        host: &[HostName],
        here: &HostName,
    ) -> Result<()> {
        self.check_settings()?;
        let loans = loans_of(conversation);
        if let Some(loan) = loans.iter().find(|loan| !host.iter().any(|name| name.is(&loan.lender))) {
            return Err(Error::OnLoan { lender: loan.lender.clone(), allowed: words_for(loan) });
        }
        let rules: Vec<_> =
            self.rules_for(conversation).into_iter().map(|number| &self.settings.rules[number]).collect();
        if let Some(rule) = rules.iter().find(|rule| !rule.admitted_on(host).contains(&agent)) {
            let name = host.first().map(HostName::as_str).unwrap_or_default();
            return Err(self.refusal(rule, format!("{agent}@{name}")));
        }
        // It is going back to its lender, whose own rules then hold again.
        let restricted_by: Vec<_> = loans.iter().flat_map(|loan| loan.rules.clone()).collect();
        let loans = Vec::from_iter(rules.first().map(|first| {
            let mut agents = first.admitted_on(host);
            agents.retain(|agent| rules.iter().all(|rule| rule.admitted_on(host).contains(agent)));
            Loan {
                lender: here.to_string(),
                rules: rules.iter().map(|rule| rule.path.clone()).collect(),
                agents,
            }
        }));
        if conversation.meta.origin.is_some() || !loans.is_empty() {
            let own = Origin { generation: 0, ..self.origin_from(conversation, CopyOptions::default()) };
            let origin = conversation.meta.origin.get_or_insert(own);
            (origin.loans, origin.restricted_by) = (loans, restricted_by);
        }
        Ok(())
    }
}

pub(crate) fn loans_of(transcript: &Transcript) -> &[Loan] {
    transcript.meta.origin.as_ref().map_or(&[], |origin| &origin.loans)
}

/// Fails if a machine that the conversation came from does not let `target` have it.
pub(crate) fn check_loans(loans: &[Loan], target: &Installation) -> Result<()> {
    match loans.iter().find(|loan| !loan.agents.contains(&target.account())) {
        Some(loan) => Err(Error::OnLoan { lender: loan.lender.clone(), allowed: words_for(loan) }),
        None => Ok(()),
    }
}

fn words_for(loan: &Loan) -> String {
    loan.agents.iter().map(AgentId::as_str).collect::<Vec<_>>().join(", ")
}
