//! Answering what a running agent reports or asks through `segue hook`.

use segue::core::agent::{IdQuery, Quota};
use segue::core::{AgentId, SessionId};
use segue::{Installation, Segue, Session};
use setup::hook::{Reply, Report};

pub use crate::line::Switch;
use crate::line::{self, Answer, Request, Topic};
use crate::status::{Status, accounts, limit_sentence, name, standing};
use crate::{clipboard, ledger};

/// Asks the segue that waits behind `agent` to switch, and returns its answer for the person.
///
/// `None` means that nothing was done: no segue waits, or it cannot tell that the person typed this.
pub fn switch(agent: &Installation, session: &SessionId, switch: Switch) -> Option<String> {
    match ask(agent, session, Topic::Switch(switch)) {
        Answer::Say(text) | Answer::Block(text) => Some(text),
        Answer::NotMine | Answer::Noted => None,
    }
}

/// Offers `command` to the clipboard of the terminal that `agent` runs in.
pub fn offer_to_clipboard(agent: &Installation, command: &str) {
    clipboard::offer(&agent.env, agent.agent.program, command);
}

/// Takes note of what `agent` reports of a session, and returns what the person should be told.
pub fn report(segue: &Segue, agent: &Installation, id: &SessionId, report: Report) -> Option<Reply> {
    let (now, session) = (segue.env().now(), find(agent, id));
    let refusal = |error: &str, resets: Option<jiff::Timestamp>| {
        Quota::from_error(error, now).map(|quota| Quota::spent(now, quota.resets.or(resets)))
    };
    let (reported, topic) = match &report {
        Report::Prompt => (None, Topic::Prompt),
        Report::TurnEnded { used_percent: None } => (None, Topic::TurnEnded),
        Report::TurnEnded { used_percent } => {
            (Some(Quota { used_percent: *used_percent, ..Quota::available(now) }), Topic::TurnEnded)
        }
        Report::TurnFailed { error } => (refusal(error, None), Topic::TurnEnded),
        Report::Stalled { error, resets } => {
            let quota = refusal(error, *resets)?;
            (Some(quota), Topic::Stalled(quota))
        }
    };
    let recorded = session.as_ref().and_then(|session| standing(session).quota);
    let quota =
        recorded.into_iter().chain(reported).reduce(ledger::newer).map(|quota| ledger::note(agent, quota));
    let notice = match ask(agent, id, topic) {
        Answer::Block(text) => return Some(Reply::Block(text)),
        Answer::Say(text) => text,
        Answer::NotMine | Answer::Noted => match Status::with(agent, quota) {
            status if status.limited == Some(true) => limit_notice(segue, agent, session.as_ref(), &status),
            _ => return_notice(segue, agent)?,
        },
    };
    Some(if matches!(report, Report::TurnFailed { .. }) {
        Reply::Alert(notice)
    } else {
        Reply::Notice(notice)
    })
}

fn ask(agent: &Installation, session: &SessionId, topic: Topic) -> Answer {
    let request =
        Request { pid: agent.env.system().pid(), agent: agent.id(), session: session.clone(), topic };
    line::ask(&agent.env, &request)
}

/// The session with exactly this id.
pub(crate) fn find(agent: &Installation, id: &SessionId) -> Option<Session> {
    let found = agent.find(IdQuery::Prefix(id.as_str())).ok()?;
    found.into_iter().find(|session| session.locator.id == *id)
}

/// What the person types in `agent` to go to `target`.
pub(crate) fn command(agent: &Installation, target: AgentId) -> String {
    let command = agent.agent.config(&agent.env).map_or("/segue", |config| config.integration.command);
    format!("{command} {target}")
}

fn limit_notice(segue: &Segue, agent: &Installation, session: Option<&Session>, status: &Status) -> String {
    let row = session.and_then(|session| session.peek().ok());
    let may_have =
        |target: &Installation| segue.withheld(Some(target), &row).is_ok_and(|barred| barred.is_empty());
    let preferred = [segue.then().to_vec(), setup::hook::recent_targets(segue)].concat();
    let preferred = preferred.iter().filter_map(|name| segue.find_agent(name.as_str()));
    let mut others = preferred.chain(accounts(segue)).filter(|other| other.account() != agent.account());
    let next = others.find(|other| {
        other.agent.writer.is_some()
            && other.is_installed()
            && may_have(other)
            && Status::of(other).is_ready()
    });
    let advice = next.map(|next| format!(" {} goes on there.", command(agent, next.account())));
    limit_sentence(agent, status.resets) + &advice.unwrap_or_default()
}

fn return_notice(segue: &Segue, agent: &Installation) -> Option<String> {
    let back =
        accounts(segue).find(|other| other.account() != agent.account() && ledger::take_return(other))?;
    Some(format!("{} is back. {} goes on there.", name(back), command(agent, back.account())))
}
