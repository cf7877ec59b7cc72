//! From one agent's call to the calls that another would have made.

use camino::Utf8Path;

use super::express::Arguments;
use super::{Field, Kind, Tool, Toolbox, diff, patch, shell};
use crate::text::shell_word;
use crate::{AgentId, Call, Effect, Extras, Input, Loss, Outcome, Part, Report};

/// Lowers calls to a target's tools.
#[derive(Debug, Clone, Copy)]
pub struct Lowering<'a> {
    /// The target.
    pub target: AgentId,
    /// Its tools.
    pub tools: &'a Toolbox,
    /// The folder that relative paths start from.
    pub workspace: &'a Utf8Path,
}

impl Lowering<'_> {
    /// Replaces calls made in `author` by the target's own. One that this would change in meaning keeps its
    /// name and input.
    pub fn lower_all(&self, calls: &mut Vec<Call>, author: AgentId, report: &mut Report) {
        let mut earlier_parts = Vec::new();
        for (index, call) in calls.iter_mut().enumerate() {
            earlier_parts.extend(self.lower(call, author, report).into_iter().map(|part| (index, part)));
        }
        if !earlier_parts.is_empty() {
            earlier_parts.extend(calls.drain(..).enumerate());
            earlier_parts.sort_by_key(|(index, _)| *index);
            calls.extend(earlier_parts.into_iter().map(|(_, call)| call));
        }
    }

    /// Lowers one call. If it becomes several, `call` is set to the last, and the earlier ones are returned.
    fn lower(&self, call: &mut Call, author: AgentId, report: &mut Report) -> Vec<Call> {
        let is_own = author == self.target;
        if is_own && self.tools.knows(&call.name) {
            return Vec::new();
        }
        let mut lowered = self.native_calls(call).unwrap_or_default();
        let Some(last) = lowered.pop() else {
            if !is_own {
                self.unwrap_script(call);
            }
            if self.tools.prefixes_foreign_tools && !is_own && !call.name.starts_with("mcp__") {
                call.name = format!("mcp__{author}__{}", call.name);
            }
            return Vec::new();
        };
        report.add(
            Loss::ToolOptionDropped,
            call.extras.as_ref().is_some_and(|extras| extras.has_local_options).into(),
        );
        for (index, part) in lowered.iter_mut().enumerate() {
            (part.id, part.outcome) = (format!("{}_{index}", call.id), Some(Outcome::ok("Done.")));
        }
        *call = Call { id: std::mem::take(&mut call.id), outcome: call.outcome.take(), ..last };
        lowered
    }

    /// Turns a script that only sets the plan into that call, which is easier to read than code.
    fn unwrap_script(&self, call: &mut Call) {
        static PLAIN: Toolbox = Toolbox::new(&[Tool::new(
            "update_plan",
            Kind::Plan,
            &[(Field::Steps, "plan"), (Field::StepText, "step")],
        )]);
        if let (Input::Text(_), Some(plan @ Effect::Plan { .. }), Some(extras)) =
            (&call.input, call.only_effect(), &call.extras)
            && let Some(plain) = (Self { tools: &PLAIN, ..*self }).as_call(plan.clone(), extras)
        {
            (call.name, call.input) = (plain.name, plain.input);
        }
    }

    /// The target's own calls for what a script did, to draw and never to send. Other calls have none.
    pub fn illustrate(&self, call: &Call) -> Vec<Call> {
        let effects = call
            .effects
            .iter()
            .filter(|_| call.extras.is_none())
            .flat_map(|effect| self.simple_effects(effect));
        let calls = effects.filter_map(|effect| self.as_call(effect, &Extras::default()));
        let finish = |(index, mut shown): (usize, Call)| {
            let (output, failed) = match shown.only_effect() {
                Some(Effect::Shell { output, exit_code, .. }) => {
                    (output.clone(), exit_code.is_some_and(|code| code != 0))
                }
                _ => (None, false),
            };
            let parts =
                vec![Part::Text(output.filter(|text| !text.is_empty()).unwrap_or_else(|| "Done.".into()))];
            (shown.id, shown.outcome) =
                (format!("{}_shown{index}", call.id), Some(Outcome { parts, failed }));
            shown
        };
        calls.enumerate().map(finish).collect()
    }

    fn native_calls(&self, call: &Call) -> Option<Vec<Call>> {
        let extras = call.extras.as_ref()?;
        if let [effect @ Effect::Mcp { server, tool }] = call.effects.as_slice() {
            let input = Arguments::default().into_input(extras, &[])?;
            return Some(vec![native(&format!("mcp__{server}__{tool}"), input, vec![effect.clone()])]);
        }
        if self.tools.offered(Kind::Edit).is_none() && call.effects.iter().all(Effect::changes_files) {
            return self.as_patch(&call.effects, extras).map(|call| vec![call]);
        }
        let effects: Vec<_> = call.effects.iter().flat_map(|effect| self.simple_effects(effect)).collect();
        // Of a call that failed or never ended, nobody knows which parts were done.
        if effects.is_empty() || effects.len() > 1 && (call.outcome.is_none() || call.failed()) {
            return None;
        }
        let mut calls = Vec::with_capacity(effects.len());
        for effect in effects {
            let stand_in = self.stand_in(&effect, call, extras);
            calls.push(stand_in.or_else(|| self.as_call(effect, extras))?);
        }
        Some(calls)
    }

    /// The command or image view that does a read or a search, if the target has no tool for that.
    ///
    /// The call keeps the effect, so that the target still draws it as a read or a search.
    fn stand_in(&self, effect: &Effect, call: &Call, extras: &Extras) -> Option<Call> {
        if self.tools.offered(kind_of(effect)?).is_some() {
            return None;
        }
        let mut extras = extras.clone();
        let has_image = call.parts().iter().filter_map(Part::as_media).any(|media| media.is_image());
        let (tool, arguments) = match effect {
            Effect::Read { .. } if has_image => {
                let viewer = self.tools.named(self.tools.image_viewer?)?;
                (viewer, Arguments::of(effect, viewer)?)
            }
            _ => {
                let command = shell::command_for(effect, &call.output(), &mut extras)?;
                let shell = self.tools.offered(Kind::Shell)?;
                (shell, Arguments::of(&Effect::shell(command), shell)?)
            }
        };
        Some(native(tool.name, arguments.into_input(&extras, tool.defaults)?, vec![effect.clone()]))
    }

    fn as_patch(&self, effects: &[Effect], extras: &Extras) -> Option<Call> {
        let (tool, text) = (self.tools.offered(Kind::Patch)?, patch::write(effects)?);
        let mut arguments = Arguments::default();
        let input = match arguments.need(tool, Field::Content, &text) {
            Some(()) => arguments.into_input(extras, tool.defaults)?,
            None => extras.arguments.is_empty().then_some(Input::Text(text))?,
        };
        Some(native(tool.name, input, effects.to_vec()))
    }

    fn as_call(&self, effect: Effect, extras: &Extras) -> Option<Call> {
        let kind = kind_of(&effect)?;
        let tool = self.tools.offered(kind)?;
        let defaults = if kind == Kind::Plan { &[] } else { tool.defaults };
        let input = Arguments::of(&effect, tool)?.into_input(extras, defaults)?;
        Some(native(tool.name, input, vec![effect]))
    }

    /// Splits and rewrites an effect so that each piece fits one of the target's tools.
    fn simple_effects(&self, effect: &Effect) -> Vec<Effect> {
        let takes = |kind, field| self.tools.offered(kind).is_some_and(|tool| tool.key(field).is_some());
        // A tool that cannot replace every occurrence can still make each change that was applied.
        let is_everywhere =
            matches!(effect, Effect::Edit { all: true, .. }) && !takes(Kind::Edit, Field::All);
        let changes = is_everywhere.then(|| diff::applied(effect)).flatten();
        let mut effect = effect.clone();
        if let (Effect::Edit { replacements, all, .. }, Some(hunks)) = (&mut effect, changes) {
            (*replacements, *all) = (hunks.iter().map(diff::Hunk::to_replacement).collect(), false);
        }
        if let Effect::Read { path, .. } | Effect::Write { path, .. } | Effect::Edit { path, .. } =
            &mut effect
            && self.tools.absolute_paths
            && !path.starts_with('~')
        {
            *path = self.workspace.join(&*path).into_string();
        }
        match &mut effect {
            Effect::Move { from, to } => {
                effect = Effect::shell(format!("mv {} {}", shell_word(from), shell_word(to)))
            }
            Effect::Delete { path } => effect = Effect::shell(format!("rm {}", shell_word(path))),
            Effect::Shell { command, cwd, .. } if !takes(Kind::Shell, Field::Cwd) => {
                if let Some(cwd) = cwd.take().filter(|cwd| self.workspace.join(cwd) != self.workspace) {
                    *command = format!("cd {} && {command}", shell_word(&cwd));
                }
            }
            Effect::Edit { path, replacements, all, diff }
                if replacements.len() > 1 && !takes(Kind::Edit, Field::Replacements) =>
            {
                let diffs = diff::share_out(diff.as_deref(), replacements.len());
                let single = |(each, diff)| Effect::Edit {
                    path: path.clone(),
                    replacements: vec![each],
                    all: *all,
                    diff,
                };
                return replacements.drain(..).zip(diffs).map(single).collect();
            }
            _ => {}
        }
        vec![effect]
    }
}

/// The kind of tool that has this effect; `None` if no kind has it alone.
fn kind_of(effect: &Effect) -> Option<Kind> {
    Some(match effect {
        Effect::Shell { .. } => Kind::Shell,
        Effect::Read { .. } => Kind::Read,
        Effect::Write { .. } => Kind::Write,
        Effect::Edit { .. } => Kind::Edit,
        Effect::Search { .. } => Kind::Search,
        Effect::Glob { .. } => Kind::Glob,
        Effect::WebSearch { .. } => Kind::WebSearch,
        Effect::WebFetch { .. } => Kind::WebFetch,
        Effect::Plan { .. } => Kind::Plan,
        Effect::Delegate { .. } => Kind::Delegate,
        Effect::Move { .. } | Effect::Delete { .. } | Effect::Mcp { .. } => return None,
    })
}

fn native(name: &str, input: Input, effects: Vec<Effect>) -> Call {
    Call { effects, extras: Some(Extras::default()), ..Call::opaque("", name, input) }
}
