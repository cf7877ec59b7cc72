//! The stand-in model: a server on loopback that checks each request and plays a script.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyhow::{Result, anyhow};
use camino::Utf8PathBuf;
use jiff::Timestamp;
use serde_json::{Value, json};
use tiny_http::{Header, Method, Response, Server};

use super::api::{Api, Refusal, Request, Step};
use super::judge::{ASIDE, MARK};
use crate::project;

/// The model's side of one turn.
#[derive(Debug, Default)]
pub struct Script {
    /// The steps answer only requests that hold this word; a request to compact may come first.
    pub cue: &'static str,
    pub steps: VecDeque<Step>,
}

#[derive(Debug)]
pub struct Played {
    pub faults: Vec<String>,
    pub steps_left: usize,
    pub last_request: Option<Request>,
}

#[derive(Debug, Default)]
struct State {
    log: Utf8PathBuf,
    requests: usize,
    script: Script,
    faults: Vec<String>,
    last_request: Option<Request>,
    /// The models whose plan is used up, each with its reset. Every agent asks for another model.
    spent: HashMap<String, Timestamp>,
    /// The headers of the answer that is being given.
    headers: Vec<(String, String)>,
}

pub struct Model {
    url: String,
    server: Arc<Server>,
    state: Arc<Mutex<State>>,
}

impl Model {
    /// Each request is kept in the folder `log`.
    pub fn start(log: Utf8PathBuf) -> Result<Self> {
        let server =
            Arc::new(Server::http("127.0.0.1:0").map_err(|error| anyhow!("cannot listen: {error}"))?);
        let state = Arc::new(Mutex::new(State { log, ..State::default() }));
        let model = Self {
            url: format!("http://{}", server.server_addr()),
            server: server.clone(),
            state: state.clone(),
        };
        std::thread::spawn(move || server.incoming_requests().for_each(|request| serve(request, &state)));
        Ok(model)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn load(&self, script: Script) {
        lock(&self.state).script = script;
    }

    pub fn finish(&self) -> Played {
        let mut state = lock(&self.state);
        let steps_left = std::mem::take(&mut state.script).steps.len();
        Played {
            faults: std::mem::take(&mut state.faults),
            steps_left,
            last_request: state.last_request.take(),
        }
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.server.unblock();
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn serve(mut http: tiny_http::Request, state: &Mutex<State>) {
    let (mut body, mut headers) = (Vec::new(), Vec::new());
    let (status, text) = if *http.method() != Method::Post {
        // Told so, a client that would like a WebSocket posts at once.
        let wants_socket = http.headers().iter().any(|header| header.field.equiv("upgrade"));
        (if wants_socket { 426 } else { 404 }, "{}".into())
    } else if http.as_reader().read_to_end(&mut body).is_ok() {
        let mut state = lock(state);
        let answer = state.answer(http.url(), &body);
        headers = std::mem::take(&mut state.headers);
        answer
    } else {
        return;
    };
    let kind = if text.starts_with('{') { "application/json" } else { "text/event-stream" };
    let mut response = Response::from_data(text).with_status_code(status);
    headers.push(("content-type".into(), kind.into()));
    for header in headers.into_iter().filter_map(|(name, value)| Header::from_bytes(name, value).ok()) {
        response.add_header(header);
    }
    http.respond(response).ok();
}

impl State {
    fn answer(&mut self, url: &str, body: &[u8]) -> (u16, String) {
        let tokens = body.len() / 4;
        let Some(api) = Api::at(url) else {
            return (200, json!({"input_tokens": tokens, "totalTokens": tokens}).to_string());
        };
        self.requests += 1;
        project::write(&self.log.join(format!("{:03}.json", self.requests)), &String::from_utf8_lossy(body))
            .ok();
        let request = match Request::accept(api, body) {
            Ok(request) => request,
            Err(faults) => {
                let error =
                    json!({"type": "invalid_request_error", "code": 400, "message": faults.join("; ")});
                self.faults.extend(faults);
                return (400, json!({"type": "error", "error": error}).to_string());
            }
        };
        // Mistral Vibe offers its tools in a request to compact too, and insists on the element that it names.
        let wants_element = api == Api::Chat
            && request
                .history
                .last()
                .is_some_and(|last| last.text.contains("<summary>") && !last.text.contains(MARK));
        let is_cued = request.offers_tools()
            && !wants_element
            && request.history.iter().any(|item| item.text.contains(self.script.cue));
        let model = request.body["model"].as_str().unwrap_or(api.name()).to_owned();
        let reset = self.spent.get(&model).filter(|reset| is_cued && **reset > Timestamp::now());
        let scripted = match reset {
            Some(reset) => Some(Step::refusing(Refusal::SpentUntil(*reset))),
            None if is_cued => self.script.steps.pop_front(),
            None => None,
        };
        if let Some(refusal) = scripted.as_ref().and_then(|step| step.refusal) {
            self.spent.extend(refusal.reset().map(|reset| (model, reset)));
            let (status, body, headers) = refusal.answer(api);
            self.headers = headers;
            return (status, body.to_string());
        }
        // Titles and summaries: each is told apart by its number. OpenCode 2 insists on the heading.
        let aside = format!("## Objective\nThe work so far: {ASIDE}{}", self.requests);
        let aside = Step::saying(&if wants_element { format!("<summary>{aside}</summary>") } else { aside });
        let step = scripted.as_ref().unwrap_or(&aside);
        let events = request.reply(step, step.reported_tokens.unwrap_or(tokens));
        if scripted.is_some() {
            self.last_request = Some(request);
        }
        if url.contains(":generateContent") {
            return (200, events.iter().map(Value::to_string).collect());
        }
        let event = |data: &Value| match data["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None => format!("data: {data}\n\n"),
        };
        (200, events.iter().map(event).chain((api == Api::Chat).then(|| "data: [DONE]\n\n".into())).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refused_request_is_remembered_and_plays_no_step() {
        let (_guard, log) = project::scratch("model").unwrap();
        let script = Script { cue: "go", steps: [Step::saying("scripted")].into() };
        let mut state = State { log, script, ..State::default() };
        let mut ask = |tool: &str, text: &str| {
            let body = json!({"tools": [{"name": tool}], "messages": [{"role": "user", "content": text}]});
            state.answer("/v1/messages?beta=true", body.to_string().as_bytes())
        };
        assert_eq!(ask("Bash", " ").0, 400);
        assert!(ask("session_title", "go").1.contains(ASIDE));
        assert!(ask("Bash", "compact").1.contains(ASIDE));
        assert!(ask("Bash", "go").1.contains("scripted"));
        assert_eq!(state.faults, ["blank text"]);
    }
}
