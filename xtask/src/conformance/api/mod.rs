//! The four model APIs: what a request shows the model, why it would be refused, and how a reply is streamed.
//! The rules come from the vendors' documents and error messages; of two limits, the stricter applies.

mod anthropic;
mod chat;
mod gemini;
mod image;
mod refusal;
mod responses;
#[cfg(test)]
mod tests;

use serde_json::Value;

pub use self::refusal::Refusal;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    Anthropic,
    Responses,
    Chat,
    Gemini,
}

/// Where text stands in a conversation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Instructions,
    Prompt,
    Reasoning,
    Reply,
    Call,
    Result,
}

#[derive(Debug)]
pub struct Item {
    pub place: Place,
    pub text: String,
}

impl Item {
    pub fn new(place: Place, text: &str) -> Self {
        Self { place, text: text.into() }
    }
}

/// One answer of the model.
#[derive(Debug, Default)]
pub struct Step {
    pub reasoning: Option<String>,
    pub text: Option<String>,
    pub call: Option<Call>,
    /// Claimed in place of the request's real size.
    pub reported_tokens: Option<usize>,
    /// Sent in place of an answer.
    pub refusal: Option<Refusal>,
}

#[derive(Debug)]
pub struct Call {
    pub name: &'static str,
    pub input: Value,
}

impl Step {
    pub fn saying(text: &str) -> Self {
        Self { text: Some(text.into()), ..Self::default() }
    }

    pub fn refusing(refusal: Refusal) -> Self {
        Self { refusal: Some(refusal), ..Self::default() }
    }

    pub fn calling(call: Call) -> Self {
        Self { call: Some(call), ..Self::default() }
    }
}

impl Api {
    pub fn at(url: &str) -> Option<Self> {
        match url.split('?').next()?.rsplit(['/', ':']).next()? {
            "messages" => Some(Self::Anthropic),
            "responses" => Some(Self::Responses),
            "completions" => Some(Self::Chat),
            "generateContent" | "streamGenerateContent" => Some(Self::Gemini),
            _ => None,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Anthropic => "Anthropic Messages",
            Self::Responses => "OpenAI Responses",
            Self::Chat => "OpenAI Chat Completions",
            Self::Gemini => "Gemini",
        }
    }

    /// The model's context window, in tokens.
    fn window(self, model: &str) -> usize {
        let is_old_claude = ["-3", "-4-0", "-4-1", "-4-5"].iter().any(|version| model.contains(version));
        match model.split('-').next() {
            _ if self == Self::Gemini => 1_048_576,
            Some("claude") if !is_old_claude => 1_000_000,
            Some("grok") => 500_000,
            Some("gpt") => 272_000,
            _ => 200_000,
        }
    }
}

/// A request that its API accepts.
#[derive(Debug)]
pub struct Request {
    pub api: Api,
    pub body: Value,
    pub history: Vec<Item>,
}

impl Request {
    /// Fails with every reason for which the hosted API would refuse these bytes.
    pub fn accept(api: Api, bytes: &[u8]) -> Result<Self, Vec<String>> {
        // This also refuses a lone surrogate, as the APIs do.
        let body: Value =
            serde_json::from_slice(bytes).map_err(|error| vec![format!("invalid JSON: {error}")])?;
        let (mut review, window) = (Review::default(), api.window(text(&body["model"])));
        let (read, megabytes, images): (fn(&Value, &mut Review), usize, usize) = match api {
            Api::Anthropic => (anthropic::read, 32, if window > 200_000 { 600 } else { 100 }),
            Api::Responses => (responses::read, 50, 1500),
            Api::Chat => (chat::read, 50, 1500),
            Api::Gemini => (gemini::read, 20, 3600),
        };
        read(&body, &mut review);
        let tokens = review.history.iter().map(|item| item.text.len()).sum::<usize>() / 4;
        review.require(!review.history.is_empty(), "no history");
        review.require(tokens <= window, "a history over the context window");
        review.require(bytes.len() <= megabytes << 20, "too large a body");
        review.require(review.image_sides.len() <= images, "too many images");
        if review.faults.is_empty() {
            Ok(Self { api, body, history: review.history })
        } else {
            Err(review.faults)
        }
    }

    /// Tells the conversation from side requests, which have no tools or only one that returns a title.
    /// Codex offers all its tools when it asks for a title, but says so.
    pub fn offers_tools(&self) -> bool {
        let holders = list(&self.body["input"]).iter().chain([&self.body]);
        !self.body["client_metadata"].to_string().contains("thread_title")
            && holders.flat_map(|holder| list(&holder["tools"])).any(|tool| {
                let name = text(&tool.get("function").unwrap_or(tool)["name"]);
                !["session_title", "StructuredOutput"].contains(&name)
            })
    }

    /// The events that stream `step`.
    pub fn reply(&self, step: &Step, tokens: usize) -> Vec<Value> {
        let reply = match self.api {
            Api::Anthropic => anthropic::reply,
            Api::Responses => responses::reply,
            Api::Chat => chat::reply,
            Api::Gemini => gemini::reply,
        };
        reply(step, self.body["model"].as_str().unwrap_or("stand-in"), tokens)
    }
}

/// What reading a request gathers.
#[derive(Debug, Default)]
struct Review {
    history: Vec<Item>,
    faults: Vec<String>,
    /// The longer side of each image, in pixels.
    image_sides: Vec<usize>,
    /// The ids of calls that have no result yet.
    open_calls: Vec<String>,
}

impl Review {
    fn require(&mut self, holds: bool, fault: &str) {
        if !holds && !self.faults.iter().any(|known| known == fault) {
            self.faults.push(fault.into());
        }
    }

    fn see(&mut self, place: Place, content: &Value) {
        self.history
            .push(Item::new(place, &content.as_str().map_or_else(|| content.to_string(), String::from)));
    }

    fn open_call(&mut self, id: &str, input: &Value) {
        self.require(!self.open_calls.iter().any(|open| open == id), "a repeated call id");
        self.open_calls.push(id.into());
        self.see(Place::Call, input);
    }

    fn close_call(&mut self, id: &str) {
        let position = self.open_calls.iter().position(|open| open == id);
        self.require(position.is_some(), "a result without a call");
        position.map(|position| self.open_calls.remove(position));
    }

    fn require_results(&mut self) {
        self.require(self.open_calls.is_empty(), "a call without a result");
        self.open_calls.clear();
    }
}

fn speaker(role: &Value) -> Place {
    match text(role) {
        "user" => Place::Prompt,
        "assistant" | "model" => Place::Reply,
        "tool" => Place::Result,
        _ => Place::Instructions,
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Whether this is 1 to `most` letters, digits, `_` or `-`.
fn is_name(name: &str, most: usize) -> bool {
    (1..=most).contains(&name.len())
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte))
}

fn fresh_id(prefix: &str) -> String {
    format!("{prefix}_{:024x}", fastrand::u128(..) >> 32)
}
