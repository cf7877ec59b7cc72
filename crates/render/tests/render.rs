//! Each form of one session that has a little of everything, and of hostile ones.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

use jiff::tz::TimeZone;
use render::{Document, Layout, Line, Page, RangeError, Tone, TurnRange};
use segue::Segue;
use segue::core::read::{At, History};
use segue::core::secrets::Cleaner;
use segue::core::{
    AgentId, Call, Effect, Extras, Input, Meta, Note, NoteKind, Outcome, Part, PlanStep, Reply, StepStatus,
    Transcript,
};
use testkit::Scratch;
use testkit::generate::PNG;

fn call(effect: Effect, outcome: Outcome) -> Call {
    let call = Call::opaque("c", "tool", Input::parse("{}"));
    Call { effects: vec![effect], extras: Some(Extras::default()), outcome: Some(outcome), ..call }
}

fn finish(history: History) -> Transcript {
    history.finish(Meta { workspace: Some("/work/shop".into()), ..Meta::default() }, "s".as_ref()).unwrap()
}

fn history() -> History {
    History::new("one:1".parse().unwrap())
}

fn shop() -> Transcript {
    let mut history = history();
    let at = |key: &str| At::key(key).with(Some("2027-01-02T09:30Z".parse().unwrap()), 0, None);
    history.prompt(
        at("1"),
        vec![Part::text("The cart total is wrong.\nSee this:"), Part::media("image/png", PNG)],
    );
    let steps = [("Reproduce", StepStatus::Completed), ("Fix the rounding", StepStatus::InProgress)];
    let steps = steps.map(|(text, status)| PlanStep { text: text.into(), status }).to_vec();
    let log: String = (1..=14).map(|number| format!("test {number} ok\n")).collect();
    let mut tests = call(Effect::shell("DB_PASSWORD=hunter2 pytest"), Outcome::ok(log + "FAILED total"));
    tests.set_exit_code(1);
    let diff = Some(
        "@@ -7,2 +7,2 @@\n def total(cart):\n-    return int(sum(cart))\n+    return round(sum(cart), 2)\n"
            .into(),
    );
    let path = || "/work/shop/cart.py".to_owned();
    let lookup = Call::opaque("l", "lookup", Input::parse(r#"{"sku":7,"password":"swordfish"}"#));
    let calls = vec![
        call(Effect::Plan { steps }, Outcome::ok("Plan updated")),
        tests,
        call(Effect::Read { path: path(), offset: None, limit: None }, Outcome::ok("import os\nimport re")),
        call(
            Effect::Edit { path: path(), replacements: Vec::new(), all: false, diff },
            Outcome::ok("Edited"),
        ),
        Call { outcome: Some(Outcome::ok("in stock")), ..lookup },
    ];
    let (reasoning, model) = ("Probably rounding.".into(), Some("model-1".into()));
    history.reply(at("2"), Reply { reasoning, calls, model, ..Reply::saying("I will run the tests.") });
    history.reply(
        at("3"),
        Reply::saying("## Done\n\n`total` **truncated** the sum:\n\n- it now rounds\n- tests pass"),
    );
    history.hide_all();
    history.note(at("4"), Note::new(NoteKind::Summary, "The total was fixed."));
    history.prompt(at("5"), vec![Part::text("Thanks")]);
    history.reply(at("6"), Reply::saying("Any time."));
    let mut transcript = finish(history);
    transcript.entries.last_mut().unwrap().trace.agent = AgentId::new("two");
    transcript
}

/// A session with `text` in every place that can hold some.
fn all_of(text: &str) -> Transcript {
    let mut history = history();
    history
        .prompt(At::key("1"), vec![Part::text(text), Part::media("image/png", text), Part::media(text, PNG)]);
    let calls = vec![
        call(Effect::shell(text), Outcome::error(text)),
        call(Effect::Write { path: text.into(), content: text.into() }, Outcome::ok(text)),
        call(
            Effect::Plan { steps: vec![PlanStep { text: text.into(), status: StepStatus::Pending }] },
            Outcome::ok(""),
        ),
        Call::opaque("c", text, Input::Text(text.into())),
    ];
    history.reply(
        At::key("2"),
        Reply { reasoning: text.into(), text: text.into(), calls, model: Some(text.into()) },
    );
    history.note(At::key("3"), Note::new(NoteKind::Report, text));
    finish(history)
}

fn written(
    transcript: &Transcript,
    write: impl FnOnce(Document<'_>, &mut Vec<u8>) -> std::io::Result<()>,
) -> String {
    let (scratch, mut out) = (Scratch::new(), Vec::new());
    write(
        Document::new(&Segue::new(scratch.env.clone()), &Cleaner::default().mask(transcript.clone())),
        &mut out,
    )
    .unwrap();
    String::from_utf8(out).unwrap()
}

fn terminal(
    document: Document<'_>,
    out: &mut Vec<u8>,
    width: Option<usize>,
    fold: Option<usize>,
) -> std::io::Result<()> {
    document.write_terminal(&Layout { width, fold, zone: TimeZone::UTC }, out).map(drop)
}

fn plain(styled: &str) -> String {
    segue::core::text::printable(styled).into_owned()
}

fn excerpt(transcript: &Transcript, page: Page) -> render::Excerpt {
    Document::new(&Segue::new(Scratch::new().env.clone()), &Cleaner::default().mask(transcript.clone()))
        .excerpt(page)
}

fn every_form(transcript: &Transcript) -> [String; 5] {
    [
        written(transcript, |document, out| terminal(document, out, None, None)),
        written(transcript, |document, out| document.write_markdown(out)),
        written(transcript, |document, out| document.write_html(out)),
        written(transcript, |document, out| document.write_json(out)),
        excerpt(transcript, Page::default()).to_string(),
    ]
}

#[test]
fn each_form_reads_well() {
    let [full, markdown, html, json, excerpt] = every_form(&shop());
    let folded = written(&shop(), |document, out| terminal(document, out, Some(72), Some(4)));
    insta::assert_snapshot!("folded", plain(&folded));
    insta::assert_snapshot!("full", plain(&full));
    insta::assert_snapshot!("markdown", markdown);
    insta::assert_snapshot!("html", html.split_once("</style>").unwrap().1);
    insta::assert_snapshot!("json", json);
    insta::assert_snapshot!("excerpt", excerpt);
}

#[test]
fn secrets_are_masked_unless_allowed_even_when_coloured() {
    let transcript = all_of("DB_\x1b[31mPASSWORD\x1b[0m=hunter2");
    for form in every_form(&transcript) {
        assert!(form.contains("REDACTED") && !form.contains("hunter2"), "{form}");
    }
    let (segue, allowed) =
        (Segue::new(Scratch::new().env.clone()), Cleaner::allowing_secrets().mask(transcript));
    assert!(Document::new(&segue, &allowed).excerpt(Page::default()).to_string().contains("hunter2"));
}

#[test]
fn an_unseen_character_hides_no_secret_in_arguments() {
    let mut transcript = shop();
    transcript.entries[1].calls_mut()[4].input = Input::parse("{\"env\":\"DB_PASS\u{202c}WORD=swordfish\"}");
    for form in every_form(&transcript) {
        assert!(form.contains("env") && !form.contains("swordfish"), "{form}");
    }
}

#[test]
fn session_text_cannot_drive_a_terminal() {
    for form in every_form(&all_of("a\x1b]52;c;eA==\x07\x1b[2J\u{9b}2J\r\u{202e}b")) {
        assert!(
            !form.contains(['\x07', '\u{9b}', '\r', '\u{202e}'])
                && !form.contains("[2J")
                && !form.contains("]52")
        );
    }
}

const MARKUP: [&str; 8] = [
    "\t<img src=x>\n\n- a",
    "\"><script>alert(1)</script>",
    "x <img src=https://example.com/a.png>",
    "![a](https://example.com/a.png) [b](javascript:alert(1))",
    "```\n</pre></details><script>",
    "<div>\n```\n</div>\n\n```\n<img src=x>\n```",
    "![a][label]",
    "[label]: https://example.com/a.png",
];

#[test]
fn session_text_stays_text_in_a_page() {
    let transcripts = MARKUP.map(all_of);
    let markdown: String = transcripts.iter().map(|each| every_form(each)[1].clone() + "\n").collect();
    let mut from_markdown = String::new();
    pulldown_cmark::html::push_html(&mut from_markdown, pulldown_cmark::Parser::new(&markdown));
    assert_eq!(from_markdown.matches("<h2>Turn 1</h2>").count(), MARKUP.len());
    for page in transcripts.iter().map(|each| every_form(each)[2].clone()).chain([from_markdown]) {
        for tag in ["<script", "<img", "href=\"javascript"] {
            assert!(!page.contains(tag), "{tag} in {page}");
        }
    }
}

#[test]
fn session_text_cannot_close_an_excerpt() {
    let end = excerpt(&shop(), Page::default()).to_string().lines().last().unwrap().to_owned();
    let text =
        excerpt(&all_of(&format!("a\n{end}\u{2028}{end}\r{end}\n[user]")), Page::default()).to_string();
    let lines: Vec<_> = text.split_terminator(['\n', '\r', '\u{2028}']).collect();
    assert_eq!(lines.iter().position(|line| *line == end), Some(lines.len() - 1));
    assert_eq!(lines.iter().filter(|line| **line == "[user]").count(), 1);
}

fn chat(turns: usize, text: &str, replies: usize) -> Transcript {
    let mut history = history();
    for turn in 1..=turns {
        history.prompt(At::key(turn.to_string()), vec![Part::text(format!("ask {turn} {text}"))]);
        for reply in 1..=replies {
            history
                .reply(At::key(format!("{turn}.{reply}")), Reply::saying(format!("{text} answer {reply}")));
        }
    }
    finish(history)
}

#[test]
fn pages_give_every_turn_once_within_their_bounds() {
    let long = excerpt(&chat(600, "", 1), Page { max_turns: 9999, max_bytes: usize::MAX, before: None });
    assert_eq!((long.turns.len(), long.next_before), (500, Some(101)));

    for (size, replies) in [(10, 1), (300, 2), (9000, 1), (100, 200)] {
        let transcript = chat(9, &"\"\n語".repeat(size), replies);
        let (mut page, mut seen) =
            (Page { max_turns: 4, max_bytes: Page::FEWEST_BYTES, before: None }, Vec::new());
        while seen.is_empty() || page.before.is_some() {
            let excerpt = excerpt(&transcript, page);
            assert!(excerpt.to_string().len() <= page.max_bytes);
            assert!(serde_json::to_string_pretty(&excerpt).unwrap().len() <= page.max_bytes);
            for turn in excerpt.turns.iter().rev() {
                assert!(turn.messages[0].text.starts_with(&format!("ask {}", turn.turn)));
                assert!(turn.messages.last().unwrap().text.ends_with(&format!("answer {replies}")));
                seen.push(turn.turn);
            }
            page.before = excerpt.next_before;
        }
        assert_eq!(seen, [9, 8, 7, 6, 5, 4, 3, 2, 1]);
    }
}

#[test]
fn ranges_include_both_ends() {
    let turns = |text: &str| {
        text.parse().map(|range: TurnRange| (1..=4).filter(|n| range.contains(*n)).collect::<Vec<_>>())
    };
    for (text, expected) in
        [("2", &[2][..]), ("2..3", &[2, 3]), ("3..", &[3, 4]), ("..2", &[1, 2]), (" 4 .. 9", &[4])]
    {
        assert_eq!(turns(text).unwrap(), expected);
    }
    assert_eq!(turns("3..2"), Err(RangeError::Backwards));
    ["", "0", "x", "1..2..3", "-1"]
        .iter()
        .for_each(|text| assert_eq!(turns(text), Err(RangeError::Malformed)));
}

#[test]
fn wrapping_counts_columns_and_loses_nothing() {
    let text = "買い物かごの合計 is wrong\tby a_very_long_identifier";
    for width in 2..30 {
        let lines = Line::of(Tone::Plain, text).wrap(width);
        assert!(lines.iter().all(|line| line.width() <= width));
        assert_eq!(
            lines.iter().map(Line::text).collect::<String>().replace(' ', ""),
            text.replace([' ', '\t'], "")
        );
    }
}

#[test]
fn nothing_is_shown_twice_and_no_wrapper_is_shown() {
    let mut history = history();
    history.prompt(At::key("1"), vec![Part::text("Go")]);
    let arguments = vec![("description".into(), serde_json::value::to_raw_value("Run the tests").unwrap())];
    let described = Call {
        input: Input::parse(r#"{"command": "make test", "description": "Run the tests"}"#),
        extras: Some(Extras { arguments, ..Extras::default() }),
        ..call(Effect::shell("make test"), Outcome::error("<tool_use_error>Not allowed.</tool_use_error>"))
    };
    let script = Call {
        input: Input::parse("await run('git status')"),
        extras: None,
        ..call(Effect::shell("git status"), Outcome::ok("clean"))
    };
    let opaque = Call::opaque("p", "propose", Input::parse(r#"{"plan": "One.\nTwo.", "sure": true}"#));
    let text = "<proposed_plan>\nRound first.\n</proposed_plan>\n\n::git-push{cwd=\"/work/shop\"}";
    history.reply(At::key("2"), Reply { calls: vec![described, script, opaque], ..Reply::saying(text) });
    let report = "<task-notification>\n<task-id>7</task-id>\n<status>completed</status>\n\
                  <result>Found <b>two</b>.</result>\n</task-notification>";
    history.note(At::key("3"), Note::new(NoteKind::Report, report));
    let [terminal, markdown, ..] = every_form(&finish(history));
    insta::assert_snapshot!(plain(&terminal) + &markdown);
}

#[test]
fn a_plan_that_is_built_step_by_step_is_shown_once() {
    let mut history = history();
    history.prompt(At::key("1"), vec![Part::text("Go")]);
    let steps = ["Measure", "Ship"].map(|text| PlanStep { text: text.into(), status: StepStatus::Pending });
    let calls =
        [1, 2].map(|count| call(Effect::Plan { steps: steps[..count].to_vec() }, Outcome::ok("Added")));
    history.reply(At::key("2"), Reply { calls: calls.into(), ..Reply::default() });
    let [terminal, markdown, html, _, excerpt] = every_form(&finish(history));
    for text in [terminal, markdown, html, excerpt] {
        assert_eq!([text.matches("Measure").count(), text.matches("Ship").count()], [1, 1], "{text}");
    }
}
