//! Recorded sessions, older stores, and the laws.
#![allow(clippy::unwrap_used)]

mod reading;
mod writing;

use adapter_opencode::{MIMOCODE, OPENCODE};
use testkit::{FakeSystem, Scratch, fixtures, laws, outline};

#[test]
fn reads_every_fixture() {
    for agent in [OPENCODE, MIMOCODE] {
        for fixture in fixtures(agent.id) {
            insta::assert_snapshot!(format!("{}-{}", agent.id, fixture.name), outline(&fixture.read(&agent)));
        }
    }
}

#[test]
fn version_1_obeys_the_laws() {
    laws::check_all(&OPENCODE, || Scratch::with_system(FakeSystem::default().with_opencode()), &[]);
}

#[test]
fn version_2_obeys_the_laws() {
    use testkit::laws::Law;
    let excused = [
        (Law::Append, "version 2 cannot be added to from outside"),
        (Law::Fork, "segue does not fork a session of version 2 natively"),
    ];
    laws::check_all(&OPENCODE, || Scratch::with_system(FakeSystem::default().with_opencode_2()), &excused);
}

#[test]
fn mimocode_obeys_the_laws() {
    laws::check_all(&MIMOCODE, || Scratch::with_system(FakeSystem::default().with_mimocode()), &[]);
}
