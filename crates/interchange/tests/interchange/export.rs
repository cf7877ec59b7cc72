use segue::Action;
use serde_json::{Value, json};
use testkit::{Fixture, generate, model_view, outline};

use crate::{World, sample};

/// As `jq -c` would.
fn filter(export: &str, mut keep: impl FnMut(&mut Value) -> bool) -> String {
    let mut records: Vec<Value> = export.lines().map(|line| line.parse().unwrap()).collect();
    records.retain_mut(|record| keep(record));
    records.iter().map(|record| format!("{record}\n")).collect()
}

#[test]
fn every_entry_comes_back_as_it_went() {
    let world = World::new();
    generate::check(24, generate::transcript(), |mut transcript| {
        let mut lines = Vec::new();
        interchange::format::write(world.segue.cleaner(true).mask(transcript.clone()), &mut lines).unwrap();
        transcript.entries.iter_mut().zip(0..).for_each(|(entry, position)| entry.position = position);
        // Arguments are kept as JSON, in which a line separator comes back escaped.
        let [read, written] = [world.read(lines).transcript, transcript]
            .map(|each| format!("{:?}", each.entries).replace('\u{2028}', r"\u2028"));
        assert_eq!(read, written);
    });
}

#[test]
fn export_then_import_gives_the_model_what_a_conversion_does() {
    for agent in ["claude", "codex", "gemini", "pi"] {
        for name in ["tools", "compaction", "image", "interrupted", "rewind"] {
            let here = World::of(Fixture::named(agent.parse().unwrap(), name).scratch());
            let (there, session) = (World::new(), here.segue.select(agent).unwrap());
            let target = if agent == "codex" { "claude" } else { "codex" };
            let options = segue::Options::default().with_cwd(Some(here.scratch.env.cwd().into()));
            let export = there.read(here.export(&session));
            let imported = there.segue.import(export, there.segue.agent(target).unwrap(), &options).unwrap();
            let [direct, imported] = [here.convert(&session, target), imported]
                .map(|done| model_view(&done.session.read_stored().unwrap().entries));
            assert_eq!(direct, imported, "{agent}/{name}");
        }
    }
}

#[test]
fn version_1_opens_for_ever() {
    let read = World::new().read(sample("export-v1.jsonl"));
    assert!(!read.is_edited, "the checks have changed");
    insta::assert_snapshot!(outline(&read.transcript));
}

#[test]
fn importing_again_updates_the_copy_and_an_old_export_takes_nothing_back() {
    let (here, there) = (World::new(), World::new());
    let old = here.export(&here.claude("a b"));
    let first = there.import(&old, "codex");
    assert_eq!(there.import(here.export(&here.claude("a b c d")), "codex").action, Action::Appended);
    assert_eq!(there.import(&old, "codex").action, Action::Reused);
    assert_eq!(there.said(&first.session), "a b c d");
    let rewound = there.import(here.export(&here.claude("a b e f")), "codex");
    assert_eq!(there.said(&rewound.session), "a b e f");
}

#[test]
fn a_filter_gives_exactly_its_history_whatever_copies_there_are() {
    let world = World::new();
    let export = world.export(&world.claude("a b c d e f"));
    let without =
        |words: &str| filter(&export, |each| each["text"].as_str().is_none_or(|text| !words.contains(text)));
    let mut lines: Vec<_> = export.lines().collect();
    lines[1..].rotate_left(2);
    let cases = [
        (export.clone(), "a b c d e f"),
        (without("cd"), "a b e f"),
        (export.replace(r#""text":"d""#, r#""text":"x""#), "a b c x e f"),
        (export.replace(r#""text":"f""#, r#""text":"y""#), "a b c d e y"),
        // This cannot be told from an export that was cut short.
        (without("ef"), "a b c d e f"),
        (lines.join("\n"), "c d e f a b"),
        (filter(&export, |each| each["type"] == "prompt"), "a c e"),
        (export.clone() + r#"{"type":"prompt","text":"z"}"#, "a b c d e f z"),
        (export.clone(), "a b c d e f"),
    ];
    for agent in ["codex", "claude"] {
        for (input, expected) in &cases {
            assert_eq!(world.said(&world.import(input, agent).session), *expected, "in {agent}");
        }
    }
}

#[test]
fn printing_an_export_again_is_no_edit() {
    let world = World::of(Fixture::named("claude".parse().unwrap(), "tools").scratch());
    let export = world.export(&world.segue.select("claude").unwrap());
    let mut records: Vec<Value> = export.lines().map(|line| line.parse().unwrap()).collect();
    records.iter_mut().for_each(Value::sort_all_objects);
    let indented: String = records.iter().map(|record| format!("{record:#}\n")).collect();
    world.import(&export, "pi");
    for form in
        [indented, format!("{:#}", json!(records)), format!("\u{feff}\r\n{}", export.replace('\n', "\r\n"))]
    {
        assert_eq!(world.import(form, "pi").action, Action::Reused);
    }
}

#[test]
fn an_edited_input_leaves_no_trace_in_the_effects() {
    let world = World::of(Fixture::named("claude".parse().unwrap(), "tools").scratch());
    let edited = filter(&world.export(&world.segue.select("claude").unwrap()), |record| {
        let calls = record.get_mut("calls").and_then(Value::as_array_mut).into_iter().flatten();
        calls
            .filter(|call| call["name"] == "Bash")
            .for_each(|call| call["input"] = json!({"command": "true"}));
        true
    });
    let copy = world.import(edited, "pi").session.read_stored().unwrap();
    let mut commands: Vec<_> =
        model_view(&copy.entries).into_iter().filter(|item| item.starts_with("call bash")).collect();
    commands.dedup();
    assert_eq!(commands, [r#"call bash: {"command":"true"}"#]);
}

#[test]
fn the_model_is_told_of_masks_also_in_the_same_agent() {
    let (here, there) = (World::new(), World::new());
    let export = here.export(&here.claude("DB_PASSWORD=hunter2 ok"));
    assert!(!export.contains("hunter2"));
    let copy = there.import(export, "claude").session.read_stored().unwrap();
    assert!(model_view(&copy.entries)[0].contains("masked secret"));
}

#[test]
fn a_torn_newer_doubled_or_mistyped_export_is_refused() {
    let world = World::new();
    let export = world.export(&world.claude("a b"));
    let inputs = [
        export[..export.len() - 9].to_owned(),
        export.replace(r#""version":1"#, r#""version":2"#),
        export.repeat(2),
        export.replace(r#""text":"b""#, r#""text":5"#),
    ];
    insta::assert_snapshot!(inputs.map(|input| world.error(input)).join("\n"));
}
