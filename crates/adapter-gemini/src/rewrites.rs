//! Keeping each message's identity when Gemini rewrites its history.
//!
//! Compression copies the turns that it keeps under new ids. It, and the trimming of old output, also
//! merge neighbouring user messages. Either would make old entries pass for new ones.

use session_core::kit::*;

use crate::message::{Message, Role};

/// How many remarks and empty replies, which are not copied, may lie between two messages that are.
const REACH: usize = 16;

/// Puts new content in a slot's messages, and in those of the removed `followers` that it has absorbed.
pub fn share_out<'a>(
    content: Vec<Piece>,
    slot: &mut Vec<Message>,
    followers: impl Iterator<Item = &'a mut Vec<Message>>,
) {
    let length = |messages: &[Message]| messages.iter().map(|message| message.content.len()).sum::<usize>();
    let is_users = |messages: &[Message]| messages.iter().all(|message| message.role == Role::User);
    let (mut total, mut absorbed) = (length(slot), Vec::new());
    for follower in followers.filter(|follower| is_users(follower)) {
        if total >= content.len() {
            break;
        }
        total += length(follower);
        absorbed.push(follower);
    }
    if is_users(slot) && total == content.len() {
        absorbed.into_iter().for_each(|follower| slot.append(follower));
        let mut content = content.into_iter();
        slot.iter_mut()
            .flat_map(|message| &mut message.content)
            .zip(&mut content)
            .for_each(|(old, new)| *old = new);
    } else {
        slot.truncate(1);
        slot.iter_mut().zip([content]).for_each(|(message, content)| message.content = content);
    }
}

/// Swaps the copy in `slot` for the last messages of `removed` that it repeats, with the copy's content.
pub fn restore(slot: &mut Vec<Message>, removed: &mut Vec<Message>) {
    let Some(mut copy) = slot.pop() else { return };
    while !copy.content.is_empty() {
        let mut recent = removed.iter().enumerate().rev().take(REACH);
        let Some((index, length)) = recent.find_map(|(index, old)| Some((index, repeated(&copy, old)?)))
        else {
            break;
        };
        let content = copy.content.split_off(copy.content.len() - length);
        slot.extend(removed.drain(index..).next().map(|original| Message { content, ..original }));
    }
    if !copy.content.is_empty() || slot.is_empty() {
        slot.push(copy);
    }
    slot.reverse();
}

/// How many pieces at the end of `copy` repeat `original`. Outputs may have been cut, so ids stand for them.
fn repeated(copy: &Message, original: &Message) -> Option<usize> {
    if copy.role != original.role {
        return None;
    }
    if copy.role == Role::Model {
        let is_same = match (last_call(copy), last_call(original)) {
            (None, None) => !words(original).is_empty() && words(copy) == words(original),
            (copied, call) => copied == call,
        };
        return is_same.then_some(copy.content.len());
    }
    let length = original.content.len();
    let end = &copy.content[copy.content.len().checked_sub(length).filter(|_| length > 0)?..];
    let is_same = end.iter().zip(&original.content).all(|pair| match pair {
        (Piece::Result(a, _), Piece::Result(b, _)) => a == b,
        (Piece::Part(a), Piece::Part(b)) => a == b,
        _ => false,
    });
    is_same.then_some(length)
}

fn last_call(message: &Message) -> Option<Invocation> {
    let in_content = message.content.iter().rev().find_map(|piece| match piece {
        Piece::Call(invocation, _) => Some(invocation.clone()),
        _ => None,
    });
    in_content.or_else(|| Some(message.calls.last()?.invocation()))
}

fn words(message: &Message) -> String {
    message.content.iter().filter_map(Piece::text).flat_map(str::split_whitespace).collect()
}
