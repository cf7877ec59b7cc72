//! Where Kimi Code keeps its sessions.

use base64::Engine;
use camino::{Utf8Path, Utf8PathBuf};
use session_core::kit::*;
use sha2::{Digest, Sha256};

/// The main agent's log, within a session's folder.
pub const LOG: &str = "agents/main/wire.jsonl";
/// The folders with a session's images, within its own.
pub const MEDIA: [&str; 2] = ["media", "agents/main/blobs"];

pub fn home(env: &Env) -> Utf8PathBuf {
    env.path_var("KIMI_CODE_HOME").unwrap_or_else(|| env.home().join(".kimi-code"))
}

/// Where a new session of `workspace` goes. Under any other name of the project's folder Kimi Code does not find it.
pub fn new_session(env: &Env, workspace: &Utf8Path, id: &SessionId) -> Locator {
    let path = if cfg!(windows) { workspace.as_str().replace('\\', "/") } else { workspace.to_string() };
    let name = workspace.file_name().unwrap_or_default().to_lowercase();
    let words = name
        .split(|c: char| !c.is_ascii_alphanumeric() && !"._-".contains(c))
        .filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").trim_matches('-').chars().take(40).collect();
    let slug =
        Some(slug.trim_matches('-')).filter(|slug| !matches!(*slug, "" | "." | "..")).unwrap_or("workspace");
    let hash = format!("{:x}", Sha256::digest(path));
    Locator::new(id.clone(), home(env).join(format!("sessions/wd_{slug}_{}/{id}/{LOG}", &hash[..12])))
}

/// The folder of the session whose log is at `path`; `None` if the log was copied out of it.
pub fn folder_of(path: &Utf8Path) -> Option<&Utf8Path> {
    path.ancestors().nth(3).filter(|_| path.ends_with(LOG))
}

pub fn state_file(session: &Locator) -> Utf8PathBuf {
    folder_of(&session.path).unwrap_or(&session.path).join("state.json")
}

/// If `part` names a file in the session's folder, puts that file in its place.
pub fn load_media(part: &mut Part, folder: Option<&Utf8Path>, report: &mut Report) {
    let Some(url) = part.as_attachment_url() else { return };
    let [media, blobs] = MEDIA;
    let (name, mime, place) = match (url.strip_prefix("kimi-file://"), url.strip_prefix("blobref:")) {
        (Some(id), _) => (id.split('?').next().unwrap_or(id), None, media),
        (_, Some(rest)) => {
            rest.split_once(';').map_or((rest, None, blobs), |(mime, hash)| (hash, Some(mime), blobs))
        }
        _ => return,
    };
    let load = || {
        let path = files::children(&folder?.join(place))
            .ok()?
            .into_iter()
            .find(|file| file.file_stem() == Some(name))?;
        let by_name = format!("image/{}", path.extension().unwrap_or("png").replace("jpg", "jpeg"));
        let mut bytes = Vec::new();
        let mut file =
            Bounded::new(files::open(&path).ok()?, jsonl::MOST_LINE_BYTES as u64, "it is over 128 MB");
        std::io::Read::read_to_end(&mut file, &mut bytes).ok()?;
        Some(Part::media(mime.unwrap_or(&by_name), base64::engine::general_purpose::STANDARD.encode(bytes)))
    };
    match load() {
        Some(file) => *part = file,
        None => report.add(Loss::MediaDropped, 1),
    }
}
