use std::process::ExitCode;

use segue::core::text::age;
use segue::{LaunchOptions, Member, RowJson};
use serde::Serialize;

use super::{Context, Outcome};
use crate::output::{self, BOLD, short_path};

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// Give the command that also turns approval prompts off
    #[arg(long)]
    yolo: bool,
}

#[derive(Serialize)]
struct Json<'a> {
    #[serde(flatten)]
    row: RowJson<'a>,
    resume: Option<&'a [String]>,
    copies: Vec<CopyJson<'a>>,
    damage: &'a [String],
}

#[derive(Serialize)]
struct CopyJson<'a> {
    #[serde(flatten)]
    row: RowJson<'a>,
    original: bool,
    superseded: bool,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let (env, session) = (segue.env(), segue.select(&args.session)?);
    let row = session.peek()?;
    let launch =
        session.launch(row.workspace.as_deref(), &LaunchOptions::default().with_yolo(args.yolo)).ok();
    let mut copies = segue.copies(&row);
    copies.retain(|copy| copy.row.session != row.session);
    let damage = session.read_stored().map(|read| segue::damage(&read)).unwrap_or_default();
    if *json {
        let copies = copies.iter().map(|copy| CopyJson {
            row: (&copy.row).into(),
            original: copy.is_original(),
            superseded: copy.is_superseded,
        });
        let resume = launch.as_ref().map(|launch| launch.0.argv.as_slice());
        output::json(&Json { row: (&row).into(), resume, copies: copies.collect(), damage: &damage })?;
        return Ok(ExitCode::SUCCESS);
    }

    let workspace = row
        .workspace
        .as_deref()
        .map(|path| short_path(env, path) + if path.is_dir() { "" } else { " (gone)" });
    let describe = |copy: &Member| {
        let role = if copy.is_original() {
            "the original, "
        } else if copy.is_superseded {
            "superseded, "
        } else {
            ""
        };
        format!("{} ({role}{})", copy.row.session, age(copy.row.updated, env.now()))
    };
    let fields = [
        ("session", row.session.to_string()),
        ("workspace", workspace.unwrap_or_else(|| "unknown".into())),
        ("updated", age(row.updated, env.now())),
        ("last prompt", segue::core::text::one_line(&row.last_message, 100)),
        ("storage", short_path(env, &row.path)),
    ];
    let copies = copies.iter().map(|copy| ("copies", describe(copy)));
    let damage = (!damage.is_empty())
        .then(|| ("damage", format!("{}; run `segue repair {}`", damage.join(", "), row.session)));
    let command = launch.map(|launch| format!("\n{launch}\n")).unwrap_or_default();
    output::print(&format!(
        "{BOLD}{}{BOLD:#}\n{}{command}",
        row.title,
        output::fields(fields.into_iter().chain(copies).chain(damage))
    ))?;
    Ok(ExitCode::SUCCESS)
}
