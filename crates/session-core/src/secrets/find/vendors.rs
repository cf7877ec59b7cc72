//! The formats that vendors give their keys: a prefix, an alphabet and a least length.
//!
//! The facts come from the vendors' documentation, and from the rule sets of gitleaks and TruffleHog.

use std::ops::Range;

use super::Search;
use crate::secrets::bytes::{
    WINDOW, Words, byte, byte_before, contains, is_base64, is_base64_url, is_name, is_word, run_end,
    run_start,
};
use crate::secrets::judge::spelling::{is_patterned, randomness, reads_as_words};
use crate::secrets::judge::{Place, Sign};

pub(super) const AWS_ACCESS_KEY: &str = "aws-access-key";

pub(super) struct Vendor {
    kind: &'static str,
    pub(super) prefixes: Words,
    body: Body,
    /// The least length of what follows the prefix.
    shortest: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Body {
    Alphanumeric,
    Hex,
    /// Capitals and digits, of exactly the least length.
    Capitals,
    /// Letters, digits, `_` and `-`.
    Url,
    /// Pieces of `Url`, joined by dots.
    Dotted,
    /// `Dotted`, with at least three pieces.
    Jwt,
    /// Either alphabet of base64.
    Base64,
    /// The path of a webhook. The prefix is its host, which is kept.
    Path,
    /// `Dotted` and `~`. The "prefix" stands in the middle, after at least this many bytes of the key.
    After(usize),
}

const fn row(kind: &'static str, prefixes: &'static str, body: Body, shortest: usize) -> Vendor {
    Vendor { kind, prefixes: Words(prefixes), body, shortest }
}

/// Where one prefix extends another, the longer comes first.
pub(super) static VENDORS: &[Vendor] = {
    use Body::*;
    &[
        row("anthropic-key", "sk-ant-", Url, 20),
        row("openrouter-key", "sk-or-", Url, 32),
        row("openai-key", "sk-proj- sk-svcacct- sk-admin-", Url, 20),
        row("api-key", "sk-", Url, 20),
        row("xai-key", "xai-", Alphanumeric, 32),
        row("groq-key", "gsk_", Alphanumeric, 32),
        row("perplexity-key", "pplx-", Alphanumeric, 32),
        row("cerebras-key", "csk-", Alphanumeric, 32),
        row("nvidia-key", "nvapi-", Url, 32),
        row("replicate-token", "r8_", Url, 32),
        row("huggingface-token", "hf_ api_org_", Alphanumeric, 30),
        row("langsmith-key", "lsv2_", Url, 32),
        row("pinecone-key", "pcsk_", Url, 32),
        row("tavily-key", "tvly-", Url, 24),
        row("firecrawl-key", "fc-", Hex, 32),
        row("apify-token", "apify_api_", Url, 32),
        row("google-api-key", "AIza AQ.", Url, 30),
        row("google-oauth-token", "ya29. 1//0", Dotted, 30),
        row("google-oauth-secret", "GOCSPX-", Url, 24),
        row(AWS_ACCESS_KEY, "AKIA ASIA ABIA ACCA", Capitals, 16),
        row("aws-bedrock-key", "ABSK", Base64, 100),
        row("aws-bedrock-key", "bedrock-api-key-", Base64, 28),
        row("azure-client-secret", "7Q~ 8Q~", After(3), 31),
        row("alibaba-key", "LTAI", Alphanumeric, 20),
        row("cloudflare-token", "cfut_ cfat_ cfk_", Alphanumeric, 40),
        row("vercel-token", "vcp_ vci_ vca_ vcr_ vck_", Alphanumeric, 24),
        row("fly-token", "fm2_ fm1a_ fm1r_ fo1_", Base64, 43),
        row("render-key", "rnd_", Alphanumeric, 24),
        row("digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", Hex, 64),
        row("heroku-key", "HRKU-", Url, 32),
        row("netlify-token", "nfp_", Alphanumeric, 32),
        row("openshift-token", "sha256~", Url, 43),
        row("terraform-token", ".atlasv1.", After(14), 60),
        row("pulumi-token", "pul-", Hex, 40),
        row("github-token", "ghp_ gho_ ghu_ ghr_", Alphanumeric, 20),
        row("github-token", "ghs_", Dotted, 20),
        row("github-token", "github_pat_", Url, 22),
        row(
            "gitlab-token",
            "glpat- gldt- glrt- glptt- glcbt- gloas- glft- glsoat- glagent- GR1348941",
            Dotted,
            20,
        ),
        row("circleci-token", "CCIPAT_", Url, 40),
        row("buildkite-token", "bkua_", Alphanumeric, 40),
        row("sourcegraph-token", "sgp_", Url, 40),
        row("artifactory-key", "AKCp", Alphanumeric, 69),
        row("npm-token", "npm_", Alphanumeric, 30),
        row("pypi-token", "pypi-Ag", Url, 30),
        row("rubygems-key", "rubygems_", Hex, 48),
        row("docker-token", "dckr_pat_ dckr_oat_", Url, 24),
        row("slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc-", Url, 16),
        row("slack-token", "xoxe- xoxe. xapp-", Dotted, 16),
        row("slack-webhook", "hooks.slack.com/", Path, 32),
        row("discord-webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", Path, 48),
        row("teams-webhook", "webhook.office.com/webhookb2/", Path, 64),
        row("telegram-token", ":AA", After(8), 32),
        row("stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_", Alphanumeric, 16),
        row("webhook-secret", "whsec_", Base64, 24),
        row("square-token", "sq0atp- sq0csp-", Url, 22),
        row("shopify-token", "shpat_ shpca_ shppa_ shpss_", Hex, 32),
        row("sendgrid-key", "SG.", Dotted, 50),
        row("brevo-key", "xkeysib-", Url, 64),
        row("supabase-key", "sbp_ sb_secret_", Url, 30),
        row("neon-password", "npg_", Alphanumeric, 12),
        row("planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", Dotted, 32),
        row("databricks-token", "dapi", Hex, 32),
        row("vault-token", "hvs. hvb. hvr.", Url, 24),
        row("doppler-token", "dp.pt. dp.st. dp.ct. dp.sa.", Dotted, 40),
        row("1password-token", "ops_eyJ", Base64, 64),
        row("age-key", "AGE-SECRET-KEY-1", Alphanumeric, 50),
        row("tailscale-key", "tskey-", Url, 24),
        row("grafana-token", "glsa_ glc_", Base64, 32),
        row("sentry-token", "sntryu_ sntrys_", Base64, 48),
        row("new-relic-key", "NRAK-", Capitals, 27),
        row("dynatrace-token", "dt0c01.", Dotted, 80),
        row("posthog-key", "phx_", Url, 43),
        row("linear-key", "lin_api_", Alphanumeric, 32),
        row("notion-token", "ntn_", Alphanumeric, 40),
        row("figma-token", "figd_", Url, 32),
        row("postman-key", "PMAK-", Url, 48),
        row("atlassian-token", "ATATT3", Base64, 64),
        row("hubspot-token", "pat-na1- pat-eu1-", Url, 36),
        row("contentful-token", "CFPAT-", Url, 43),
        row("jwt", "eyJ", Jwt, 30),
    ]
};

/// The kind of key that `value` starts with.
pub(super) fn kind_of(value: &[u8]) -> Option<&'static str> {
    let has_key = |vendor: &&Vendor| {
        let mut prefixes = vendor.prefixes.iter().filter(|prefix| value.starts_with(prefix.as_bytes()));
        prefixes.any(|prefix| vendor.has_body(value, prefix.len()))
    };
    VENDORS.iter().find(has_key).map(|vendor| vendor.kind)
}

