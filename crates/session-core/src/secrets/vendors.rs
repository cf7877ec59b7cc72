//! The formats that vendors give their keys: a prefix, an alphabet and a least length.

use crate::secrets::Secret;
use crate::secrets::shape::{self, byte, byte_before, run_end};

pub(super) struct Vendor {
    pub(super) kind: &'static str,
    pub(super) prefixes: &'static [&'static str],
    body: Body,
    /// The least length of what follows the prefix.
    min: usize,
    /// A piece that repeats to make an example body, so that no whole key sits in the source.
    #[cfg_attr(not(test), expect(dead_code))]
    sample: &'static str,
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
    Base64,
    /// The path of a webhook. The prefix is its host, which is kept.
    Path,
}

const fn row(
    kind: &'static str,
    prefixes: &'static [&'static str],
    body: Body,
    min: usize,
    sample: &'static str,
) -> Vendor {
    Vendor { kind, prefixes, body, min, sample }
}

/// Where one prefix extends another, the longer comes first.
#[rustfmt::skip]
pub(super) static VENDORS: &[Vendor] = {
    use Body::*;
    &[
        row("anthropic-key", &["sk-ant-"], Url, 20, "aB3-x7_"),
        row("openrouter-key", &["sk-or-"], Url, 32, "0a1b"),
        row("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-"], Url, 20, "aB3-x7_"),
        row("api-key", &["sk-"], Url, 20, "aB3"),
        row("xai-key", &["xai-"], Alphanumeric, 32, "aB3"),
        row("groq-key", &["gsk_"], Alphanumeric, 32, "aB3"),
        row("perplexity-key", &["pplx-"], Alphanumeric, 32, "aB3"),
        row("cerebras-key", &["csk-"], Alphanumeric, 32, "ab3"),
        row("nvidia-key", &["nvapi-"], Url, 32, "aB3"),
        row("replicate-token", &["r8_"], Alphanumeric, 32, "aB3"),
        row("huggingface-token", &["hf_", "api_org_"], Alphanumeric, 30, "aBc"),
        row("langsmith-key", &["lsv2_"], Url, 32, "0a1b"),
        row("pinecone-key", &["pcsk_"], Url, 32, "aB3"),
        row("tavily-key", &["tvly-"], Url, 24, "aB3"),
        row("google-api-key", &["AIza"], Url, 30, "aB3-x7_"),
        row("google-oauth-token", &["ya29.", "1//0"], Dotted, 30, "aB3-x7_"),
        row("google-oauth-secret", &["GOCSPX-"], Url, 24, "aB3"),
        row("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], Capitals, 16, "A2B7"),
        row("aws-bedrock-key", &["ABSK"], Base64, 100, "aB3"),
        row("github-token", &["ghp_", "gho_", "ghu_", "ghr_"], Alphanumeric, 20, "aB3"),
        row("github-token", &["ghs_"], Dotted, 20, "aB3"),
        row("github-token", &["github_pat_"], Url, 22, "aB3x_"),
        row("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-"], Dotted, 20, "aB3"),
        row("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-"], Url, 16, "12-aB3"),
        row("slack-token", &["xoxe-", "xoxe.", "xapp-"], Dotted, 16, "12-aB3"),
        row("slack-webhook", &["hooks.slack.com/"], Path, 32, "T0/aB3"),
        row("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Path, 48, "1/aB3"),
        row("telegram-token", &["api.telegram.org/bot"], Path, 40, "1:aB3"),
        row("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Alphanumeric, 16, "aB3"),
        row("webhook-secret", &["whsec_"], Base64, 24, "aB3"),
        row("square-token", &["sq0atp-", "sq0csp-"], Url, 22, "aB3"),
        row("shopify-token", &["shpat_", "shpca_", "shppa_", "shpss_"], Hex, 32, "0a1b"),
        row("npm-token", &["npm_"], Alphanumeric, 30, "aB3"),
        row("pypi-token", &["pypi-Ag"], Url, 30, "aB3"),
        row("rubygems-key", &["rubygems_"], Hex, 48, "0a1b"),
        row("docker-token", &["dckr_pat_", "dckr_oat_"], Url, 24, "aB3"),
        row("sendgrid-key", &["SG."], Dotted, 50, "aB3x7.cD4"),
        row("brevo-key", &["xkeysib-"], Url, 64, "0a1b"),
        row("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64, "0a1b"),
        row("heroku-key", &["HRKU-"], Url, 32, "aB3"),
        row("netlify-token", &["nfp_"], Alphanumeric, 32, "aB3"),
        row("supabase-key", &["sbp_", "sb_secret_"], Url, 30, "0a1b"),
        row("planetscale-token", &["pscale_tkn_", "pscale_pw_"], Url, 32, "aB3"),
        row("databricks-token", &["dapi"], Hex, 32, "0a1b"),
        row("vault-token", &["hvs.", "hvb.", "hvr."], Url, 24, "aB3"),
        row("doppler-token", &["dp.pt.", "dp.st."], Dotted, 40, "aB3"),
        row("1password-token", &["ops_eyJ"], Base64, 64, "aB3"),
        row("age-key", &["AGE-SECRET-KEY-1"], Alphanumeric, 50, "Q2Z7"),
        row("tailscale-key", &["tskey-"], Url, 24, "aB3"),
        row("pulumi-token", &["pul-"], Hex, 40, "0a1b"),
        row("grafana-token", &["glsa_"], Url, 32, "aB3"),
        row("grafana-token", &["glc_"], Base64, 32, "aB3"),
        row("sentry-token", &["sntryu_", "sntrys_"], Url, 48, "0a1b"),
        row("new-relic-key", &["NRAK-"], Capitals, 27, "A2B7"),
        row("linear-key", &["lin_api_"], Alphanumeric, 32, "aB3"),
        row("notion-token", &["ntn_"], Alphanumeric, 40, "aB3"),
        row("figma-token", &["figd_"], Url, 32, "aB3"),
        row("postman-key", &["PMAK-"], Url, 48, "0a1b"),
        row("atlassian-token", &["ATATT3"], Url, 64, "aB3"),
        row("jwt", &["eyJ"], Jwt, 30, "aB3x7cD4e.y"),
    ]
};

/// The kind of key that `value` starts with.
pub(super) fn kind_of(value: &[u8]) -> Option<&'static str> {
    VENDORS.iter().find_map(|vendor| vendor.matches(value, 0)).map(|secret| secret.kind)
}

