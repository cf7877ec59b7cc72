//! Gemini's recorded sessions, the ways in which it rewrites a history, its store, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_gemini::Gemini;
use session_core::agent::Agent;
use testkit::{Scratch, fixtures, laws, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(Gemini.info().id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&Gemini)));
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&Gemini, Scratch::new);
}
