use insta::assert_snapshot;
use segue::Action;
use serde_json::json;
use session_core::Loss;
use testkit::outline;

use crate::{World, sample, words, zip};

#[test]
fn reads_each_form() {
    let world = World::new();
    for name in [
        "chatgpt-conversation.json",
        "claude-snapshot.json",
        "claude-saved.html",
        "messages.json",
        "pasted.txt",
    ] {
        assert_snapshot!(name, outline(&world.read(sample(name)).transcript));
    }
}

#[test]
fn a_gap_in_a_chat_hides_nothing_above_it_and_revives_no_edited_start() {
    let message = |id: u8, parent: &str, text: &str| {
        let (sender, time) =
            (if text == "reply" { "assistant" } else { "human" }, format!("2026-12-01T10:0{id}:00Z"));
        json!({"uuid": id.to_string(), "parent_message_uuid": parent, "sender": sender, "created_at": time, "text": text})
    };
    let messages = [
        message(1, "root", "edited"),
        message(2, "root", "first"),
        message(3, "2", "reply"),
        message(5, "4", "last"),
    ];
    let read = World::new().read(json!({"chat_messages": messages}).to_string()).transcript;
    assert_eq!(read.entries.iter().map(|entry| entry.text()).collect::<Vec<_>>(), ["first", "reply", "last"]);
    assert_eq!(read.report.count(Loss::RelinkedRecord), 1);
}

#[test]
fn a_spoken_message_keeps_its_words_and_reports_its_recording() {
    let parts = json!([{"content_type": "audio_transcription", "text": "Hello"}, {"content_type": "audio_asset_pointer"}]);
    let message = json!({"author": {"role": "user"}, "content": {"parts": parts}});
    let read = World::new().read(json!({"mapping": {"a": {"message": message}}}).to_string()).transcript;
    assert!(read.entries[0].text().starts_with("Hello"));
    assert_eq!(read.report.count(Loss::MediaDropped), 1);
}

