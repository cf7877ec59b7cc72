use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use crate::secrets::vendors::VENDORS;
use crate::secrets::{mask, mask_json, masked};

/// Each secret stands between `«` and `»`.
const SECRETS: &[&str] = &[
    "DB_PASSWORD=«hunter2»",
    "export JWT_SECRET=«supersecret» && run",
    "PGPASSWORD=«letmein» psql",
    "TOKEN=«abcdef»\r\nDB_PASS=«pässwörd»",
    "SECRET_KEY_BASE=«0a1b2c3d4e5f»",
    "MAPS_KEY=«0a1b2c3d4e5f6a7b8c9d»",
    "aws_secret_access_key = «aB3/aB3aB3+aB3aB3aB3aB3»",
    "password: \"«correct horse»\"",
    "db:\n  password: «letmein»\n  port: 1",
    "  12\t+  POSTGRES_PASSWORD: «Postgres»",
    "password = «hunter2»",
    "the password: «hunter2» works",
    "spring.datasource.password=«letmein»",
    "apiKey = '«abc123...»'",
    "const API_KEY: &str = \"«abc123»\";",
    "config['password'] = '«it\\'s»'",
    "connect(user='a', password='«b»')",
    r#"{"password":"«x»","token":"«0a1b2c3d4e5f»"}"#,
    r#"{\"client_secret\": \"«a\\\"b»\"}"#,
    "//registry.example/:_authToken=«0a1b-2c3d»",
    "Server=db;Pwd=«letmein»;AccountKey=«aB3aB3aB3aB3==»;Port=1",
    "curl -H 'Authorization: Bearer «abc.def»' -H \"x-api-key: «abc123»\"",
    "authorization: Basic «dXNlcjpwYXNz»",
    "Cookie: theme=dark; sessionid=«abc123»; lang=en",
    "Set-Cookie: sid=«abc»; Path=/; HttpOnly",
    "redis://:«p@ss»@cache.example:6379/0",
    "https://x.example/?a=1&token=«abc»&api_key=«def»&sig=«aB3aB3%2BaB3aB3»",
    "run --password=«x» --token «y» --api-key '«z»'",
    "curl -s \\\n  -u ada:«hunter2» x.example",
    "<db><password>«hunter2»</password></db>",
    "machine x.example login ada password «hunter2»",
    "const apiKey = `«aB3aB3aB3aB3»`;",
    "mysql -uroot -p«hunter2» shop",
];

const ORDINARY: &[&str] = &[
    "<password>${env.PASSWORD}</password> const token = `${scheme} ${value}`; the login and password fields",
    "password = get_password()",
    "token = self.next_token",
    "password: str",
    "    password: String,",
    "    password: Option<String>",
    "const SIGNING_KEY: X509KeyUsageFlags = 2;",
    "if token == x or password != y:",
    "max_tokens = 4096",
    "PASSWORD=$DB_PASS",
    "PASSWORD=\"${DB_PASS}\"",
    "token: ${{ secrets.X }}",
    "apiKey: process.env.X",
    "API_KEY=<your-key>",
    "API_KEY=your_api_key_here",
    "API_KEY=\nOTHER=1",
    "ACCESS_TOKEN = \"access_token\"",
    "token_type = \"bearer\"",
    "token = \"identifier\"",
    "password_file = \"/etc/x\"",
    "PWD=/home/x OLDPWD=/home",
    "login(user, password=password, api_key=key)",
    "self.password = password1",
    "input(\"Password: \") + \"x\"",
    "url = \"?token=\" + token + \"&a\"",
    "headers = {\"Authorization\": f\"Bearer {token}\"}",
    "Authorization: Bearer $TOKEN",
    "Use --token to log in, or --password PASSWORD.",
    "The password: it must be long. A bearer token is a secret.",
    "--- PASS: TestSha256Sum",
    "docker run -u 1000:1000 -p 80:80 x",
    "ssh://git@host.example:22/a http://host.example:80/a@b",
    "task-0a1b2c3d4e5f6a7b8c9d0e1f2a3b disk-0a1b2c3d4e5f6a7b8c9d0e1f2a3b sk-learn-is-a-library-for-python",
    "commit 0a1b2c3d4e5f6a7b8c9d0e1f2a3b4c5d6e7f8a9b call_aB3aB3aB3aB3aB3aB3aB3aB3",
    "key: 123e4567-e89b-12d3-a456-426614174000",
];

fn raw(json: &str) -> Box<RawValue> {
    RawValue::from_string(json.to_owned()).unwrap()
}

fn without_kinds(text: &str) -> String {
    let mut pieces = text.split("[REDACTED:");
    let first = pieces.next().unwrap().to_owned();
    pieces.fold(first, |all, piece| all + "█" + piece.split_once(']').unwrap().1)
}

