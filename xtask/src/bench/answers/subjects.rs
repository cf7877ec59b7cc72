//! Questions from a repository whose sessions were recorded with Entire: each commit's subject, and the
//! sessions behind the checkpoint that its trailer names.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::process::Command;

use anyhow::Result;
use camino::Utf8PathBuf;

use super::Question;
use crate::project;

#[derive(Debug, clap::Args)]
pub struct Args {
    /// The HOME in which the sessions are laid out
    home: Utf8PathBuf,
    /// A clone of the repository
    clone: Utf8PathBuf,
    /// The revision that holds the checkpoints
    #[arg(default_value = "entire/checkpoints/v1")]
    revision: String,
}

pub fn run(Args { home, clone, revision }: &Args) -> Result<()> {
    let git = |arguments: &[&str]| project::stdout(Command::new("git").arg("-C").arg(clone).args(arguments));
    // Each line is `REVISION:PATH:  "KEY": "VALUE",`. A file names its checkpoint, and then its session.
    let fields = git(&["grep", "-E", r#"^  "(checkpoint|session)_id":"#, revision, "--", "*/metadata.json"])?;
    // A clone may lack its largest files. The session that was laid out then ends before this checkpoint.
    let files = git(&["ls-tree", "-rl", revision])?;
    let present =
        files.lines().filter_map(|line| line.split_once('\t')).filter(|(facts, _)| !facts.ends_with("BAD"));
    let recorded: HashSet<_> = present.filter_map(|(_, path)| path.strip_suffix("/full.jsonl")).collect();
    let is_recorded = |place: &str| {
        let folder =
            place.trim_end().strip_suffix("/metadata.json:").and_then(|place| place.rsplit(':').next());
        folder.is_some_and(|folder| recorded.contains(folder))
    };
    let (mut sessions, mut checkpoint) = (HashMap::<_, BTreeSet<_>>::new(), "");
    for line in fields.lines() {
        match line.split('"').collect::<Vec<_>>()[..] {
            [_, "checkpoint_id", _, id, _] => checkpoint = id,
            [place, "session_id", _, id, _] if is_recorded(place) => {
                // Early versions put a date before the agent's UUID.
                sessions.entry(checkpoint).or_default().extend(id.get(id.len().saturating_sub(36)..));
            }
            _ => {}
        }
    }
    let commits = git(&["log", "--all", "--no-merges", "--format=%s%n%b%x00"])?;
    let mut subjects = BTreeMap::<_, BTreeSet<_>>::new();
    for (subject, body) in commits.split('\0').filter_map(|commit| commit.trim_start().split_once('\n')) {
        let checkpoints = body.lines().filter_map(|line| line.strip_prefix("Entire-Checkpoint: "));
        for behind in checkpoints.filter_map(|id| sessions.get(id.trim())) {
            subjects.entry(subject).or_default().extend(behind.iter().map(ToString::to_string));
        }
    }
    for (subject, sessions) in subjects {
        let question =
            Question { home: home.clone(), question: subject.into(), sessions: Vec::from_iter(sessions) };
        println!("{}", serde_json::to_string(&question)?);
    }
    Ok(())
}