impl Vendor {
    pub(super) fn find(&self, search: &mut Search<'_>, prefix: Range<usize>) {
        let text = search.text;
        let start = match self.body {
            Body::Path => prefix.end,
            Body::After(_) if text[prefix.start] == b':' => {
                run_start(text, prefix.start, 12, |b| b.is_ascii_digit())
            }
            Body::After(lead) => run_start(text, prefix.start, lead, |b| self.body.has(b)),
            _ => prefix.start,
        };
        let is_placed = match self.body {
            Body::Path => true,
            Body::After(lead) => prefix.start - start >= lead,
            _ => !byte_before(text, start).is_ascii_alphanumeric() || follows_escape(&text[..start]),
        };
        if !is_placed
            || !self.prefixes.iter().any(|spelled| spelled.as_bytes() == &text[prefix.clone()])
            || !self.has_body(text, prefix.end)
            || (self.body != Body::Path && is_inside_blob(text, start))
        {
            return;
        }
        let body = prefix.end..self.body.end(text, prefix.end, usize::MAX);
        if search.file_at(start).is_program() && is_patterned(&text[body.clone()]) {
            search.last = body;
        } else {
            let key = start..body.end;
            search.record(kind_of(&text[key.clone()]).unwrap_or(self.kind), &[key], false);
        }
    }

