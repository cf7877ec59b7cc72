//! The tables of versions and pairs.

use super::agents::Agent;
use super::install::Installed;
use super::story::Recording;
use crate::markdown::table;

#[derive(Debug)]
pub struct Outcome {
    pub recordings: Vec<Recording>,
    /// Source, target, and whether the pair passed.
    pub verdicts: Vec<(Agent, Agent, bool)>,
}

impl Outcome {
    pub fn passed(&self) -> usize {
        self.verdicts.iter().filter(|(.., passed)| *passed).count()
    }

    pub fn tables(&self, installed: &[Installed]) -> String {
        let agents = || installed.iter().map(|installed| installed.agent);
        let row = |first: &str, cell: &dyn Fn(Agent) -> String| {
            [first.into()].into_iter().chain(agents().map(cell)).collect()
        };
        let pairs = table(
            row("From ↓ to →", &|target| target.to_string()),
            agents().map(|source| row(source.release().name, &|target| self.verdict(source, target).into())),
        );
        let versions = table(
            ["Agent", "Package", "Version", "Model API", "Recorded with a compaction"]
                .map(String::from)
                .into(),
            installed.iter().map(|installed| self.release(installed)),
        );
        let (passed, all, today) =
            (self.passed(), self.verdicts.len(), jiff::Timestamp::now().strftime("%F"));
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        format!("{passed} of {all} pairs passed on {today} ({os}, {arch}).\n\n{pairs}\n{versions}")
    }

    fn verdict(&self, source: Agent, target: Agent) -> &'static str {
        match self.verdicts.iter().find(|(from, to, _)| (*from, *to) == (source, target)) {
            Some((.., true)) => "pass",
            Some((.., false)) => "**FAIL**",
            None => "–",
        }
    }

    fn release(&self, Installed { agent, version, .. }: &Installed) -> Vec<String> {
        let recording = self.recordings.iter().find(|recording| recording.agent == *agent);
        let api = recording.map_or("–", |recording| recording.api.name());
        let compacted = recording.and(agent.compaction()).map_or("no", |_| "yes");
        let package = format!("`{}`", agent.release().package);
        vec![agent.to_string(), package, version.clone(), api.into(), compacted.into()]
    }
}
