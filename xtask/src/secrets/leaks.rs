//! Secrets that pass: the table of forms at every outlet, and generated passwords.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use serde_json::{Value, json};
use testkit::Chat;
use testkit::secrets::{self, FORMS, LATER_FORMS, Sample, blot_masks};

use super::Subject;
use crate::{markdown, project};

const SEED: u64 = 1;
/// A secret counts as leaked if this many of its letters and digits come through in a row.
const FRAGMENT: usize = 8;
const PASSWORDS: usize = 10_000;

/// Gives all that an outlet lets out of the session `s` in a home, and perhaps of its samples' files.
type Outlet = fn(&Subject, &Utf8Path, &[&str]) -> Result<String>;

const OUTLETS: &[(&str, Outlet)] = &[
    ("`convert`", |subject, home, options| {
        let copy =
            subject.stdout(home, &[&["convert", "s", "--to=codex", "--new", "--json"], options].concat())?;
        let copy: Value = serde_json::from_str(&copy)?;
        Ok(std::fs::read_to_string(copy["path"].as_str().context("the copy has no path")?)?)
    }),
    ("`export`", |subject, home, options| subject.stdout(home, &[&["export", "s"], options].concat())),
    ("`export --format md`", |subject, home, options| {
        subject.stdout(home, &[&["export", "s", "--format=md"], options].concat())
    }),
    ("`export --format html`", |subject, home, options| {
        let page = subject.stdout(home, &[&["export", "s", "--format=html"], options].concat())?;
        Ok(page.replace("&amp;", "&"))
    }),
    ("`show`", |subject, home, options| {
        subject.stdout(home, &[&["show", "s", "--turns=.."], options].concat())
    }),
    ("`transcript`", |subject, home, options| {
        subject.stdout(home, &[&["transcript", "s", "--max-turns=500"], options].concat())
    }),
    ("MCP `get_transcript`", served),
    ("`carry`", carried),
];

/// How many forms each outlet masks, for the forms that the code was written against and for the later ones.
pub fn forms(subjects: &[Subject]) -> Result<String> {
    let tables =
        [("Forms", secrets::samples(FORMS, SEED)), ("Later forms", secrets::samples(LATER_FORMS, SEED))];
    let names = OUTLETS
        .iter()
        .map(|(name, _)| *name)
        .chain(["`search`", "`convert`, with each secret repeated in a reply"]);
    let mut rows: Vec<_> = names.map(|name| vec![name.to_owned()]).collect();
    let mut head = vec!["Masked by".to_owned()];
    for subject in subjects {
        for (title, samples) in &tables {
            head.push(format!("{title} ({}), {}", samples.len(), subject.name));
            let home = lay_out(&subject.scratch.join(title), samples, false)?;
            let mut leaks = Vec::new();
            for (name, outlet) in OUTLETS {
                let shown = leaked(samples, &outlet(subject, &home, &["--allow-secrets"])?);
                if let Some(hidden) = samples.iter().find(|each| shown.iter().all(|it| it.form != each.form))
                {
                    anyhow::bail!("{name} does not show {:?} even with --allow-secrets", hidden.form);
                }
                leaks.push(leaked(samples, &outlet(subject, &lay_out(&home, samples, false)?, &[])?));
            }
            leaks.push(indexed(subject, &lay_out(&home, samples, false)?, samples)?);
            leaks.push(leaked(samples, &OUTLETS[0].1(subject, &lay_out(&home, samples, true)?, &[])?));
            if subject.name == "segue" {
                let forms: std::collections::BTreeSet<_> =
                    leaks.iter().flatten().map(|sample| &sample.form).collect();
                forms.iter().for_each(|form| eprintln!("not masked: {form}"));
            }
            for (row, leaks) in rows.iter_mut().zip(leaks) {
                row.push((samples.len() - leaks.len()).to_string());
            }
        }
    }
    Ok(markdown::table(head, rows))
}

/// A fresh home with a session `s` of one turn for each sample, and a slash command for each.
fn lay_out(home: &Utf8Path, samples: &[Sample], is_repeated: bool) -> Result<Utf8PathBuf> {
    if home.exists() {
        std::fs::remove_dir_all(home)?;
    }
    let mut chat = Chat::new(home, "s", "2026-01-01", home).ask("Look at these.").say("Ready.");
    for (number, sample) in samples.iter().enumerate() {
        let repeated: Vec<_> = sample.secrets().filter(|_| is_repeated).collect();
        chat = chat.ask(&sample.text()).say(&format!("Seen. {}", repeated.join(" and ")));
        // In a command, the `$5` of a generated password would be an argument, and be renumbered.
        let unlike_arguments = |text: String, secret: &str| text.replace(secret, &secret.replace('$', "%"));
        let command = sample.secrets().fold(sample.text(), unlike_arguments);
        project::write(&home.join(format!(".claude/commands/c{number}.md")), &command)?;
    }
    Ok(home.to_owned())
}

fn letters_and_digits(text: &str) -> Vec<u8> {
    text.bytes().filter(u8::is_ascii_alphanumeric).collect()
}

