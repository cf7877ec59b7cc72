//! Carrying an MCP server.

use segue::core::config::Place;
use segue::core::{Error, Result};

use super::ledger::Ledger;
use super::{EXISTS, Item, Job, UPDATED};
use crate::edit::Edits;
use crate::mcp::{self, Server, Template};
use crate::{Change, Status};

pub fn read(job: &Job<'_>, edits: &mut Edits) -> Result<Option<Server>> {
    let Job { item, source, .. } = job;
    super::files::refuse_escape(source, &item.place, &item.path)?;
    mcp::read(edits, &source.config.mcp, &item.name, &item.place, &source.home)
}

pub fn carry(
    job: &Job<'_>,
    server: Option<Server>,
    present: &[Item],
    edits: &mut Edits,
    ledger: &mut Ledger,
) -> Result<Change> {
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
        return Ok(change.because(Status::Skip, "the target cannot reach a remote server by its transport"));
    };
    let has_secret_word = job.is_secret_in_words(server.words.iter().chain(&server.cwd));
    let has_secret =
        has_secret_word || server.pairs.iter().any(|(name, value)| job.is_secret_in_pair(name, value));
    if !job.may_copy_secrets() {
        refer_to_variables(job, &name, &mut server, &mut change);
    }
    let written = mcp::write(&server, mcp).unwrap_or_default();

    let (key, old) = (format!("{}#{name}", place.path), edits.get(&place)?);
    let is_update = ledger.may_update(job, &key, &canonical(&old));
    if existing.is_some() && !is_update && !job.options.force {
        let change = job.change(&place.path);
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
    let places: Vec<_> =
        side_places.filter(|each| each.is_written && each.scope == place.scope).chain([&place]).collect();
    for each in &places {
        super::files::refuse_escape(job.target, each, &each.path)?;
    }
    let values = |edits: &mut Edits| places.iter().map(|each| edits.get(each).ok()).collect::<Vec<_>>();
    let before = values(edits);
    written.store(edits, mcp, &name, &place)?;

    let preview = edits.take_preview(&place.path);
    change.status = match (values(edits) == before, existing) {
        (true, _) => return Ok(job.change(&place.path)),
        (false, Some(_)) => Status::Replace,
        (false, None) => Status::Add,
    };
    let new = canonical(&edits.get(&place)?);
    ledger.note(&job.item.path, &key, Some(&canonical(&old)), &new, has_secret && job.may_copy_secrets());
    change.notes.extend(is_update.then(|| UPDATED.into()));
    change.notes.extend(written.notes.iter().map(|note| job.mask(note).into_inner()));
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

/// A server's entry in a form that stays the same when its agent rewrites the file.
fn canonical(entry: &serde_json::Value) -> Vec<u8> {
    let mut entry = entry.clone();
    entry.sort_all_objects();
    entry.to_string().into_bytes()
}

/// Puts a variable in the place of each literal secret, so that the server works once that is set.
fn refer_to_variables(job: &Job<'_>, server_name: &str, server: &mut Server, change: &mut Change) {
    let (noun, is_remote) = (server.pair_noun(), server.transport.is_some());
    for (name, value) in server.pairs.iter_mut().filter(|(name, value)| job.is_secret_in_pair(name, value)) {
        let bare = value.without_defaults();
        if !job.is_secret_in_pair(name, &bare) {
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