#[test]
fn a_share_page_is_the_same_chat_in_every_encoding_of_its_data() {
    let (world, chat) = (World::new(), sample("chatgpt-conversation.json"));
    let pages = [
        sample("chatgpt-share.html"),
        format!(
            r#"<script id="__NEXT_DATA__" type="application/json">{{"props":{{"data":{chat}}}}}</script>"#
        ),
        format!(r#"<html><script>window.__remixContext = {{"state":[{chat}]}};start()</script>"#),
        format!("<html><body><pre>{chat}</pre>"),
    ];
    let expected = world.read(&chat).transcript;
    for read in pages.map(|page| world.read(page).transcript) {
        assert_eq!((outline(&read), read.session), (outline(&expected), expected.session.clone()));
    }
}

#[test]
fn text_reads_the_same_however_it_is_labelled_or_saved() {
    let (world, plain) = (World::new(), "User: one\nAssistant: two\n\nUser: three\n");
    let utf16: Vec<_> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let forms = [
        "\u{feff}USER: one \r\n\r\nassistant:two\r\nHuman:\r\nthree",
        "\x1b[1mUser:\x1b[0m one\n\x1b[32mAssistant: two\x1b[0m\nUser: three",
        "User: one\rAssistant: two\rUser: three",
        "You said:\none\nChatGPT said:\ntwo\nYou said:\nthree",
        "# A title\n\n## User\n\none\n\n---\n\n## Claude\n\ntwo\n\n## User\nthree",
        "**User:** one\n\n**Assistant**: two\n\nUser: three",
        r#"[{"role":"User","content":"one"},{"role":"assistant","content":"two"},{"role":"user","text":"three"}]"#,
        r#"{"messages":[{"role":"user","text":"one"},{"role":"model","text":"two"},{"role":"user","text":"three"}]}"#,
        "{\"role\":\"user\",\"content\":\"one\"}\n{\"role\":\"assistant\",\"content\":\"two\"}\n{\"role\":\"user\",\"content\":\"three\"}",
    ];
    let session = world.read(plain).transcript.session;
    for form in forms.iter().map(|form| form.as_bytes()).chain([utf16.as_slice()]) {
        let read = world.read(form).transcript;
        assert_eq!(
            (words(&read).as_str(), &read.session),
            ("one two three", &session),
            "{}",
            form.escape_ascii()
        );
    }
}

#[test]
fn a_copied_page_keeps_yaml_that_looks_like_a_label() {
    let read = World::new().read("You said:\nfix\nChatGPT said:\nuser: root\nYou said:\nok").transcript;
    assert_eq!(words(&read), "fix user: root ok");
}

/// Each message of a text, with `>` before a prompt and `<` before a reply.
fn messages(text: &str) -> Vec<String> {
    let entries = World::new().read(text).transcript.entries;
    let said = entries.iter().filter(|entry| entry.note_kind().is_none());
    said.map(|entry| format!("{}{}", if entry.is_prompt() { '>' } else { '<' }, entry.text())).collect()
}

#[test]
fn a_line_in_an_answer_that_looks_like_a_label_is_text() {
    let styles = [
        ["User: ", "Assistant: "],
        ["## User\n", "## Assistant\n"],
        ["**You:** ", "**ChatGPT:** "],
        ["You said:\n", "ChatGPT said:\n"],
    ];
    let lines = [
        "### User",
        "user: root",
        "**Claude:** is one",
        "Claude: is one",
        "ai: true",
        "cursor: pointer",
        "#### AI",
    ];
    for ([user, model], line, gap) in styles
        .iter()
        .flat_map(|style| lines.iter().flat_map(move |line| ["\n", "\n\n"].map(|gap| (style, line, gap))))
    {
        let answer = format!("see{gap}{line}\nend");
        let text = [user, "a", gap, model, &answer, gap, user, "b", gap, model, &answer].concat();
        assert_eq!(
            messages(&text),
            [">a".into(), format!("<{answer}"), ">b".into(), format!("<{answer}")],
            "{text}"
        );
    }
    let spaced = "User: a\n\nAssistant: Set:\nUser: root\n\nUser: b\n\nUser: c";
    assert_eq!(messages(spaced), [">a", "<Set:\nUser: root", ">b", ">c"]);
}

#[test]
fn speakers_go_by_many_names() {
    let texts = [
        "octocat: a\n\nGitHub Copilot: b\n\noctocat: c\n\nGitHub Copilot: d",
        "# Title\n_Exported_\n\n---\n\n**User**\n\na\n\n---\n\n**Cursor**\n\nb\n\n---\n\n**User**\n\nc\n\n---\n\n**Cursor**\n\nd",
        "User: a\nDeepSeek: b\nUser: c\nClaude Opus 4.5: d",
        "User: a\nJeeves: b\nUser: c\nJeeves: d",
    ];
    for text in texts {
        assert_eq!(messages(text), [">a", "<b", ">c", "<d"], "{text}");
    }
    assert_eq!(messages("User: a\nNote: b\nUser: c"), [">a\nNote: b", ">c"]);
}

#[test]
fn the_notes_in_segues_markdown_are_not_taken_for_what_was_said() {
    let markdown = "# Review\n\npi:1 · 1 turn\n\n## Turn 1\n\n**Pi**\n\nReady.\n\n**You** · 2027-01-02 09:30 UTC\n\n```text\n  /review\n```\n\n\
        <details><summary>Context for the model</summary>\n\n```text\nBe thorough.\n```\n\n</details>\n\n**Pi**\n\n\
        <details><summary>Reasoning</summary>\n\nHm.\n\n</details>\n\nLooks good.\n\n---\n\n*Compacted: only Pi can read its summary.*";
    assert_eq!(messages(markdown), ["<Ready.", ">  /review", "<Looks good."]);
}

#[test]
fn an_export_inside_a_second_zip_is_read() {
    let chats = format!("[{}]", sample("chatgpt-conversation.json"));
    let outer = zip(&[
        ("report.html", b"<html>"),
        (
            "User Online Activity/Conversations_1a-chatgpt-0001.zip",
            &zip(&[("conversations-000.json", chats.as_bytes())]),
        ),
        ("User Online Activity/Conversations_1a-chatgpt-0002.zip", &zip(&[("file-1.png", b"")])),
    ]);
    assert_eq!(World::new().read(&outer).transcript.title(), "Cache plan");
    // Only one wrapping is opened, so a ZIP that holds itself comes to an end.
    World::new().error(zip(&[("conversations.zip", &outer)]));
}

#[test]
fn what_cannot_be_read_says_why() {
    let inputs: [&[u8]; 12] = [
        b" \n",
        b"Just some words",
        b"Why?\nAssistant: Because.",
        b"User: a\n```\nAssistant: b",
        b"User: caf\xe9",
        br#"[{"role":"critic","content":"No"}]"#,
        br#"[{"role":"user","body":"Hi"}]"#,
        br#"[{"role":"user","content":"Hi"},"#,
        br#"{"name":"package"}"#,
        b"[]",
        b"<html><body><div id=root></div>",
        &zip(&[("user.json", b"{}")]),
    ];
    let world = World::new();
    assert_snapshot!(inputs.map(|input| world.error(input)).join("\n"));
}

#[test]
fn a_grown_chat_updates_its_copy() {
    let world = World::new();
    let first = world.import("User: hi\nAssistant: hello", "codex");
    assert_eq!(first.row.workspace.as_deref(), Some(world.scratch.env.cwd()));
    let again = world.import("User: hi\nAssistant: hello\nUser: more\nAssistant: yes", "codex");
    assert_eq!((again.action, &again.row.session), (Action::Appended, &first.row.session));
    assert_eq!(world.said(&again.session), "hi hello more yes");
}

#[test]
fn chats_that_begin_alike_stay_apart() {
    let world = World::new();
    let chat = |topic: &str| format!("User: hi\nAssistant: hello\nUser: {topic}\nAssistant: ok");
    let made = ["cats", "dogs", "eels"].map(|topic| (topic, world.import(chat(topic), "pi")));
    for (topic, first) in made {
        let grown = world.import(chat(topic) + "\nUser: bye\nAssistant: bye", "pi");
        assert_eq!((first.action, grown.action), (Action::Created, Action::Appended));
        assert_eq!(world.said(&first.session), format!("hi hello {topic} ok bye bye"));
    }
    assert_eq!(world.segue.list(&Default::default()).sessions.len(), 3);
}

#[test]
fn an_account_export_lists_its_chats_and_gives_the_one_asked_for() {
    let world = World::new();
    let [a, b] = ["chatgpt-conversation.json", "claude-snapshot.json"].map(sample);
    let parts = [format!("[{a}]"), format!("\u{feff}[{b}]")];
    let zipped = zip(&[
        ("export/conversations-001.json", parts[1].as_bytes()),
        ("__MACOSX/._conversations.json", b"\0"),
        ("export/conversations-000.json", parts[0].as_bytes()),
    ]);
    for source in [world.source(zipped), world.source(format!("[{a},{b}]"))] {
        let titles: Vec<_> = source.chats(&world.segue).unwrap().into_iter().map(|chat| chat.title).collect();
        assert_eq!(titles, ["Cache plan", "Queue design"]);
        for wanted in ["2", "0c1d2e3f", "queue DESIGN", "queue"] {
            assert_eq!(source.read(&world.segue, Some(wanted)).unwrap().transcript.title(), "Queue design");
        }
        assert!(matches!(source.read(&world.segue, None), Err(interchange::Error::ManyChats { .. })));
        assert!(matches!(source.read(&world.segue, Some("3")), Err(interchange::Error::NoSuchChat { .. })));
    }
}

#[test]
fn an_agents_session_file_is_recognised_in_a_stream() {
    for agent in ["claude", "codex", "gemini", "pi"] {
        let world = World::of(testkit::Fixture::named(agent.parse().unwrap(), "tools").scratch());
        let session = world.segue.select(agent).unwrap();
        let read = world.read(std::fs::read(&session.locator.path).unwrap()).transcript;
        assert_eq!((words(&read), read.session), (world.said(&session), session.reference()));
    }
}
