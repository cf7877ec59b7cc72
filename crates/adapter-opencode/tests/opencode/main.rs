//! Recorded sessions, older stores, and the laws.
#![allow(clippy::unwrap_used)]

mod reading;
mod writing;

use adapter_opencode::{KILO, MIMOCODE, OPENCODE};
use testkit::{FakeSystem, Scratch, fixtures, laws, outline};

#[test]
fn reads_every_fixture() {
    for agent in [OPENCODE, MIMOCODE, KILO] {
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

#[test]
fn kilo_obeys_the_laws() {
    laws::check_all(&KILO, || Scratch::with_system(FakeSystem::default().with_opencode_fork("kilo")), &[]);
}

#[test]
fn kilos_export_and_database_are_not_taken_for_opencodes() {
    let scratch = testkit::Fixture::named(KILO.id, "tools").scratch();
    for file in ["export.json", ".local/share/kilo/kilo.db"] {
        let path = scratch.env.home().join(file);
        let head = session_core::read::files::read_text(&path, 1 << 16).unwrap();
        let owns = [OPENCODE, MIMOCODE, KILO].map(|agent| agent.sniff(&scratch.env, &path, &head).is_some());
        assert_eq!(owns, [false, false, true], "{file}");
    }
}