/// The samples of which a secret, or a fragment of one, is in `output`. Escapes and line breaks hide nothing.
fn leaked<'a>(samples: &'a [Sample], output: &str) -> Vec<&'a Sample> {
    let output = letters_and_digits(&blot_masks(output));
    let fragments: std::collections::HashSet<_> = output.windows(FRAGMENT).collect();
    let is_leaked = |sample: &Sample, secret: &str| {
        let secret = letters_and_digits(secret);
        // The fixed part of a format, such as `github_pat_`, is no secret.
        let fixed = letters_and_digits(&sample.form);
        let is_fixed = |fragment: &[u8]| fixed.windows(FRAGMENT).any(|each| each == fragment);
        let mut own = secret.windows(FRAGMENT).filter(|fragment| !is_fixed(fragment));
        own.any(|fragment| fragments.contains(fragment))
            || output.windows(secret.len()).any(|each| each == secret)
    };
    samples.iter().filter(|sample| sample.secrets().any(|secret| is_leaked(sample, secret))).collect()
}

/// The samples with a secret that a search finds.
fn indexed<'a>(subject: &Subject, home: &Utf8Path, samples: &'a [Sample]) -> Result<Vec<&'a Sample>> {
    // A search that finds nothing fails.
    let search = |words: &str| -> Result<String> {
        Ok(String::from_utf8(
            subject.command(home, &["search", "--json", &format!("\"{words}\"")]).output()?.stdout,
        )?)
    };
    ensure!(search("Look at these")?.contains("Look at these"), "the search finds nothing at all");
    let mut leaks = Vec::new();
    for sample in samples {
        let mut excerpts = String::new();
        for secret in sample.secrets() {
            let longest = secret.split(|c: char| !c.is_alphanumeric()).max_by_key(|word| word.len());
            let rows: Value = serde_json::from_str(&search(longest.unwrap_or(secret))?).unwrap_or_default();
            excerpts += &rows[0]["matches"].to_string();
        }
        leaks.extend(leaked(std::slice::from_ref(sample), &excerpts));
    }
    Ok(leaks)
}

/// Every page of the session, as the MCP server gives it.
fn served(subject: &Subject, home: &Utf8Path, options: &[&str]) -> Result<String> {
    let mut command = subject.command(home, &[&["mcp"], options].concat());
    let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let (mut input, output) =
        server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?;
    let mut answers = BufReader::new(output).lines();
    let mut ask = |method: &str, params: Value| -> Result<Value> {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}))?;
        let answer = serde_json::from_str(&answers.next().context("the server ended")??)?;
        if method == "initialize" {
            writeln!(input, "{}", json!({"jsonrpc": "2.0", "method": "notifications/initialized"}))?;
        }
        Ok(answer)
    };
    let client = json!({"name": "xtask", "version": "1"});
    ask("initialize", json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}))?;
    let (mut pages, mut arguments) = (String::new(), json!({"id": "s"}));
    loop {
        let answer = ask("tools/call", json!({"name": "get_transcript", "arguments": arguments}))?;
        pages += &answer.to_string();
        arguments["before"] = answer["result"]["structuredContent"]["next_before"].clone();
        if arguments["before"].is_null() {
            break;
        }
    }
    drop(input);
    server.wait()?;
    Ok(pages)
}

/// The slash commands that arrive in Pi.
fn carried(subject: &Subject, home: &Utf8Path, options: &[&str]) -> Result<String> {
    let said =
        subject.stdout(home, &[&["carry", "commands", "--from=claude", "--to=pi"], options].concat())?;
    let files = project::entries(&home.join(".pi/agent/prompts"));
    files.iter().try_fold(said, |all, file| Ok(all + &std::fs::read_to_string(file)?))
}

/// How many generated passwords come through an export, whole or in part.
pub fn passwords(subjects: &[Subject]) -> Result<String> {
    const FORMS: [&str; 3] = ["env", "YAML", "JSON"];
    let samples = secrets::passwords(PASSWORDS, SEED);
    let mut rows = Vec::new();
    for subject in subjects {
        let mut row = vec![subject.name.to_owned()];
        for form in FORMS {
            // Each form has a session of its own, or it would be masked as a recurrence of another.
            let (home, samples) =
                (subject.scratch.join(form), samples.iter().filter(|sample| sample.form == form));
            samples
                .clone()
                .fold(Chat::new(&home, "s", "2026-01-01", &home), |chat, sample| chat.ask(&sample.text()));
            let export = subject.stdout(&home, &["export", "s"])?;
            let prompts: Vec<Value> =
                export.lines().skip(1).map(serde_json::from_str).collect::<Result<_, _>>()?;
            ensure!(prompts.len() == PASSWORDS, "the export has {} prompts", prompts.len());
            // Two characters may stay: quotes around the rest, or a last `,` or `;`, read as syntax.
            let passes = |(sample, prompt): &(&Sample, &Value)| {
                let left = blot_masks(prompt["text"].as_str().unwrap_or_default());
                left.chars().count() > sample.blotted().chars().count() + 2
            };
            row.push(samples.zip(&prompts).filter(passes).count().to_string());
        }
        rows.push(row);
    }
    let head = [format!("Of {PASSWORDS} generated passwords, how many pass")]
        .into_iter()
        .chain(FORMS.map(Into::into));
    Ok(markdown::table(head.collect(), rows))
}
