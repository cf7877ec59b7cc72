use std::process::ExitCode;

use segue::RowJson;

use super::{Context, Outcome};
use crate::output;

#[derive(Debug, clap::Args)]
pub struct Args {
    session: String,
    /// The new title; several words need no quotes
    #[arg(required = true)]
    title: Vec<String>,
}

pub fn run(Context { segue, json }: &Context, args: Args) -> Outcome {
    let session = segue.select(&args.session)?;
    segue.rename(&session, &args.title.join(" "))?;
    // Some agents keep titles in an index, which is read when a session is found.
    let row = segue.select(&session.reference().to_string())?.peek()?;
    if *json {
        output::json(&RowJson::from(&row))?;
    } else {
        output::note(format_args!("{} is now \"{}\".", row.session, row.title));
    }
    Ok(ExitCode::SUCCESS)
}