    /// Whether what follows the prefix, which ends at `from`, is a key and not a placeholder or a name.
    fn has_body(&self, text: &[u8], from: usize) -> bool {
        // A token's header can outgrow the window. Its run is read only once, from the start.
        let starts_jwt = self.body == Body::Jwt && !is_base64_url(byte_before(text, from - 3));
        let limit = if starts_jwt { 8 * WINDOW } else { WINDOW };
        let head = &text[from..self.body.end(text, from, limit)];
        head.len() >= self.shortest
            && match self.body {
                Body::Capitals => head.len() == self.shortest && !is_word(byte(text, from + head.len())),
                Body::Jwt => memchr::memchr(b'.', head).is_some_and(|dot| {
                    let is_signed = head[dot + 1..].contains(&b'.') || head.len() == limit;
                    dot >= 7 && (is_signed || head[dot + 1..].starts_with(b"eyJ"))
                }),
                _ => {
                    let has_long_run = head
                        .split(|b| !b.is_ascii_alphanumeric())
                        .any(|run| run.len() >= 12 && !reads_as_words(run));
                    has_long_run || !reads_as_words(head) && randomness(head) > -10.0
                }
            }
            && !["xxxxxxxx", "00000000000", "EXAMPLE", "REDACTED"].iter().any(|mark| contains(head, mark))
    }
}

/// AWS's secret has no prefix, but is often the next argument or column after the id of its key, which ends at `from`.
pub(super) fn find_aws_secret(search: &mut Search<'_>, from: usize) {
    const LENGTH: usize = 40;
    let start = run_end(search.text, from, 64, |b| !is_base64(b));
    let end = run_end(search.text, start, LENGTH + 1, is_base64);
    if end - start == LENGTH {
        search.offer(start..end, Sign { kind: "aws-secret-key", ..Sign::TOKEN }, Place::Code);
    }
}

impl Body {
    fn has(self, b: u8) -> bool {
        match self {
            Self::Alphanumeric => b.is_ascii_alphanumeric(),
            Self::Hex => b.is_ascii_hexdigit(),
            Self::Capitals => b.is_ascii_uppercase() || b.is_ascii_digit(),
            Self::Url => is_base64_url(b),
            Self::Dotted | Self::Jwt => is_name(b),
            Self::Base64 => is_base64(b) || is_base64_url(b),
            Self::Path => is_base64_url(b) || b == b'/' || b == b'@',
            Self::After(_) => is_name(b) || b == b'~',
        }
    }

    fn end(self, text: &[u8], from: usize, limit: usize) -> usize {
        let end = run_end(text, from, limit, |b| self.has(b));
        // Dots at the end close the sentence.
        let dots = text[from..end].iter().rev().take_while(|&&b| b == b'.').count();
        if end - from == limit { end } else { end - dots }
    }
}

/// Whether `text` ends in a URL escape (`%3D`), a Unicode escape, or a terminal colour whose escape is spelled out.
fn follows_escape(text: &[u8]) -> bool {
    matches!(
        text,
        [.., b'%', _, _]
            | [.., b'\\', b'u', _, _, _, _]
            | [.., b'[', b'm' | b'K']
            | [.., b'[' | b';', b'0'..=b'9', b'm']
            | [.., b'[' | b';', b'0'..=b'9', b'0'..=b'9', b'm']
    )
}

/// Whether `start` lies deep in base64, where any short prefix turns up by chance.
fn is_inside_blob(text: &[u8], start: usize) -> bool {
    start.checked_sub(48).map(|from| &text[from..start]).is_some_and(|lead| {
        let in_alphabet = |extra: &[u8]| lead.iter().all(|b| b.is_ascii_alphanumeric() || extra.contains(b));
        (in_alphabet(b"+/") || in_alphabet(b"-_"))
            && lead.iter().any(u8::is_ascii_uppercase)
            && randomness(lead) > 20.0
    })
}
