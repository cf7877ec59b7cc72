//! Claude Code's task list. Each call changes one task, where other agents set the whole plan at once.

use serde::Deserialize;
use serde::de::IntoDeserializer;
use session_core::kit::*;

/// Each call repeats the plan, so only this many of the latest tasks are in it.
const MOST_TASKS: usize = 60;

/// The list as it stands: each task's id and step.
#[derive(Default)]
pub struct Tasks(Vec<(String, PlanStep)>);

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Arguments {
    task_id: Shape,
    subject: Option<String>,
    status: Option<String>,
    description: Option<Box<serde_json::value::RawValue>>,
}

impl Tasks {
    /// Applies an answered call to the list. If it is one of the list's tools, its effect becomes the whole plan.
    pub fn apply(&mut self, call: &mut Call) {
        if !matches!(call.name.as_str(), "TaskCreate" | "TaskUpdate" | "TaskList") || call.failed() {
            return;
        }
        let Ok(mut arguments) = serde_json::from_str::<Arguments>(call.input.as_str()) else { return };
        let description = arguments.description.take();
        let applied = match call.name.as_str() {
            "TaskCreate" => self.create(arguments, &call.output()),
            "TaskUpdate" => self.update(arguments),
            _ => self.replace(&call.output()),
        };
        if applied.is_some() {
            self.0.drain(..self.0.len().saturating_sub(MOST_TASKS));
            call.effects =
                vec![Effect::Plan { steps: self.0.iter().map(|(_, step)| step.clone()).collect() }];
            let arguments = description.map(|text| ("explanation".into(), text)).into_iter().collect();
            call.extras = Some(Extras { arguments, has_local_options: false });
        }
    }

    /// The result reads `Task #7 created successfully: …`.
    fn create(&mut self, arguments: Arguments, result: &str) -> Option<()> {
        let (id, text) = (result.split_once('#')?.1.split(' ').next()?, arguments.subject?);
        // Claude Code empties a list that is all done, and may then number from 1 again.
        if self.0.iter().all(|(_, step)| step.status == StepStatus::Completed) {
            self.0.clear();
        }
        self.0.retain(|(known, _)| known != id);
        self.0.push((id.into(), PlanStep { text, status: StepStatus::Pending }));
        Some(())
    }

    fn update(&mut self, arguments: Arguments) -> Option<()> {
        let id = arguments.task_id.text()?;
        let index = self.0.iter().position(|(known, _)| *known == id)?;
        match arguments.status.as_deref() {
            Some("deleted") => self.0[index].1.status = StepStatus::Cancelled,
            Some(name) => self.0[index].1.status = status(name)?,
            None => {}
        }
        if let Some(subject) = arguments.subject {
            self.0[index].1.text = subject;
        }
        Some(())
    }

    /// Each line of the result reads `#7 [pending] Subject`.
    fn replace(&mut self, result: &str) -> Option<()> {
        let task = |line: &str| {
            let (id, rest) = line.strip_prefix('#')?.split_once(" [")?;
            let (name, text) = rest.split_once("] ")?;
            Some((id.to_owned(), PlanStep { text: text.into(), status: status(name)? }))
        };
        self.0 = result.lines().map(task).collect::<Option<_>>()?;
        Some(())
    }
}

fn status(name: &str) -> Option<StepStatus> {
    StepStatus::deserialize(name.into_deserializer()).map_err(|_: serde::de::value::Error| ()).ok()
}
