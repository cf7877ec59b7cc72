//! The far side: `segue link`, which answers one request and ends.

use std::io::{BufRead, Write};

use segue::{HostName, Segue};

use crate::client::Pushed;
use crate::link::Link;
use crate::messages::{Request, Target};
use crate::{Error, Result, finding, receiving, sending};

/// Answers one request from `input` on `output`. A failure of the request itself is sent as its answer.
pub fn serve(segue: &Segue, input: &mut (dyn BufRead + Send), output: &mut (dyn Write + Send)) -> Result<()> {
    let mut link = Link::new(input, output, HostName::default());
    link.say_hello(segue.env())?;
    let peer = link.hear_hello()?;
    match answer(segue, &mut link, peer) {
        Ok(()) | Err(Error::There { .. }) => Ok(()),
        Err(error @ Error::Dropped { .. }) => Err(error),
        Err(error) => link.send_error(&error),
    }
}

fn answer(segue: &Segue, link: &mut Link<'_>, peer: HostName) -> Result<()> {
    let request = link.receive()?;
    segue.check_settings()?;
    match request {
        Request::Find { query, here } => link.send(&finding::answer(segue, query, here, &[peer])?),
        Request::Send { selector, near, agent, terms } => {
            // `latest` is that of the same project, where there is one.
            let is_relative =
                selector.eq_ignore_ascii_case("latest") || segue.find_agent(&selector).is_some();
            let folder = is_relative.then(|| near.find(segue)).flatten();
            let session =
                folder.map_or(segue.clone(), |folder| segue.in_folder(&folder)).select(&selector)?;
            let own = session.reference().agent;
            sending::send(
                segue,
                link,
                &session,
                (agent.unwrap_or(Target { agent: own, account: own }), &[peer]),
                terms,
            )
        }
        Request::Receive { agent, cwd, terms } => {
            let target = segue.agent(agent.as_str())?;
            link.send(&Target { agent: target.id(), account: target.account() })?;
            let received = receiving::receive(segue, link, &peer, Some(target), &terms.options(cwd))?;
            link.send(&Pushed::of(&received))
        }
    }
}
