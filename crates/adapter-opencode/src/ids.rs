//! Ids in the agent's own style: a prefix, a time that sorts, and random characters.

use jiff::Timestamp;
use session_core::kit::*;

use crate::{Flavor, Kilo, MimoCode, OpenCode};

/// How many ids the agent can tell apart within a millisecond.
const TICKS: u64 = 4096;
/// The low bits of a time are all that OpenCode's ids hold.
const LOW_BITS: u64 = (1 << 48) - 1;

fn ticks(time: Timestamp) -> u64 {
    time.as_millisecond().unsigned_abs() * TICKS
}

pub fn session(flavor: Flavor, seed: IdSeed<'_>) -> SessionId {
    let (newest_first, random) = (!ticks(seed.now), seed.random);
    let tail = seed.tag.map_or_else(|| format!("{:012x}", random as u64 & LOW_BITS), Tag::to_string);
    let salt = (random >> 64) as u32;
    let id = match flavor {
        OpenCode | Kilo => format!("ses_{:012x}{salt:08x}{tail}", newest_first & LOW_BITS),
        MimoCode => format!("ses_{newest_first:016x}{salt:08x}{tail}"),
    };
    id.parse().unwrap_or_else(|_| seed.uuid_v4())
}

/// The ids of the messages of one write, and of their parts. They ascend, and come before any made later.
#[derive(Debug, Clone, Copy)]
pub struct Ids {
    pub flavor: Flavor,
    first: u64,
    salt: u32,
}

impl Ids {
    pub fn new(flavor: Flavor, now: Timestamp, messages: usize, random: u128) -> Self {
        Self { flavor, first: ticks(now).saturating_sub(messages as u64), salt: random as u32 }
    }

    pub fn message(&self, index: usize) -> String {
        self.id("msg", index, 0)
    }

    pub fn part(&self, message: usize, index: usize) -> String {
        self.id("prt", message, index)
    }

    /// An id that sorts before every other. MiMoCode's undo deletes by id.
    pub fn head(&self) -> String {
        format!("msg_000000000000{:08x}{:012x}", self.salt, self.first & LOW_BITS)
    }

    fn id(&self, prefix: &str, message: usize, index: usize) -> String {
        let (time, salt) = (self.first + message as u64, self.salt);
        match self.flavor {
            OpenCode | Kilo => format!("{prefix}_{:012x}{index:06x}{salt:08x}", time & LOW_BITS),
            MimoCode => format!("{prefix}_g{time:016x}{index:06x}{salt:08x}"),
        }
    }
}

const FORKED: &str = "_f";

/// A record's id in a fork. Ids are unique across the store, so it is the original with a suffix: it
/// sorts as the original does, and references need no table.
pub fn forked(id: &str, salt: u64) -> String {
    format!("{}{FORKED}{:012x}", original(id), salt & LOW_BITS)
}

/// The id that a record had before any fork.
pub fn original(id: &str) -> &str {
    let is_salt = |salt: &str| salt.len() == 12 && salt.bytes().all(|byte| byte.is_ascii_hexdigit());
    id.rsplit_once(FORKED).filter(|(id, salt)| id.contains('_') && is_salt(salt)).map_or(id, |(id, _)| id)
}
