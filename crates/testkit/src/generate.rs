//! Random conversations, with the oddities that real ones have.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;
use session_core::read::{At, History};
use session_core::tools::Field::*;
use session_core::tools::{Kind, Tool, Toolbox};
use session_core::{Call, Input, Meta, Note, NoteKind, Outcome, Part, Reply, Transcript};

/// The session that every random conversation comes from.
pub const SOURCE: &str = "invented:1";
/// A sound image of 8 by 8 pixels.
pub const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAIAAABLbSncAAAAEklEQVR4nGP4z8CAFWEXHbQSACj/P8Fu7N9hAAAAAElFTkSuQmCC";
const GIF: &str = "R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7";

/// The tools of the invented agent that conversations come from.
pub static TOOLS: Toolbox = Toolbox::new(&[
    Tool::new("run", Kind::Shell, &[(Command, "line"), (Cwd, "in")]),
    Tool::new("open", Kind::Read, &[(Path, "file")]),
    Tool::new("change", Kind::Patch, &[(Content, "patch")]),
    Tool::new("swap", Kind::Edit, &[(Path, "file"), (Old, "from"), (New, "to"), (All, "every")]),
    Tool::new("seek", Kind::Search, &[(Pattern, "for")]),
    Tool::new("todo", Kind::Plan, &[(Steps, "steps"), (StepText, "what")]),
]);

/// Checks `law` on `cases` values of `strategy`, the same ones at every run.
pub fn check<S: Strategy>(cases: u32, strategy: S, law: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 200,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&strategy, |value| {
        law(value);
        Ok(())
    });
    outcome.unwrap_or_else(|error| panic!("{error}"));
}

/// Text that trips formats up. Each holds a codeword, `W` and nine digits, for laws to look for.
fn text() -> impl Strategy<Value = String> {
    let odd =
        ["", " ", "\n", "/", "?", "é 抹茶 🍵", "\u{2028}", "\0", "\x1b[31m", "\"\\", "<b>", "\r\n", "\t"];
    (select(odd.to_vec()), 100_000_000..1_000_000_000u32, select(odd.to_vec()))
        .prop_map(|(before, word, after)| format!("{before}W{word}{after}"))
}

/// The codewords in `text`, in order.
pub fn codewords(text: &str) -> Vec<&str> {
    let words = text.match_indices('W').filter_map(|(at, _)| text.get(at..at + 10));
    words.filter(|word| word[1..].bytes().all(|byte| byte.is_ascii_digit())).collect()
}

fn parts() -> impl Strategy<Value = Vec<Part>> {
    let more = [
        Part::media("image/png", PNG),
        Part::media("image/jpeg", PNG),
        Part::media("image/gif", GIF),
        Part::media("image/png", "not base64!"),
        Part::media("audio/wav", "UklGRg=="),
        Part::text(" "),
    ];
    (text(), proptest::option::weighted(0.3, select(more.to_vec())))
        .prop_map(|(text, more)| [Part::Text(text)].into_iter().chain(more).collect())
}

fn call() -> impl Strategy<Value = Call> {
    let ids = [
        "c1",
        "c2",
        "c3",
        "",
        "bash-mode-1",
        "exec-1",
        "functions.bash:0",
        "call_0123456789012345678901234567890123456789|fc_1",
    ];
    let outcome = prop_oneof![
        6 => (parts(), proptest::bool::weighted(0.2)).prop_map(|(parts, failed)| Some(Outcome { parts, failed })),
        1 => select(vec![None, Some(Outcome::ok("")), Some(Outcome::error(""))]),
    ];
    (select(ids.to_vec()), 0..13, text(), text(), outcome).prop_map(|(id, kind, a, b, outcome)| {
        let (old, new) = (codewords(&a)[0], codewords(&b)[0]);
        let patch = format!("*** Begin Patch\n*** Add File: n.txt\n+{old}\n*** Update File: a.py\n@@\n x\n-y\n+{new}\n@@\n-p\n+q\n*** Delete File: z\n*** End Patch");
        let (name, input) = match kind {
            0 | 1 => ("run", json!({"line": a})),
            2 => ("run", json!({"line": a, "in": "sub dir", "why": b})),
            3 => ("open", json!({"file": old})),
            4 => ("change", json!(patch)),
            5 | 6 => ("swap", json!({"file": "a.py", "from": a, "to": b, "every": kind == 6})),
            7 => ("seek", json!({"for": a})),
            8 => ("todo", json!({"steps": [{"what": a, "status": "completed"}, {"what": b, "status": "pending"}]})),
            9 => ("mcp__stock__lookup", json!({"sku": a})),
            10 => ("9 odd.name", json!({"k".repeat(300): a})),
            11 => ("deep", (0..110).fold(json!(a), |inner, _| json!({"in": inner}))),
            _ => ("script", json!(a)),
        };
        let mut call = TOOLS.call(id, name, input.as_str().map_or_else(|| Input::of(&input), Input::parse));
        call.outcome = outcome;
        if call.is_shell() && call.failed() {
            call.set_exit_code(2);
        } else if kind == 5 && call.outcome.as_ref().is_some_and(|outcome| !outcome.failed) {
            call.set_diff(format!("@@ -7,3 +7,3 @@\n before\n-{old}\n+{new}\n after\n"));
        }
        call
    })
}

#[derive(Debug, Clone)]
enum Event {
    Prompt(Vec<Part>),
    Reply(Reply),
    Note(NoteKind, String),
    Compaction(String),
}

/// A conversation in an invented agent, as a reader would give it. It may start and end anywhere in a turn.
pub fn transcript() -> impl Strategy<Value = Transcript> {
    let reply =
        (proptest::option::of(text()), any::<bool>(), vec(call(), 0..3)).prop_map(|(text, thinks, calls)| {
            Reply {
                text: text.unwrap_or_default(),
                reasoning: if thinks { "Thinking it over.".into() } else { String::new() },
                calls,
                model: Some("model-1".into()),
            }
        });
    let kinds = vec![NoteKind::Command, NoteKind::Report, NoteKind::Context];
    let event = prop_oneof![
        4 => parts().prop_map(Event::Prompt),
        8 => reply.prop_map(Event::Reply),
        1 => (select(kinds), text()).prop_map(|(kind, text)| Event::Note(kind, text)),
        1 => text().prop_map(Event::Compaction),
    ];
    (vec(event, 0..12), parts(), 0..3usize).prop_map(|(mut events, prompt, at)| {
        events.insert(at.min(events.len()), Event::Prompt(prompt));
        let mut history = History::new(SOURCE.parse().unwrap());
        for (index, event) in events.into_iter().enumerate() {
            let time = jiff::Timestamp::from_second(1_790_000_000 + index as i64 / 2).ok();
            let at = At::key(index.to_le_bytes()).with(time, index as u64, None);
            match event {
                Event::Prompt(parts) => history.prompt(at, parts),
                Event::Reply(reply) => history.reply(at, reply),
                Event::Note(kind, text) => history.note(at, Note::new(kind, text)),
                Event::Compaction(summary) => {
                    history.hide_all();
                    history.note(at, Note::new(NoteKind::Summary, summary));
                }
            }
        }
        history.finish(Meta::default(), "invented".as_ref()).unwrap()
    })
}
