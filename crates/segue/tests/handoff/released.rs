//! Copies that the first release wrote are still followed.

use std::fs;

use segue::{Action, Session};
use testkit::Fixture;

use crate::native::type_turn;
use crate::world::{World, turns};

/// `t0`, a turn that was rewound, and `t1` in Claude Code; then `x2` in Codex, and `t3` in Claude Code.
///
/// Gemini CLI's copy and Pi's first still have the rewound turn. Codex's second has `t3` before `x2`.
fn released() -> (World, Session) {
    let world = World::new();
    world.scratch.copy_in(&Fixture::named("released".parse().unwrap(), "marks-v1").folder);
    for file in world.scratch.files() {
        let text = fs::read_to_string(&file).unwrap();
        fs::write(file, text.replace("/tmp/released", &testkit::in_json(world.scratch.env.home()))).unwrap();
    }
    let original = world.segue.select("5e551011").unwrap();
    (world, original)
}

#[test]
fn every_agent_gets_every_turn_in_the_order_typed() {
    for agent in ["claude", "codex", "gemini", "pi"] {
        let (world, original) = released();
        assert_eq!(turns(&world.convert(&original, agent).session), ["t0", "t1", "x2", "t3"], "{agent}");
    }
}

#[test]
fn an_old_copy_is_added_to() {
    let (world, original) = released();
    let done = world.convert(&original, "pi");
    assert_eq!((done.action, world.count("pi")), (Action::Appended, 2));
    type_turn(&done.session, "p4");
    assert_eq!(turns(&world.convert(&original, "claude").session), ["t0", "t1", "x2", "t3", "p4"]);
}

#[test]
fn an_old_receipt_keeps_a_rewound_turn_out_once_the_original_is_gone() {
    let (world, original) = released();
    fs::remove_file(&original.locator.path).unwrap();
    let stale = world.segue.select("gemini").unwrap();
    assert!(!turns(&world.convert(&stale, "opencode").session).contains(&"rewound".into()));
}
