//! Fetching a public share link: only from ChatGPT or Claude, over HTTPS, with no cookies, in bounded time and size.
//!
//! ```
//! use interchange::share::Link;
//! assert!("https://chatgpt.com/share/67a1b2c3-0000-8000-8000-000000000001".parse::<Link>().is_ok());
//! assert!("https://chatgpt.com/c/67a1b2c3-0000-8000-8000-000000000001".parse::<Link>().is_err());
//! ```

#[cfg(test)]
mod tests;

use std::str::FromStr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use session_core::Env;
use session_core::text::one_line;
use ureq::http::Uri;
use ureq::tls::{RootCerts, TlsConfig};

use crate::import::{MOST_TEXT_BYTES, Source};
use crate::{Error, Result};

const MOST_TIME: Duration = Duration::from_secs(30);
const MOST_REDIRECTS: usize = 5;

/// A public share link.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    site: Site,
    id: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Site {
    ChatGpt,
    Claude,
}

/// The site that `address` is on, if that is one of the two and is reached over HTTPS.
fn site_of(address: &Uri) -> Option<Site> {
    address.scheme_str().filter(|scheme| scheme.eq_ignore_ascii_case("https"))?;
    // The whole authority is compared, so a port or a user name never passes.
    match address.authority()?.as_str().to_ascii_lowercase().as_str() {
        "chatgpt.com" | "www.chatgpt.com" | "chat.openai.com" => Some(Site::ChatGpt),
        "claude.ai" | "www.claude.ai" => Some(Site::Claude),
        _ => None,
    }
}

impl FromStr for Link {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.trim().trim_start_matches('<').trim_end_matches('>');
        let parse = || {
            let address: Uri =
                if text.contains("://") { text.parse() } else { format!("https://{text}").parse() }.ok()?;
            let id = address.path().strip_prefix("/share/")?.trim_end_matches('/');
            let is_id =
                (1..=64).contains(&id.len()) && id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
            Some(Self { site: site_of(&address)?, id: is_id.then(|| id.into())? })
        };
        parse().ok_or_else(|| Error::NotAShareLink { link: one_line(text, 200) })
    }
}

impl Link {
    /// Downloads the conversation.
    pub fn fetch(&self, env: &Env) -> Result<Source> {
        #[allow(
            deprecated,
            reason = "a public page needs no post-quantum key exchange, and ring builds quickly"
        )]
        let crypto = Arc::new(rustls::crypto::ring::default_provider());
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crypto)
            .build();
        let config = Client::config().https_only(true).tls_config(tls);
        self.fetch_with(
            env,
            &Client { agent: config.build().into(), route: &Uri::to_string, time: MOST_TIME },
        )
    }

    fn page(&self) -> String {
        let host = if self.site == Site::Claude { "claude.ai" } else { "chatgpt.com" };
        format!("https://{host}/share/{}", self.id)
    }

    fn fetch_with(&self, env: &Env, client: &Client<'_>) -> Result<Source> {
        let (id, link, deadline) = (&self.id, self.page(), Instant::now() + client.time);
        let body = match self.site {
            // The page is served to more clients than the JSON is.
            Site::ChatGpt => client.get(&link, deadline).or_else(|failure| match failure {
                Failure::Challenge => client
                    .get(&format!("https://chatgpt.com/backend-api/share/{id}"), deadline)
                    .or(Err(failure)),
                Failure::Other(_) => Err(failure),
            }),
            // Claude's page is an empty shell.
            Site::Claude => client.get(
                &format!(
                    "https://claude.ai/api/chat_snapshots/{id}?rendering_mode=messages&render_all_tools=true"
                ),
                deadline,
            ),
        };
        match body {
            Ok(body) => Source::stream(env, &link, body.as_slice()),
            Err(Failure::Challenge) => Err(Error::BrowserCheck { link }),
            Err(Failure::Other(cause)) => Err(Error::Fetch { link, cause }),
        }
    }
}

struct Client<'a> {
    agent: ureq::Agent,
    /// Where a request goes once its address has passed the check. Only this module's tests send it elsewhere.
    route: &'a dyn Fn(&Uri) -> String,
    time: Duration,
}

enum Failure {
    Challenge,
    Other(String),
}

impl From<ureq::Error> for Failure {
    fn from(error: ureq::Error) -> Self {
        Self::Other(match error {
            ureq::Error::Timeout(_) => "it took over 30 seconds".into(),
            ureq::Error::BodyExceedsLimit(_) => "it is over 32 MB".into(),
            other => other.to_string(),
        })
    }
}

impl Client<'_> {
    /// Redirects are followed here and not by the library, so that each is checked.
    fn config() -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
        let agent = concat!("segue/", env!("CARGO_PKG_VERSION"));
        ureq::Agent::config_builder().max_redirects(0).http_status_as_error(false).user_agent(agent)
    }

    fn get(&self, address: &str, deadline: Instant) -> Result<Vec<u8>, Failure> {
        let mut address = address.to_owned();
        for _ in 0..=MOST_REDIRECTS {
            let checked =
                address.parse().ok().filter(|address| site_of(address).is_some()).ok_or_else(|| {
                    Failure::Other(format!(
                        "it redirects to {}, which segue does not follow",
                        one_line(&address, 100)
                    ))
                })?;
            let left = deadline.saturating_duration_since(Instant::now());
            let mut response =
                self.agent.get((self.route)(&checked)).config().timeout_global(Some(left)).build().call()?;
            let header = |name| response.headers().get(name).and_then(|value| value.to_str().ok());
            address = match (response.status().as_u16(), header("location")) {
                (status, _) if status == 403 || header("cf-mitigated").is_some() => {
                    return Err(Failure::Challenge);
                }
                (200, _) => {
                    return Ok(response.body_mut().with_config().limit(MOST_TEXT_BYTES).read_to_vec()?);
                }
                (301..=308, Some(to)) if to.starts_with("//") => format!("https:{to}"),
                (301..=308, Some(to)) if to.starts_with('/') => {
                    format!("https://{}{to}", checked.host().unwrap_or_default())
                }
                (301..=308, Some(to)) => to.into(),
                (401 | 404 | 410, _) => {
                    return Err(Failure::Other("it is not public, or no longer shared".into()));
                }
                (status, _) => return Err(Failure::Other(format!("the site answered with status {status}"))),
            };
        }
        Err(Failure::Other("it redirects too many times".into()))
    }
}
