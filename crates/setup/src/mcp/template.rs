//! A value that may refer to environment variables. They are never looked up.

use std::fmt;

use segue::core::config::Variables;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Template(pub Vec<Piece>);

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Piece {
    Text(String),
    Variable {
        name: String,
        default: Option<String>,
    },
    /// A file's content or a command's output, as its own agent writes it.
    Computed(String),
}

impl Template {
    pub fn literal(text: &str) -> Self {
        let mut template = Self::default();
        template.push_text(text);
        template
    }

    /// `prefix`, then a variable.
    pub fn variable(prefix: &str, name: &str) -> Self {
        let mut template = Self::literal(prefix);
        template.0.push(Piece::Variable { name: name.into(), default: None });
        template
    }

    /// `syntax` is `None` where an agent takes a value as it stands.
    pub fn parse(text: &str, syntax: Option<Variables>) -> Self {
        let (mut template, mut rest) = (Self::default(), text);
        let Some(syntax) = syntax else { return Self::literal(text) };
        if syntax == Variables::ShellOrCommand && text.starts_with('!') {
            return Self(vec![Piece::Computed(text.into())]);
        }
        // With no closing brace ahead, looking for one at every opening would take quadratic time.
        let unclosed = text.rfind('}').map_or(text.len(), |at| text.len() - at - 1);
        while let Some(first) = rest.chars().next() {
            let (piece, after) = reference(rest, syntax, rest.len() > unclosed)
                .unwrap_or_else(|| (Piece::Text(first.into()), &rest[first.len_utf8()..]));
            match piece {
                Piece::Text(text) => template.push_text(&text),
                piece => template.0.push(piece),
            }
            rest = after;
        }
        template
    }

    fn push_text(&mut self, more: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(text)) => text.push_str(more),
            _ if more.is_empty() => {}
            _ => self.0.push(Piece::Text(more.into())),
        }
    }

    /// The text that means the same in `syntax`, if there is one.
    pub fn render(&self, syntax: Option<Variables>) -> Option<String> {
        let piece = |(index, piece): (usize, &Piece)| match (piece, syntax) {
            (Piece::Variable { name, .. }, Some(Variables::Tagged)) => format!("{{env:{name}}}"),
            (Piece::Text(text), Some(Variables::ShellOrCommand)) => {
                let escape = if index == 0 && text.starts_with('!') { "$" } else { "" };
                format!("{escape}{}", text.replace('$', "$$"))
            }
            _ => piece.to_string(),
        };
        Some(self.0.iter().enumerate().map(piece).collect::<String>())
            .filter(|text| Self::parse(text, syntax) == *self)
    }

    /// The name of the variable, if it is `prefix` and one variable.
    pub fn as_variable(&self, prefix: &str) -> Option<&str> {
        match self.0.last()? {
            Piece::Variable { name, .. } if *self == Self::variable(prefix, name) => Some(name),
            _ => None,
        }
    }

    /// The same, with no defaults for its variables.
    pub fn without_defaults(&self) -> Self {
        let bare = |piece: &Piece| match piece {
            Piece::Variable { name, .. } => Piece::Variable { name: name.clone(), default: None },
            other => other.clone(),
        };
        Self(self.0.iter().map(bare).collect())
    }

    /// Its value when no variable is set and nothing is computed: all that the file itself gives away.
    pub fn written_out(&self) -> String {
        let text = |piece: &Piece| match piece {
            Piece::Text(text) | Piece::Variable { default: Some(text), .. } if !text.is_empty() => {
                text.clone()
            }
            _ => "${VALUE}".into(),
        };
        self.0.iter().map(text).collect()
    }
}

/// The reference or escape that `text` starts with, and the rest.
fn reference(text: &str, syntax: Variables, has_brace: bool) -> Option<(Piece, &str)> {
    let variable = |name: &str, default: Option<&str>| Piece::Variable {
        name: name.into(),
        default: default.map(Into::into),
    };
    match syntax {
        Variables::Literal | Variables::ByName(_) => None,
        Variables::Tagged => {
            if let Some((name, rest)) = text.strip_prefix("{env:").and_then(split_name) {
                return Some((variable(name, None), rest.strip_prefix('}')?));
            }
            let (path, rest) = text.strip_prefix("{file:").filter(|_| has_brace)?.split_once('}')?;
            Some((Piece::Computed(format!("{{file:{path}}}")), rest))
        }
        Variables::ShellOrCommand if text.starts_with("$$") || text.starts_with("$!") => {
            Some((Piece::Text(text[1..2].into()), &text[2..]))
        }
        _ if text.starts_with("${") => {
            let (name, rest) = split_name(&text[2..])?;
            match rest.strip_prefix(":-").filter(|_| has_brace && syntax != Variables::ShellOrCommand) {
                Some(rest) => {
                    rest.split_once('}').map(|(default, rest)| (variable(name, Some(default)), rest))
                }
                None => Some((variable(name, None), rest.strip_prefix('}')?)),
            }
        }
        Variables::Braced => None,
        _ => split_name(text.strip_prefix('$')?).map(|(name, rest)| (variable(name, None), rest)),
    }
}

fn split_name(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len());
    text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_').then(|| text.split_at(end))
}

/// How an agent reads a value: a variable's or header's if `is_pair`, else a command, URL or folder.
pub fn syntax(variables: Variables, is_pair: bool) -> Option<Variables> {
    Some(variables).filter(|variables| is_pair || *variables != Variables::ShellOrCommand)
}

impl fmt::Display for Piece {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Text(text) | Self::Computed(text) => f.write_str(text),
            Self::Variable { name, default: None } => write!(f, "${{{name}}}"),
            Self::Variable { name, default: Some(default) } => write!(f, "${{{name}:-{default}}}"),
        }
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| piece.fmt(f))
    }
}
