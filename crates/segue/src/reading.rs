//! Reading one session as the conversation that it holds.

use std::collections::HashMap;

use session_core::tools::Toolbox;
use session_core::{AgentId, Entry, EntryId, Home, Loss, Transcript};

use crate::follow::{Family, first_ancestor};
use crate::{Result, Segue, Session};

impl Segue {
    /// The conversation in a session: without segue's own notes, and with what fitting cut restored.
    ///
    /// It is unmasked, but for what was masked on its way into the session.
    pub fn read(&self, session: &Session) -> Result<Transcript> {
        Ok(self.conversation_in(session.read_stored()?))
    }

    pub(crate) fn conversation_in(&self, mut stored: Transcript) -> Transcript {
        stored.remove_asides();
        self.restore_cut_text(&mut stored);
        self.interpret_foreign_calls(&mut stored.entries);
        stored
    }

    /// Takes the entries that were cut to fit from the sessions in which they happened, where those still exist.
    fn restore_cut_text(&self, transcript: &mut Transcript) {
        let family =
            Family::new(self, first_ancestor(transcript).clone(), transcript.meta.workspace.as_deref());
        // Within one agent the option is set unasked, and says nothing of another agent's secrets.
        let allow_secrets = (transcript.meta.origin.as_ref()).is_some_and(|origin| {
            origin.options.allow_secrets && origin.from.agent != transcript.session.agent
        });
        let mut cut = HashMap::<Home, HashMap<EntryId, &mut Entry>>::new();
        for entry in transcript.entries.iter_mut().filter(|entry| entry.trace.copied && entry.trace.shortened)
        {
            cut.entry(entry.trace.home).or_default().insert(entry.id, entry);
        }
        if cut.is_empty() {
            return;
        }
        for session in family.sessions().0 {
            let Some(cut) = cut.get_mut(&session.reference().home()).filter(|cut| !cut.is_empty()) else {
                continue;
            };
            let Ok(mut home) = session.read_stored() else { continue };
            if home.report.count(Loss::MissingHistory) > 0 {
                continue;
            }
            let mut cleaner = self.cleaner(allow_secrets);
            cleaner.learn(&home.entries);
            home.entries.retain(|whole| cut.contains_key(&whole.id));
            for whole in cleaner.mask_entries(home.entries).into_inner() {
                let Some(entry) = cut.remove(&whole.id) else { continue };
                let session_core::Trace { size, shortened, masked, .. } = whole.trace;
                entry.trace = session_core::Trace { size, shortened, masked, ..entry.trace };
                entry.body = whole.body;
            }
        }
    }

    /// Works out again what a copy's calls did, where the copy's agent has no such tool.
    pub(crate) fn interpret_foreign_calls(&self, entries: &mut [Entry]) {
        interpret_foreign_calls(entries, |author| {
            self.find_agent(author.as_str()).map(|it| it.agent.tools(&it.env))
        });
    }
}

/// `tools_of` gives the tools of the agent in which a call was made.
pub(crate) fn interpret_foreign_calls(
    entries: &mut [Entry],
    tools_of: impl Fn(AgentId) -> Option<&'static Toolbox>,
) {
    for entry in entries.iter_mut().filter(|entry| entry.trace.copied) {
        let author = entry.trace.agent;
        for call in entry.calls_mut().iter_mut().filter(|call| call.extras.is_none()) {
            if let Some(tools) = tools_of(author) {
                tools.interpret(call);
            }
        }
    }
}
