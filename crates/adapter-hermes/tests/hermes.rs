//! Hermes' recorded sessions, its compactions, profiles and edits, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_hermes::Hermes;
use session_core::agent::Agent;
use testkit::{Scratch, fixtures, laws, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(Hermes.info().id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&Hermes)));
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&Hermes, Scratch::new);
}
