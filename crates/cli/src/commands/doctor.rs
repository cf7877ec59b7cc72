use std::process::ExitCode;

use segue::Segue;
use segue::core::text::{counted, one_line};
use setup::doctor::{self, Expiring, Health};

use super::{Context, Outcome};
use crate::output::{self, BOLD, DIM, short_path};

const MOST_LINES: usize = 10;
const NAMES_A_LINE: usize = 9;

pub fn run(Context { segue, json }: &Context) -> Outcome {
    let all = doctor::examine(segue, &super::setup::program(segue.env())?);
    if *json {
        output::json(&all)?;
        return Ok(ExitCode::SUCCESS);
    }
    let searched = all.iter().filter(|health| !health.searched.is_empty());
    let (mut present, absent): (Vec<_>, Vec<_>) = searched.partition(|health| health.is_present());
    present.sort_by_key(|health| health.program.is_none());
    let mut parts: Vec<_> = present.into_iter().map(|health| describe(segue, health)).collect();
    if !absent.is_empty() {
        let names: Vec<_> = absent.iter().map(|health| health.agent.as_str()).collect();
        let lines: String =
            names.chunks(NAMES_A_LINE).map(|names| format!("  {}\n", names.join(" "))).collect();
        let hint = "`segue doctor --json` has the folders searched for each.";
        parts
            .push(format!("{BOLD}Not installed, and no sessions found{BOLD:#}\n{lines}{DIM}{hint}{DIM:#}\n"));
    }
    output::print(&parts.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}

fn describe(segue: &Segue, health: &Health) -> String {
    let env = segue.env();
    let version = match (&health.program, &health.version) {
        (None, _)
            if segue
                .find_agent(health.agent.as_str())
                .is_some_and(|store| store.agent.launcher.is_none()) =>
        {
            ""
        }
        (None, _) => "(not on PATH)",
        (_, version) => version.as_deref().unwrap_or("(its --version failed)"),
    };
    let searched = health
        .searched
        .iter()
        .map(|path| short_path(env, path) + if path.exists() { "" } else { " (absent)" });
    let variables = health.variables.iter().map(|(name, value)| match value {
        Some(value) => format!("{name}={}", one_line(value, 200)),
        None => format!("{name} is not set"),
    });
    let others =
        [(health.damaged, "of them damaged"), (health.empty, "empty"), (health.skipped.len(), "skipped")];
    let others: String = others
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!(", {count} {what}"))
        .collect();
    let unknown = health
        .unknown_records
        .iter()
        .map(|(kind, count)| format!("{kind} (in {})", counted(*count, "session")));
    let expiring = health.expiring.iter().map(|Expiring { expires, session, title }| {
        let when =
            if *expires <= env.now() { "overdue".into() } else { expires.strftime("%Y-%m-%d").to_string() };
        format!("{when:<10}  {session}  {}", one_line(title, 50))
    });
    let advice = health.cleanup_setting.filter(|_| !health.expiring.is_empty());
    let advice =
        advice.map(|setting| format!("run `segue keep --all`, set `keep = true` in segue's settings, or raise {setting} in the agent's settings"));
    let set_up = health.set_up.map(|is_done| {
        if is_done { "set up" } else { "not set up, or out of date: run `segue setup`" }.into()
    });
    let fields = [
        ("searched", searched.collect::<Vec<_>>()),
        ("variables", vec![variables.collect::<Vec<_>>().join(", ")]),
        ("sessions", vec![format!("{} read{others}", health.read)]),
        (
            "damaged",
            health.damage.iter().map(|(session, what)| format!("{session}: {}", what.join(", "))).collect(),
        ),
        (
            "to repair",
            Vec::from_iter(
                (health.damaged > 0).then(|| "run `segue repair SESSION`, or just resume it".into()),
            ),
        ),
        ("skipped", health.skipped.clone()),
        ("unknown", unknown.collect()),
        ("expiring", expiring.collect()),
        ("to keep", advice.into_iter().collect()),
        ("/segue", set_up.into_iter().collect()),
    ];
    let lines = fields.into_iter().flat_map(|(label, mut lines)| {
        if lines.len() > MOST_LINES + 1 {
            let more = lines.split_off(MOST_LINES).len();
            lines.push(format!("and {more} more; --json has them all"));
        }
        lines.into_iter().map(move |line| (label, line))
    });
    format!("{BOLD}{}{BOLD:#} {version}\n{}", segue.name_of(health.agent), output::fields(lines))
}
