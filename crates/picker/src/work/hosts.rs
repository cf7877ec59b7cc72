//! Sessions on the machines that the settings name.

use std::sync::Arc;

use hosts::Host;
use segue::{Filter, HostName, Listed, Options, Segue};

use super::items::Describer;
use super::{MOST_HITS, explain};
use crate::message::{Event, Hit, Item, Source};

/// How many of a machine's newest sessions are listed. A search reaches the rest.
const MOST_LISTED: usize = 500;

/// The newest sessions of `host` if `text` is empty, and otherwise those that match it.
pub(super) fn ask(segue: &Segue, host: HostName, text: String, filter: Filter) -> Event {
    let query = hosts::Query {
        text: text.clone(),
        is_typing: true,
        agents: filter.agents,
        here: filter.here.is_some(),
        all: filter.all,
        limit: Some(if text.is_empty() { MOST_LISTED } else { MOST_HITS }),
        ..hosts::Query::default()
    };
    let hit = |hosts::Hit { host, row, matches, missing, .. }| {
        let place = format!("{host}:{}", row.workspace.as_deref().unwrap_or("unknown folder".as_ref()));
        let item = Item::new(Source::There(host), row, place);
        Hit { item: Arc::new(item), best: matches.into_iter().find(|each| each.turn > 0), missing }
    };
    let found = Host::new(segue, host.clone()).unattended().find(&query);
    let hits = found.map(|found| found.hits.into_iter().map(hit).collect()).map_err(|error| explain(&error));
    Event::HostAnswered { host, text, hits }
}

/// Brings a conversation into its own agent here.
pub(super) fn pull(segue: &Segue, host: &HostName, item: &Item) -> Result<(Arc<Item>, Vec<String>), String> {
    let (name, there) = (item.row.session.to_string(), Host::new(segue, host.clone()).unattended());
    match there.pull(&name, None, &Options::default()) {
        Ok(hosts::Received { done, .. }) => {
            let warnings = done.report.summary().into_iter().chain(done.warnings).collect();
            Ok((Describer::new(segue).item(Listed { session: done.session, row: done.row }), warnings))
        }
        Err(error) => Err(format!("{}. The command is `segue resume {name}@{host}`.", explain(&error))),
    }
}
