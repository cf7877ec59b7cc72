//! What each tool does.

use render::{Document, Page};
use search::{Found, Hit, Query};
use segue::core::text::counted;
use segue::{CopyOptions, Listed};

use crate::answers::{self, Resumable, Sessions, Written};
use crate::history::View;
use crate::{Options, arguments};

/// A failure goes back to the model as its message.
pub type Outcome<T> = Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USUAL_TURNS: usize = 20;
/// Hits come with excerpts, which take up the model's context.
const USUAL_HITS: usize = 10;

pub fn list(view: &View<'_>, filters: &arguments::Filters) -> Outcome<Sessions> {
    let query = filters.query(&view.segue)?;
    if query.file.is_some() {
        return find(view, &query, filters);
    }
    let listing = view.catalog.list(&query.filter);
    let hits = listing.sessions.into_iter().map(Hit::from);
    let (over_limit, hidden_runs) = (listing.over_limit, listing.hidden_runs);
    Ok(page(
        view,
        Found { hits: hits.collect(), over_limit, hidden_runs, ..Found::default() },
        &query,
        filters,
    ))
}

pub fn search(view: &View<'_>, mut search: arguments::Search) -> Outcome<Sessions> {
    search.filters.limit.get_or_insert(USUAL_HITS);
    let roles = search.within.into_iter().flatten().map(Into::into).collect();
    let query = Query { text: search.query, roles, ..search.filters.query(&view.segue)? };
    if query.text.trim().is_empty() && query.file.is_none() {
        return Err("the query is empty; give some words, or use list_sessions".into());
    }
    find(view, &query, &search.filters)
}

fn find(view: &View<'_>, query: &Query, filters: &arguments::Filters) -> Outcome<Sessions> {
    let (found, unfinished) = view.search(query)?;
    let mut page = page(view, found, query, filters);
    page.notes.extend(unfinished.map(|progress| {
        format!(
            "Indexing is under way, newest first ({} sessions so far); search again for the rest.",
            progress.searchable
        )
    }));
    Ok(page)
}

fn page(view: &View<'_>, found: Found, query: &Query, filters: &arguments::Filters) -> Sessions {
    // The errors themselves could name a session that the client may not see.
    let unread = view.catalog.errors().len() + found.errors.len();
    let mut page = Sessions::page(found, filters.offset.unwrap_or(0));
    if unread > 0 {
        page.notes
            .push(format!("{} could not be read; `segue doctor` says why.", counted(unread, "session")));
    }
    if page.total == 0 && query.filter.here.is_some() {
        page.notes
            .push("Only the current repository was covered; all_workspaces covers every project.".into());
    }
    page
}

pub fn transcript(
    view: &View<'_>,
    asked: &arguments::Transcript,
    options: Options,
) -> Outcome<answers::Transcript> {
    let transcript = view.segue.read(&view.select(&asked.session.id)?.session)?;
    let page = Page {
        max_turns: asked.max_turns.unwrap_or(USUAL_TURNS),
        max_bytes: answers::MOST_BYTES,
        before: asked.before.filter(|turn| *turn > 0),
    };
    let transcript = view.segue.cleaner(options.allow_secrets).mask(transcript);
    Ok(Document::new(&view.segue, &transcript).excerpt(page).into())
}

pub fn resume_command(view: &View<'_>, asked: &arguments::Named) -> Outcome<Resumable> {
    let Listed { session, row } = view.select(&asked.id)?;
    let options = segue::Options::default().with_dry_run(true);
    // The tool writes nothing, so a session that lacks turns is left for `segue resume` to complete.
    Ok(match view.segue.resume(&session, Some(view.segue.owner_of(&session)?), &options) {
        Ok(ready) if ready.action == segue::Action::Reused => Resumable::new(&ready.session, ready.row),
        _ => Resumable::through_segue(row),
    })
}

pub fn branch(view: &View<'_>, asked: &arguments::Branch) -> Outcome<Written> {
    let session = view.select(&asked.session.id)?.session;
    Ok(view.segue.branch(&session, asked.at, asked.dry_run == Some(true))?.try_into()?)
}

pub fn convert(view: &View<'_>, asked: &arguments::Convert, options: Options) -> Outcome<Written> {
    let (segue, source) = (&view.segue, view.select(&asked.session.id)?.session);
    let scope = asked.scope.filter(|turns| *turns > 0);
    let options = segue::Options::default()
        .with_copy(CopyOptions::default().with_scope(scope).with_allow_secrets(options.allow_secrets))
        .with_cwd((asked.here == Some(true)).then(|| segue.env().cwd().to_owned()))
        .with_new(asked.new == Some(true))
        .with_dry_run(asked.dry_run == Some(true));
    match segue.convert(&source, segue.agent(asked.target.trim())?, &options) {
        Err(segue::Error::WorkspaceGone { .. } | segue::Error::WorkspaceUnknown { .. }) => {
            Err("the session's workspace is gone; set `here` to go on in the current folder".into())
        }
        done => Ok(done?.try_into()?),
    }
}
