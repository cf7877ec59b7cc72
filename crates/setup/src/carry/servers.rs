//! Carrying an MCP server.

use segue::core::config::Place;
use segue::core::secrets::masked;
use segue::core::{Error, Result};

use super::{EXISTS, Item, Job, secrets};
use crate::edit::Edits;
use crate::mcp::{self, Server, Template};
use crate::{Change, Status};

pub fn read(job: &Job<'_>, edits: &mut Edits) -> Result<Option<Server>> {
    let Job { item, source, .. } = job;
    super::files::refuse_escape(source, &item.place, &item.path)?;
    mcp::read(edits, &source.config.mcp, &item.name, &item.place, &source.home)
}

pub fn carry(job: &Job<'_>, server: Option<Server>, present: &[Item], edits: &mut Edits) -> Result<Change> {
    let (mcp, existing) = (&job.target.config.mcp, job.counterpart(present));
    let name = existing.map_or_else(|| job.name(), |existing| existing.name.clone());
    let new = || Place::written(&mcp.servers, job.item.scope).map(|place| place.at(&[&name]));
    let place = existing.map(|existing| existing.place.clone()).or_else(new);
    let place =
        place.ok_or_else(|| Error::Refused(format!("{} has no place for MCP servers", job.target.id)))?;
    let mut change = job.change(&place.path);
    let Some(mut server) = server else {
        return Ok(change.because(Status::Skip, "it has no command or URL of its own"));
    };
    let Some(verbatim) = mcp::write(&server, mcp) else {
        return Ok(change.because(Status::Skip, "it uses the SSE transport, which the target does not speak"));
    };
    let has_secret_word = secrets::is_in_words(server.words.iter().chain(&server.cwd));
    let has_secret =
        has_secret_word || server.pairs.iter().any(|(name, value)| secrets::is_in_pair(name, value));
    if !job.may_copy_secrets() {
        refer_to_variables(job, &name, &mut server, &mut change);
    }
    let written = mcp::write(&server, mcp).unwrap_or_default();

    if existing.is_some() && !job.options.force {
        let (change, old) = (job.change(&place.path), edits.get(&place)?);
        let is_same = [&verbatim, &written].iter().any(|new| old.as_object() == Some(&new.entry));
        return Ok(if is_same { change } else { change.because(Status::Keep, EXISTS) });
    }
    if has_secret_word && !job.may_copy_secrets() {
        change.notes.clear();
        job.withhold(&mut change, if server.transport.is_some() { "its URL" } else { "its command" }, "");
        return Ok(Change { status: Status::Skip, ..change });
    }
    let side_places = mcp
        .switches
        .iter()
        .map(|(_, place)| place)
        .chain(mcp.tool_rules.iter().flat_map(|(_, places)| places));
    for each in side_places.filter(|each| each.is_written && each.scope == place.scope).chain([&place]) {
        super::files::refuse_escape(job.target, each, &each.path)?;
    }
    written.store(edits, mcp, &name, &place)?;

    let preview = edits.take_preview(&place.path);
    change.status = match (preview.is_empty(), existing) {
        (true, _) => return Ok(job.change(&place.path)),
        (false, Some(_)) => Status::Replace,
        (false, None) => Status::Add,
    };
    change.notes.extend(written.notes.iter().map(|note| masked(note).into_owned()));
    change.notes.extend(server.is_off.then(|| "is switched off, as it is in its own agent".into()));
    if !job.item.place.is_written && job.item.place.key.len() > place.key.len() {
        change.notes.push("was private to you, and goes into a file that the project may share".into());
    }
    if has_secret && job.may_copy_secrets() {
        change.notes.push("is copied with its secret, so it is not shown".into());
    } else {
        change.preview = preview;
    }
    Ok(change)
}

/// Puts a variable in the place of each literal secret, so that the server works once that is set.
fn refer_to_variables(job: &Job<'_>, server_name: &str, server: &mut Server, change: &mut Change) {
    let (noun, is_remote) = (server.pair_noun(), server.transport.is_some());
    for (name, value) in server.pairs.iter_mut().filter(|(name, value)| secrets::is_in_pair(name, value)) {
        let bare = value.without_defaults();
        if !secrets::is_in_pair(name, &bare) {
            *value = bare;
            job.withhold(change, &format!("the default of the {noun} {name}"), "");
            continue;
        }
        let is_bearer = is_remote && value.to_string().starts_with("Bearer ");
        let variable = match is_remote {
            true => format!("MCP_{server_name}_{}", if is_bearer { "TOKEN" } else { name.as_str() })
                .to_uppercase(),
            false => name.clone(),
        };
        let variable = mcp::plain_name(&variable).replace('-', "_");
        *value = Template::variable(if is_bearer { "Bearer " } else { "" }, &variable);
        job.withhold(
            change,
            &format!("the {noun} {name}"),
            &format!("; set {variable} in your environment instead"),
        );
    }
}
