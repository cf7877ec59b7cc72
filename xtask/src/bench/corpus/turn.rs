//! A turn of a generated conversation, in no agent's format. Its text is escaped for JSON.

use fastrand::Rng;

use super::filler::Filler;

#[derive(Debug)]
pub struct Turn<'a> {
    /// Present if the session is compacted before this turn.
    pub summary: Option<&'a str>,
    pub prompt: String,
    pub image: Option<&'a str>,
    pub steps: Vec<Step<'a>>,
    pub answer: &'a str,
}

#[derive(Debug)]
pub struct Step<'a> {
    pub id: String,
    pub reasoning: &'a str,
    pub signature: &'a str,
    pub remark: &'a str,
    pub path: String,
    pub action: Action<'a>,
    pub output: &'a str,
}

#[derive(Debug)]
pub enum Action<'a> {
    Shell { command: String },
    Read,
    Edit { old: &'a str, new: &'a str, original: &'a str },
}

impl<'a> Turn<'a> {
    pub fn new(filler: &'a Filler, random: &mut Rng, number: usize) -> Self {
        Self {
            summary: None,
            prompt: filler.prose.cut(random, 130).into(),
            image: (number % 40 == 10).then_some(filler.image.as_str()),
            steps: (0..random.u8(1..13)).map(|_| Step::new(filler, random)).collect(),
            answer: filler.prose.cut(random, 500),
        }
    }

    /// Roughly the bytes that it adds to the model's context.
    pub fn weight(&self) -> usize {
        let steps = self.steps.iter().map(|step| step.remark.len() + step.output.len() + 500);
        self.prompt.len() + self.answer.len() + steps.sum::<usize>()
    }
}

impl<'a> Step<'a> {
    fn new(filler: &'a Filler, random: &mut Rng) -> Self {
        let (Filler { code, prose, log, .. }, module) = (filler, random.u8(..));
        let (action, output) = match random.u8(..4) {
            0 => (Action::Read, code.cut(random, 3000)),
            1 => {
                let [old, new, original] = [200, 300, 8000].map(|median| code.cut(random, median));
                (Action::Edit { old, new, original }, "The file has been updated.")
            }
            _ => (
                Action::Shell { command: format!("cargo test module_{module} 2>&1 | tail") },
                log.cut(random, 1800),
            ),
        };
        Self {
            id: format!("{:024x}", random.u128(..) >> 32),
            reasoning: prose.cut(random, 80),
            signature: filler.opaque(random, 480),
            remark: prose.cut(random, 60),
            path: format!("src/module_{module}.rs"),
            action,
            output,
        }
    }
}

/// The lines of a diff that replaces `old` with `new`.
pub fn diff(old: &str, new: &str) -> Vec<String> {
    // In a line of code, `\\n` is a backslash and a letter; only at its end does `\n` stand alone.
    let lines = |sign: char, text: &str| {
        let text = text.replace(r"\\", r"\u005c");
        text.split_terminator(r"\n").map(|line| format!("{sign}{line}")).collect::<Vec<_>>()
    };
    [lines('-', old), lines('+', new)].concat()
}
