//! Hands the latest Claude Code session to Codex, and prints the command that resumes it.
#![allow(clippy::print_stdout)]

fn main() -> segue::Result<()> {
    let segue = segue::Segue::new(segue::Env::from_process()?);
    let session = segue.select("claude")?;
    let copy = segue.convert(&session, segue.agent("codex")?, &segue::Options::default())?;
    println!("{}", copy.session.launch(copy.row.workspace.as_deref(), &Default::default())?);
    Ok(())
}