/// Masks the marked text by itself, and as a JSON string.
fn check(marked: &str) -> usize {
    let text = marked.replace(['«', '»'], "");
    let expected = marked.split(['«', '»']).step_by(2).collect::<Vec<_>>().join("█");
    let mut clean = text.clone();
    let count = mask(&mut clean);
    assert_eq!(without_kinds(&clean), expected);
    assert_eq!(mask(&mut clean), 0, "{clean}");
    let mut json = raw(&json!([text]).to_string());
    assert_eq!(mask_json(&mut json), count);
    assert_eq!(json.get(), json!([clean]).to_string());
    count
}

#[test]
fn only_the_secret_is_masked() {
    for marked in SECRETS {
        assert_eq!(check(marked), marked.matches('«').count(), "{marked}");
    }
}

#[test]
fn ordinary_text_stays() {
    for text in ORDINARY {
        assert_eq!(masked(text), *text);
    }
}

#[test]
fn every_vendor_masks_its_example() {
    for vendor in VENDORS {
        for example in vendor.examples() {
            for lead in ["see ", "a\\n", "\x1b[32m", "é"] {
                let text = format!("{lead}{example}.");
                assert!(masked(&text).ends_with(&format!("[REDACTED:{}].", vendor.kind)), "{text}");
            }
        }
    }
}

#[test]
fn a_vendor_names_the_kind_in_an_assignment() {
    assert_eq!(masked(&format!("TOKEN=ghp_{}", "aB3".repeat(12))), "TOKEN=[REDACTED:github-token]");
}

#[test]
fn private_keys_keep_their_lines_and_prefixes() {
    let line = format!("«{}»", "aB3/Qz+X".repeat(8));
    for label in ["RSA PRIVATE KEY", "OPENSSH PRIVATE KEY", "PGP PRIVATE KEY BLOCK"] {
        let (begin, end) = (format!("-----BEGIN {label}-----"), format!("-----END {label}-----"));
        for joint in
            ["\n", "\r\n", "\\n", "\n+", "\n-", "\n    12\t", "\n 7→", "\nid.pem-3-", "\\n\"\n  \"", " "]
        {
            assert_eq!(check(&[&begin, &line, &line, "«aBcd»", &end, "done"].join(joint)), 1);
            assert_eq!(check(&[&*begin, &line, &line].join(joint)), 1);
        }
        assert_eq!(check(&format!("{begin}\nComment: a b\n\n{line}\n(output was cut)\nmore")), 1);
        assert_eq!(check(&format!("if pem.starts_with(\"{begin}\") {{\n    parse\n}}")), 0);
    }
}

#[test]
fn json_keeps_every_other_byte() {
    for marked in [
        r#"{ "z": 1.50, "password" : "«x»", "a": "\u00e9\ud83d", "token": 7 }"#,
        r#"{"headers":{"Authorization":"Bearer «x»"},"secret":{"a":"b"}}"#,
        r#"{"\u0070assword":"«\ud83d\ude00\"»"}"#,
        r#"["db:\/\/a:«b\u0063»@d"]"#,
        r#"[{"name":"DB_PASSWORD","value":"«x»"},{"value":"y"}]"#,
    ] {
        let mut json = raw(&marked.replace(['«', '»'], ""));
        assert_eq!(mask_json(&mut json), 1, "{marked}");
        assert_eq!(
            without_kinds(json.get()),
            marked.split(['«', '»']).step_by(2).collect::<Vec<_>>().join("█")
        );
    }
}

#[rustfmt::skip]
const PIECES: &[&str] = &[
    "password", "password=", "password='", "API_KEY=", "token: ", "?token=", "--token ", "Cookie: ", "cookie=a;",
    "sid=", "Authorization: ", "Bearer ", "://", "a:b@", "curl -u ", "mysql -p", " -p", "sk-", "sk-ant-", "ghp_", "eyJ",
    "-eyJ", "AKIA", "SG.", "-----BEGIN PRIVATE KEY-----", "-----END", "aB3aB3aB3aB3aB3aB3aB3", "hunter2", "\"", "'",
    "\\", "\\n", "\n", " ", "=", ":", ";", ".", "@", "{", "é", "😀", "[REDACTED:token]",
];

#[test]
fn long_runs_of_anchors_are_masked_once_and_for_all() {
    for piece in PIECES {
        let mut text = piece.repeat((1 << 14) / piece.len());
        mask(&mut text);
        assert_eq!(mask(&mut text), 0, "{piece}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 500,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_is_idempotent_and_keeps_structure(
        pieces in prop::collection::vec((prop::sample::select(PIECES), 0..50), 0..24),
    ) {
        let text: String = pieces.iter().map(|&(piece, n)| piece.repeat(if n == 49 { 130 } else { 1 })).collect();
        let mut clean = text.clone();
        prop_assert_eq!(mask(&mut clean) == 0, clean == text);
        prop_assert_eq!(mask(&mut clean), 0);
        prop_assert_eq!(clean.matches('\n').count(), text.matches('\n').count());

        let mut json = raw(&json!({ "text": text, "password": text, "cookie": text }).to_string());
        mask_json(&mut json);
        prop_assert_eq!(&serde_json::from_str::<Value>(json.get()).unwrap()["text"], &json!(clean));
        prop_assert_eq!(mask_json(&mut json), 0);
    }
}
