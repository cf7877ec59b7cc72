//! Where the harness keeps its sessions: `sessions/<project>/<id>/session.v4.jsonl.zstd`.

use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;

/// The version of the log that segue writes.
pub const VERSION: u32 = 4;
/// The first bytes of every zstd frame.
pub const MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("DSH_HOME").unwrap_or_else(|| env.home().join(".dsh"))
}

/// Where a new session of `workspace` goes.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    let project = home(env).join("sessions").join(project_folder(workspace));
    Locator::new(id.clone(), project.join(id.as_str()).join(format!("session.v{VERSION}.jsonl.zstd")))
}

fn project_folder(workspace: &Utf8Path) -> String {
    let (mut name, mut after_separator) = (String::new(), false);
    for unit in workspace.as_str().encode_utf16() {
        let letter = u8::try_from(unit).map_or('\0', char::from);
        let is_separator = matches!(letter, '/' | '\\' | ':');
        match letter {
            _ if is_separator => name.extend((!after_separator).then_some('-')),
            'a'..='z' | 'A'..='Z' | '0'..='9' | '.' | '_' | '-' => name.push(letter),
            _ => name += &format!("~{unit:04X}"),
        }
        after_separator = is_separator;
    }
    let name = Some(name.trim_start_matches('-')).filter(|name| !name.is_empty()).unwrap_or("root");
    format!("--{name:.251}--")
}

/// The file of the image with this SHA-256, in the store that holds `session`.
pub fn attachment(session: &Locator, hash: &str) -> Option<Utf8PathBuf> {
    Some(session.path.ancestors().nth(4)?.join("attachments/v1/objects").join(hash.get(..2)?).join(hash))
}

/// What the marks are filed beside. The log itself is uploaded to DeepSeek, and gets a new name with each version.
pub fn marks(session: &Locator) -> Locator {
    Locator::new(session.id.clone(), session.path.with_file_name("marks"))
}

#[test]
fn a_project_is_named_as_the_harness_names_it() {
    let names = ["/tmp/demo/app", r"C:\my shop\é", "/", "/a/🌍"].map(|path| project_folder(path.as_ref()));
    assert_eq!(names, ["--tmp-demo-app--", "--C-my~0020shop-~00E9--", "--root--", "--a-~D83C~DF0D--"]);
}
