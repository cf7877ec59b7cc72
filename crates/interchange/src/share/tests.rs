//! Every request of these tests goes to a server of their own on loopback, whatever host it names.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::mpsc;

use super::*;

const CHATGPT: &str = "https://chatgpt.com/share/abc-1";
const PAGE: &str = include_str!("../../tests/samples/chatgpt-share.html");
const SNAPSHOT: &str = include_str!("../../tests/samples/claude-snapshot.json");

fn reply(head: &str, body: &str) -> String {
    format!("HTTP/1.1 {head}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
}

fn redirect(to: &str) -> String {
    reply(&format!("302 Found\r\nSet-Cookie: id=1\r\nLocation: {to}"), "")
}

/// The chat's title or the error, and the head of each request. An empty reply is never sent.
fn fetch_within(time: Duration, link: &str, replies: Vec<String>) -> (String, Vec<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (server, (seen, requests)) = (listener.local_addr().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        for (reply, stream) in replies.into_iter().zip(listener.incoming()) {
            let stream = stream.unwrap();
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            let head: Vec<_> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            seen.send(head.join("\n")).ok();
            (&stream).write_all(reply.as_bytes()).ok();
            lines.count();
        }
    });
    let route = |to: &Uri| format!("http://{server}/{}{}", to.host().unwrap(), to.path_and_query().unwrap());
    let client = Client { agent: Client::config().proxy(None).build().into(), route: &route, time };
    let scratch = testkit::Scratch::new();
    let source = link.parse::<Link>().unwrap().fetch_with(&scratch.env, &client);
    let read = source.and_then(|source| source.read(&segue::Segue::new(scratch.env.clone()), None));
    (
        read.map_or_else(|error| error.to_string(), |read| read.transcript.title()),
        requests.try_iter().collect(),
    )
}

fn fetch(link: &str, replies: Vec<String>) -> (String, Vec<String>) {
    fetch_within(MOST_TIME, link, replies)
}

#[test]
fn takes_only_public_share_links() {
    let good =
        "https://chat.openai.com/share/abc-1/?x=1#y HTTPS://ChatGPT.com/share/abc-1 chatgpt.com/share/abc-1";
    good.split(' ').for_each(|link| assert_eq!(link.parse::<Link>().unwrap().page(), CHATGPT));
    let bad = "http://chatgpt.com/share/a https://chatgpt.com:8443/share/a https://chatgpt.com@x.invalid/share/a \
               https://me@claude.ai/share/a https://chatgpt.com.invalid/share/a https://claude.ai/chat/a \
               https://claude.ai/share/../api https://claude.ai/share/ file:///share/a";
    bad.split(' ').for_each(|link| assert!(link.parse::<Link>().is_err(), "{link}"));
}

#[test]
fn follows_redirects_within_the_sites_without_cookies() {
    let replies = vec![
        redirect("/share/abc-2"),
        redirect("https://chat.openai.com/share/abc-3"),
        reply("200 OK", PAGE),
    ];
    let (title, requests) = fetch(CHATGPT, replies);
    assert_eq!(title, "Cache plan");
    assert!(requests[1].starts_with("GET /chatgpt.com/share/abc-2 ") && requests.len() == 3);
    assert!(!requests.concat().to_lowercase().contains("cookie"));
}

#[test]
fn asks_claude_for_the_snapshot() {
    let (title, requests) = fetch("https://claude.ai/share/abc-1", vec![reply("200 OK", SNAPSHOT)]);
    assert_eq!(title, "Queue design");
    assert!(requests[0].starts_with("GET /claude.ai/api/chat_snapshots/abc-1?rendering_mode=messages"));
}

#[test]
fn refuses_a_redirect_that_leaves_the_sites_or_https() {
    for to in [
        "https://x.invalid/",
        "http://chatgpt.com/share/a",
        "//x.invalid/a",
        "https://chatgpt.com@x.invalid/",
    ] {
        let (error, requests) = fetch(CHATGPT, vec![redirect(to), reply("200 OK", PAGE)]);
        assert!(error.contains("does not follow") && requests.len() == 1, "{to}: {error}");
    }
    assert!(fetch(CHATGPT, vec![redirect("/share/a"); 7]).0.contains("too many times"));
}

#[test]
fn a_browser_check_says_to_save_the_page() {
    let challenge = reply("403 Forbidden\r\ncf-mitigated: challenge", "Just a moment");
    let (error, requests) = fetch(CHATGPT, vec![challenge.clone(), challenge]);
    assert!(error.contains("browser check") && error.contains("--file"), "{error}");
    assert!(requests[1].starts_with("GET /chatgpt.com/backend-api/share/abc-1 "));
}

#[test]
fn a_missing_huge_or_silent_page_is_an_error() {
    assert!(fetch(CHATGPT, vec![reply("404 Not Found", "")]).0.contains("no longer shared"));
    assert!(fetch(CHATGPT, vec![reply("200 OK", &"x".repeat(33 << 20))]).0.contains("over 32 MB"));
    assert!(fetch_within(Duration::from_millis(50), CHATGPT, vec![String::new()]).0.contains("took over"));
}
