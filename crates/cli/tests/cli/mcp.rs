use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};
use testkit::{Chat, in_json, with_slashes};

use crate::Home;

const SECRET: &str = "hunter2hunter2";

/// A client of `segue mcp`.
struct Client {
    server: Child,
    answers: BufReader<ChildStdout>,
}

impl Client {
    fn start(home: &Home, name: &str, options: &[&str]) -> Self {
        let mut command = home.command(&[&["mcp"], options].concat());
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut client = Self { answers: BufReader::new(server.stdout.take().unwrap()), server };
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": name, "version": "1"}});
        assert_eq!(client.ask("initialize", hello)["result"]["serverInfo"]["name"], "segue");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        serde_json::from_str(&(&mut self.answers).lines().next().unwrap().unwrap()).unwrap()
    }

    fn attempt(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let mut answer = self.ask("tools/call", json!({"name": tool, "arguments": arguments}));
        match answer["result"]["isError"].as_bool() {
            Some(false) => Ok(answer["result"]["structuredContent"].take()),
            _ => Err(answer["result"]["content"][0]["text"]
                .as_str()
                .or(answer["error"]["message"].as_str())
                .unwrap()
                .into()),
        }
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Value {
        self.attempt(tool, arguments).unwrap()
    }

    fn ids(&mut self, tool: &str, arguments: Value) -> Vec<String> {
        let page = self.call(tool, arguments);
        page["sessions"].as_array().unwrap().iter().map(|row| row["id"].as_str().unwrap().into()).collect()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let status = self.server.wait().unwrap();
        assert!(status.success() || std::thread::panicking());
    }
}

/// A session here, and one in the folder `work`.
fn two_projects() -> (Home, Chat) {
    let home = Home::default();
    let work = home.0.write("work/README.md", "").with_file_name("");
    Chat::new(home.path(), "s-work", "2020-01-01", &work).ask("The payroll cart").say("Confidential.");
    let here = Chat::new(home.path(), "s-here", "2020-02-01", home.0.env.cwd());
    (home, here.ask(&format!("Fix the cart with DB_PASSWORD={SECRET}")).say("Done."))
}

#[test]
fn tools_have_schemas_and_annotations() {
    let mut tools = Client::start(&Home::default(), "test", &[]).ask("tools/list", json!({}));
    for tool in tools["result"]["tools"].as_array_mut().unwrap() {
        assert!(!tool.to_string().contains(r#""format""#), "clients warn of formats that they do not know");
        assert_eq!(tool.as_object_mut().unwrap().remove("outputSchema").unwrap()["type"], "object");
        // The list of agents grows.
        let targets = tool.pointer_mut("/inputSchema/properties/target/enum").map(Value::take);
        assert!(targets.is_none_or(|targets| targets.as_array().unwrap().contains(&json!("codex"))));
    }
    insta::assert_snapshot!(format!("{:#}", tools["result"]["tools"]));
}

#[test]
fn read_only_neither_lists_nor_runs_the_writing_tools() {
    let (home, _) = two_projects();
    let mut client = Client::start(&home, "test", &["--read-only"]);
    let tools = client.ask("tools/list", json!({}));
    let tools = tools["result"]["tools"].as_array().unwrap();
    assert!(tools.len() == 4 && tools.iter().all(|tool| tool["annotations"]["readOnlyHint"] == true));
    assert!(client.attempt("convert_session", json!({"id": "s-here", "target": "codex"})).is_err());
}

#[test]
fn search_covers_the_repository_unless_asked_and_follows_the_stores() {
    let (home, chat) = two_projects();
    let mut client = Client::start(&home, "test", &[]);
    assert_eq!(
        client.ids("search_sessions", json!({"query": "cart", "agent": null, "since": ""})),
        ["s-here"]
    );
    assert_eq!(client.ids("search_sessions", json!({"query": "cart", "workspace": "~/work"})), ["s-work"]);
    assert_eq!(
        client.ids("list_sessions", json!({"all_workspaces": true, "until": "2020-01-15"})),
        ["s-work"]
    );
    assert!(client.ids("search_sessions", json!({"query": "cart", "in": ["tools"]})).is_empty());
    chat.ask("And the invoice").call("write", json!({"path": "invoice.py", "content": ""}), "ok");
    assert_eq!(client.ids("list_sessions", json!({"file": "invoice.py"})), ["s-here"]);
    let found = client.call("search_sessions", json!({"query": "invoice"}));
    insta::assert_snapshot!(with_slashes(format!("{found:#}").replace(&in_json(home.path()), "~")));
}

#[test]
fn output_is_bounded_and_paged() {
    let home = Home::default();
    let chat = |id: &str| Chat::new(home.path(), id, "2020-01-01", home.0.env.cwd());
    (0..60).for_each(|number| drop(chat(&format!("s{number}")).ask(&"購物車 ".repeat(100))));
    (0..30).fold(chat("long"), |chat, _| chat.ask("More").say(&"word ".repeat(2000)));
    let mut client = Client::start(&home, "test", &[]);
    let mut follow = |tool: &str, mut arguments: Value, next: &str, into: &str| {
        let mut pages = Vec::new();
        while pages.is_empty() || !arguments[into].is_null() {
            let page = client.call(tool, arguments.clone());
            assert!(page.to_string().len() < 20_000);
            arguments[into] = page[next].clone();
            pages.push(page);
        }
        pages
    };
    let pages = follow("list_sessions", json!({"limit": 100_000}), "next_offset", "offset");
    let rows = pages.iter().flat_map(|page| page["sessions"].as_array().unwrap());
    let ids: std::collections::HashSet<_> = rows.map(|row| row["id"].as_str()).collect();
    assert!(pages.len() > 1 && ids.len() == 61);
    let pages =
        follow("get_transcript", json!({"id": "long", "max_turns": 100_000}), "next_before", "before");
    assert_eq!(
        pages
            .iter()
            .map(|page| page["transcript"].as_str().unwrap().matches("| More").count() - 1)
            .sum::<usize>(),
        30
    );
}

#[test]
fn no_argument_lifts_the_masking_or_reads_a_path() {
    let (home, chat) = two_projects();
    let mut client = Client::start(&home, "test", &[]);
    let arguments = json!({"id": "s-here", "query": "cart", "target": "codex", "allow_secrets": true});
    for tool in ["list_sessions", "search_sessions", "get_transcript", "resume_command", "convert_session"] {
        let answer = client.call(tool, arguments.clone());
        assert!(answer["untrusted"] == true && !answer.to_string().contains(SECRET), "{tool}");
    }
    let copy = client.call("convert_session", arguments)["path"].take();
    assert!(!std::fs::read_to_string(copy.as_str().unwrap()).unwrap().contains(SECRET));
    let outside = home.0.write("shop/outside.jsonl", std::fs::read(chat.path).unwrap());
    for id in [outside.as_str(), "outside.jsonl", "pi:../../outside"] {
        assert!(client.attempt("get_transcript", json!({"id": id})).unwrap_err().starts_with("no session"));
    }
    let allowed =
        Client::start(&home, "test", &["--allow-secrets"]).call("get_transcript", json!({"id": "s-here"}));
    assert!(allowed.to_string().contains(SECRET));
}

#[test]
fn sessions_are_converted_and_branched() {
    let (home, _) = two_projects();
    let mut client = Client::start(&home, "test", &[]);
    let mut write = |tool, arguments| {
        let done = client.call(tool, arguments);
        assert!(done["command"].as_str().unwrap().contains(done["id"].as_str().unwrap()));
        (done["provider"].clone(), std::path::Path::new(done["path"].as_str().unwrap()).exists())
    };
    assert_eq!(
        write("convert_session", json!({"id": "s-here", "target": "claude", "dry_run": true})),
        (json!("claude"), false)
    );
    assert_eq!(
        write("convert_session", json!({"id": "s-here", "target": "claude"})),
        (json!("claude"), true)
    );
    assert_eq!(write("branch_session", json!({"id": "pi:s-h", "at": 1})), (json!("pi"), true));
    let wrong = client.attempt("convert_session", json!({"id": "s-here", "target": "nobody"}));
    assert!(wrong.unwrap_err().starts_with("unknown agent"));
}

#[test]
fn share_with_holds_for_the_caller_from_the_next_call_on() {
    let (home, _) = two_projects();
    let mut client = Client::start(&home, "codex-mcp-client", &[]);
    let everywhere = json!({"query": "payroll", "all_workspaces": true, "include_hidden": true});
    let moved = client
        .call("convert_session", json!({"id": "s-work", "target": "claude", "new": true, "here": true}));
    assert_eq!(client.ids("search_sessions", everywhere.clone()).len(), 2);

    home.0.write(".config/segue/config.toml", "[[folder]]\npath = '~/work'\nshare_with = ['claude']");
    assert_eq!(client.ids("list_sessions", everywhere.clone()), ["s-here"]);
    let mut answers =
        vec![client.attempt("search_sessions", json!({"query": "payrol1", "all_workspaces": true}))];
    answers.push(client.attempt("get_transcript", json!({"id": "s-"})));
    assert!(answers[1].as_ref().unwrap_err().starts_with("no session"));
    for tool in ["get_transcript", "resume_command", "branch_session", "convert_session"] {
        for id in [&json!("s-work"), &moved["id"]] {
            assert!(
                client
                    .attempt(tool, json!({"id": id, "target": "claude"}))
                    .unwrap_err()
                    .starts_with("no session")
            );
        }
    }
    assert!(!format!("{answers:?}").contains("payroll"));

    let hits =
        |name, options| Client::start(&home, name, options).ids("search_sessions", everywhere.clone()).len();
    assert_eq!([hits("claude-code", &[]), hits("other", &["--client", "claude"])], [2, 2]);
    assert_eq!(
        [hits("claude-ai", &[]), hits("", &[]), hits("claude-code", &["--client", "codex"])],
        [0, 0, 0]
    );
    let onward = Client::start(&home, "claude-code", &[])
        .attempt("convert_session", json!({"id": "s-work", "target": "codex"}));
    assert!(onward.unwrap_err().contains("may not go to codex"));

    home.0.write(".config/segue/config.toml", "[[folder");
    assert!(client.attempt("list_sessions", json!({})).unwrap_err().starts_with("cannot use the settings"));
}
