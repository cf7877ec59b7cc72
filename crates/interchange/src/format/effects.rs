//! The format's own copies of the model's enums. A change to the model then fails to compile here, instead of
//! changing what is stored.

use serde::{Deserialize, Serialize};

/// Converts a field between the model and the format.
trait Mirror<T> {
    fn mirror(self) -> T;
}

macro_rules! unchanged {
    ($($kind:ty),*) => {$(
        impl Mirror<$kind> for $kind {
            fn mirror(self) -> Self {
                self
            }
        }
    )*};
}

unchanged!(bool, String, Option<String>, Option<i32>, Option<u64>);

impl<A: Into<B>, B> Mirror<Vec<B>> for Vec<A> {
    fn mirror(self) -> Vec<B> {
        self.into_iter().map(Into::into).collect()
    }
}

/// Declares an enum, and its conversions from and to the model's enum of the same name.
macro_rules! mirrored {
    ($(#[$meta:meta])* $name:ident { $($variant:ident $({ $($field:ident: $kind:ty),* })?),* $(,)? }) => {
        #[derive(Debug, Clone, Serialize, Deserialize)]
        #[cfg_attr(test, derive(schemars::JsonSchema))]
        #[serde(rename_all = "snake_case")]
        $(#[$meta])*
        pub enum $name {
            $($variant $({ $($field: $kind),* })?,)*
        }

        impl From<session_core::$name> for $name {
            fn from(value: session_core::$name) -> Self {
                match value {
                    $(session_core::$name::$variant $({ $($field),* })? => Self::$variant $({ $($field: $field.mirror()),* })?,)*
                }
            }
        }

        impl From<$name> for session_core::$name {
            fn from(value: $name) -> Self {
                match value {
                    $($name::$variant $({ $($field),* })? => Self::$variant $({ $($field: $field.mirror()),* })?,)*
                }
            }
        }
    };
}

mirrored!(Audience { Both, PersonOnly, ModelOnly });
mirrored!(NoteKind { Summary, Recalled, Command, Report, Digest, HandOff, Context });
mirrored!(StepStatus { Pending, InProgress, Completed, Cancelled, Blocked });
mirrored!(
    #[serde(tag = "type")]
    Effect {
        Shell { command: String, cwd: Option<String>, exit_code: Option<i32>, output: Option<String> },
        Read { path: String, offset: Option<u64>, limit: Option<u64> },
        Write { path: String, content: String },
        Edit { path: String, replacements: Vec<Replacement>, all: bool, diff: Option<String> },
        Move { from: String, to: String },
        Delete { path: String },
        Search { pattern: String, path: Option<String>, glob: Option<String> },
        Glob { pattern: String, path: Option<String> },
        WebSearch { query: String },
        WebFetch { url: String },
        Plan { steps: Vec<PlanStep> },
        Delegate { prompt: String, description: Option<String>, role: Option<String> },
        Mcp { server: String, tool: String },
    }
);

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct Replacement {
    old: String,
    new: String,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub struct PlanStep {
    text: String,
    status: StepStatus,
}

/// The conversions of a struct that has the same fields as the model's.
macro_rules! same_fields {
    ($name:ident: $($field:ident),*) => {
        same_fields!(session_core::$name => $name, $($field),*);
        same_fields!($name => session_core::$name, $($field),*);
    };
    ($from:ty => $to:ty, $($field:ident),*) => {
        impl From<$from> for $to {
            fn from(value: $from) -> Self {
                Self { $($field: value.$field.into()),* }
            }
        }
    };
}

same_fields!(Replacement: old, new);
same_fields!(PlanStep: text, status);
