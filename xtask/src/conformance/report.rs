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
        let everyone = || installed.iter().map(|installed| installed.agent);
        let agents = || everyone().filter(|agent| agent.partners().is_none());
        let row = |first: &str, cell: &dyn Fn(Agent) -> String| {
            [first.into()].into_iter().chain(agents().map(cell)).collect()
        };
        let pairs = table(
            row("From ↓ to →", &|target| target.to_string()),
            agents().map(|source| row(source.release().name, &|target| self.verdict(source, target).into())),
        );
        let partnered: Vec<_> = everyone().filter_map(|agent| self.partnered_row(agent)).collect();
        let headings = ["Agent", "From, to Claude Code", "From, to Codex", "Third agent", "From, to it"];
        let partnered = match partnered.is_empty() {
            true => String::new(),
            false => table(headings.map(String::from).into(), partnered) + "\n",
        };
        let versions = table(
            ["Agent", "Package", "Version", "Model API", "Recorded with a compaction", "With a rewind"]
                .map(String::from)
                .into(),
            installed.iter().map(|installed| self.release(installed)),
        );
        let (passed, all, today) =
            (self.passed(), self.verdicts.len(), jiff::Timestamp::now().strftime("%F"));
        let (os, arch) = (std::env::consts::OS, std::env::consts::ARCH);
        format!("{passed} of {all} pairs passed on {today} ({os}, {arch}).\n\n{pairs}\n{partnered}{versions}")
    }

    fn partnered_row(&self, agent: Agent) -> Option<Vec<String>> {
        let partners @ [.., third] = agent.partners()?;
        let [claude, codex, with_third] =
            partners.map(|other| format!("{}, {}", self.verdict(other, agent), self.verdict(agent, other)));
        Some(vec![agent.to_string(), claude, codex, third.to_string(), with_third])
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
        let rewound = recording.and(super::rewind::keys(*agent)).map_or("no", |_| "yes");
        let package = format!("`{}`", agent.release().package);
        vec![agent.to_string(), package, version.clone(), api.into(), compacted.into(), rewound.into()]
    }
}
