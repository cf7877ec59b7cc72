//! The catalog and the index, on sessions in a scratch home.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod caches;
mod finding;
mod freshness;
mod growing;
mod questions;

use std::ops::ControlFlow;

use camino::Utf8PathBuf;
use search::{Catalog, Found, Index, Query};
use segue::Segue;
use testkit::{Chat, Scratch};

/// A home. Every search opens the caches anew, as a new process does.
#[derive(Default)]
struct Home(Scratch);

impl Home {
    fn chat(&self, id: &str) -> Chat {
        self.chat_on(id, "2027-01-01")
    }

    fn chat_on(&self, id: &str, date: &str) -> Chat {
        Chat::new(self.0.env.home(), id, date, self.0.env.cwd())
    }

    fn segue(&self) -> Segue {
        Segue::new(self.0.env.clone())
    }

    fn catalog(&self) -> Catalog {
        Catalog::current(&self.segue())
    }

    fn ask(&self, query: &Query) -> Found {
        let go_on = |_| ControlFlow::Continue(());
        Index::open(&self.0.env).update_and_search(&self.catalog(), query, go_on).unwrap()
    }

    fn find(&self, text: &str) -> Vec<String> {
        ids(&self.ask(&Query::new(text)))
    }

    /// The first hit's matches, with highlights in brackets.
    fn matches(&self, text: &str) -> Vec<String> {
        let show = |found: &search::Match| {
            let mut excerpt = found.excerpt.clone();
            for span in found.highlights.iter().rev() {
                excerpt.replace_range(span.clone(), &format!("<{}>", &found.excerpt[span.clone()]));
            }
            format!("{} {}: {excerpt}", found.turn, found.role)
        };
        self.ask(&Query::new(text)).hits[0].matches.iter().map(show).collect()
    }

    fn cache_files(&self) -> Vec<Utf8PathBuf> {
        self.0.files().into_iter().filter(|file| file.starts_with(self.0.env.cache_home())).collect()
    }

    fn segments(&self) -> Vec<Utf8PathBuf> {
        self.cache_files().into_iter().filter(|file| file.extension() == Some("segment")).collect()
    }

    /// Whether any file of the caches has `word`. The index's dictionary has each word uncompressed.
    fn is_cached(&self, word: &str) -> bool {
        self.cache_files()
            .iter()
            .any(|file| String::from_utf8_lossy(&std::fs::read(file).unwrap()).contains(word))
    }

    fn cache_file(&self, name: &str) -> Utf8PathBuf {
        self.cache_files().into_iter().find(|file| file.ends_with(name)).unwrap()
    }
}

fn ids(found: &Found) -> Vec<String> {
    found.hits.iter().map(|hit| hit.row.session.id.to_string()).collect()
}
