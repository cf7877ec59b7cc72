//! The last limit of each account, for the limits that agents report and do not store.
//!
//! It is a cache: a file that is missing, damaged or cannot be written costs at most one refused request.

use std::io::Write;

use camino::Utf8PathBuf;
use segue::Installation;
use segue::core::agent::Quota;
use segue::core::read::files;
use serde::{Deserialize, Serialize};

const VERSION: u32 = 1;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Stored {
    v: u32,
    quota: Quota,
    /// Whether the person has been told that the limit is over.
    is_announced: bool,
}

fn path(account: &Installation) -> Utf8PathBuf {
    account.env.state_home().join(format!("segue/quota/{}.json", account.account()))
}

fn load(account: &Installation) -> Option<Stored> {
    files::read_settings(&path(account)).filter(|stored: &Stored| stored.v == VERSION)
}

/// This takes no write lock and syncs nothing, so that a hook never waits for a hand-off or for the disk.
fn save(account: &Installation, stored: &Stored) -> std::io::Result<()> {
    let path = path(account);
    let folder = path.parent().unwrap_or(&path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(stored)?)?;
    file.persist(&path)?;
    Ok(())
}

/// The newer of two reports. If that is of a limit and lacks the reset, the older one may supply it.
pub fn newer(a: Quota, b: Quota) -> Quota {
    let (old, new) = if a.at > b.at { (b, a) } else { (a, b) };
    let earlier_reset = old.resets.filter(|resets| old.is_spent && new.is_spent && *resets > new.at);
    Quota { resets: new.resets.or(earlier_reset), ..new }
}

/// What is on record for the account.
pub fn read(account: &Installation) -> Option<Quota> {
    load(account).map(|stored| stored.quota)
}

/// Records `quota` unless something newer is on record, and returns what is known now.
pub fn note(account: &Installation, quota: Quota) -> Quota {
    let old = read(account);
    let quota = old.map_or(quota, |old| newer(old, quota));
    // An ordinary answer is in the session anyway, and is written here only to end a limit.
    let is_news = quota.is_spent || quota.used_percent.is_some() || old.is_some_and(|old| old.is_spent);
    if is_news && old != Some(quota) {
        save(account, &Stored { v: VERSION, quota, is_announced: false }).ok();
    }
    quota
}

/// Tells, only once, that the account's limit has reset within the last day.
pub fn take_return(account: &Installation) -> bool {
    let Some(stored) = load(account).filter(|stored| stored.quota.is_spent && !stored.is_announced) else {
        return false;
    };
    let since = stored.quota.resets.map(|resets| account.env.now().duration_since(resets));
    since.is_some_and(|since| !since.is_negative() && since.as_hours() < 24)
        && save(account, &Stored { is_announced: true, ..stored }).is_ok()
}
