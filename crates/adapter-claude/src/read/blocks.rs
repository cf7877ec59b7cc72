//! The blocks of a reply, with their calls understood.

use session_core::kit::{self, *};

use crate::tools::TOOLS;

/// One block of a reply.
pub enum Piece {
    Text(String),
    Reasoning(String),
    Call(Box<Call>),
    /// The result of a tool that the API ran itself.
    Result(String, Outcome),
}

impl Piece {
    /// `author` is the agent in which a copied reply was made.
    pub fn all_in(content: Pieces, author: Option<AgentId>, report: &mut Report) -> Vec<Self> {
        packed(content.into_vec(report).into_iter().filter_map(|piece| {
            Some(match piece {
                kit::Piece::Part(Part::Text(text)) => Self::Text(text),
                kit::Piece::Part(Part::Media(_)) => {
                    report.add(Loss::MediaDropped, 1);
                    return None;
                }
                kit::Piece::Reasoning(text) => Self::Reasoning(text),
                kit::Piece::Call(Invocation { id, name }, input) => {
                    let bare = author.map(|author| Toolbox::unprefixed(&name, author).to_owned());
                    Self::Call(Box::new(TOOLS.call(id, bare.unwrap_or(name), input)))
                }
                kit::Piece::Result(call, outcome) => Self::Result(call.id, outcome),
            })
        }))
    }

    pub fn call(&self) -> Option<Key> {
        if let Self::Call(call) = self { Some(Key::of(&call.id)) } else { None }
    }
}
