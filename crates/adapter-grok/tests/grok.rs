//! Grok's recorded sessions, how its two logs are joined, its store, and the laws.
#![allow(clippy::unwrap_used)]

use adapter_grok::Grok;
use session_core::agent::Agent;
use testkit::{Scratch, fixtures, laws, outline};

#[test]
fn reads_every_fixture() {
    for fixture in fixtures(Grok.info().id) {
        insta::assert_snapshot!(fixture.name.as_str(), outline(&fixture.read(&Grok)));
    }
}

#[test]
fn obeys_the_laws() {
    laws::check_all(&Grok, Scratch::new);
}