impl Vendor {
    /// The key that starts at `start`, if there is one.
    pub(super) fn verify(&self, text: &[u8], start: usize) -> Option<Secret> {
        let before = byte_before(text, start);
        let inside_word = before.is_ascii_alphanumeric() && !follows_escape(&text[..start]);
        if inside_word {
            return None;
        }
        let secret = self.matches(text, start)?;
        (self.body == Body::Path || !is_inside_blob(text, start))
            .then(|| Secret::labelled(text, secret.span, self.kind))
    }

    fn matches(&self, text: &[u8], start: usize) -> Option<Secret> {
        let from = start + self.prefixes.iter().find(|p| text[start..].starts_with(p.as_bytes()))?.len();
        // A token's header can outgrow the window. Its run is read only once, from the start.
        let limit = match self.body {
            Body::Jwt if !shape::is_base64_url(byte_before(text, start)) => 8 * shape::WINDOW,
            _ => shape::WINDOW,
        };
        let head = &text[from..self.body.end(text, from, limit)];
        let fits = head.len() >= self.min
            && match self.body {
                Body::Capitals => head.len() == self.min && !shape::is_word(byte(text, from + head.len())),
                Body::Jwt => memchr::memchr(b'.', head).is_some_and(|dot| {
                    let signed = head[dot + 1..].contains(&b'.') || head.len() == limit;
                    dot >= 7 && (signed || head[dot + 1..].starts_with(b"eyJ"))
                }),
                Body::Url | Body::Dotted | Body::Path => {
                    shape::looks_random(head) || shape::longest_alphanumeric_run(head) >= 16
                }
                Body::Alphanumeric | Body::Hex | Body::Base64 => true,
            }
            && !shape::contains(head, "xxxxxxxx");
        let start = if self.body == Body::Path { from } else { start };
        fits.then(|| Secret::new(start..self.body.end(text, from, usize::MAX), self.kind))
    }

    #[cfg(test)]
    pub(super) fn examples(&self) -> impl Iterator<Item = String> {
        let body: String = self.sample.chars().cycle().take(self.min).collect();
        self.prefixes.iter().map(move |prefix| format!("{prefix}{body}"))
    }
}

impl Body {
    fn end(self, text: &[u8], from: usize, limit: usize) -> usize {
        match self {
            Self::Alphanumeric => run_end(text, from, limit, |b| b.is_ascii_alphanumeric()),
            Self::Hex => run_end(text, from, limit, |b| b.is_ascii_hexdigit()),
            Self::Capitals => run_end(text, from, limit, |b| b.is_ascii_uppercase() || b.is_ascii_digit()),
            Self::Url => run_end(text, from, limit, shape::is_base64_url),
            Self::Base64 => run_end(text, from, limit, shape::is_base64),
            Self::Path => run_end(text, from, limit, |b| shape::is_base64_url(b) || b == b'/' || b == b':'),
            Self::Dotted | Self::Jwt => {
                let end = run_end(text, from, limit, |b| shape::is_base64_url(b) || b == b'.');
                // Dots at the end close the sentence.
                let dots = text[from..end].iter().rev().take_while(|&&b| b == b'.').count();
                if end - from == limit { end } else { end - dots }
            }
        }
    }
}

/// Whether `text` ends in a URL escape (`%3D`), a Unicode escape or a terminal colour (`[0m`).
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
            && shape::looks_random(lead)
    })
}
