//! Recognising what a file or a stream holds, and reading the conversation in it.

mod bundle;
mod choose;

use std::io::{self, Read};

use camino::{Utf8Path, Utf8PathBuf};
use segue::{Segue, Snapshot};
use session_core::read::files;
use session_core::read::jsonl::MOST_SESSION_BYTES;
use session_core::read::limits::{Bounded, past};
use session_core::{Env, IoContext};
use tempfile::TempPath;

use self::bundle::Bundle;
pub use crate::chats::json::ChatRow;
use crate::chats::{page, text};
use crate::{Result, format};

const HEAD_BYTES: u64 = 64 << 10;
pub(crate) const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// The largest text or page.
pub(crate) const MOST_TEXT_BYTES: u64 = 32 << 20;

/// Something to import from.
///
/// ```
/// let env = segue::Env::new("/nowhere");
/// let json = br#"[{"title": "A", "mapping": {}}, {"name": "B", "chat_messages": []}]"#;
/// let source = interchange::import::Source::stream(&env, "an export", &json[..])?;
/// assert_eq!(source.chats(&segue::Segue::new(env))?[1].title, "B");
/// # Ok::<(), interchange::Error>(())
/// ```
#[derive(Debug)]
pub struct Source {
    path: Utf8PathBuf,
    /// The name that error messages use for it.
    name: Utf8PathBuf,
    _spool: Option<TempPath>,
}

/// What a source holds, by its content.
enum Form {
    /// segue's export. It is compact if it has one record to a line.
    Export {
        is_compact: bool,
    },
    Session(segue::Session),
    Chats(Bundle),
    Page,
    Text,
}

impl Source {
    /// A file, or a pipe that has a name.
    pub fn file(env: &Env, path: &Utf8Path) -> Result<Self> {
        let path = env.expand(path.as_str(), env.cwd());
        let kind = path.metadata().at("read", &path)?.file_type();
        #[cfg(unix)]
        if std::os::unix::fs::FileTypeExt::is_fifo(&kind) {
            return Self::stream(env, path.as_str(), std::fs::File::open(&path).at("read", &path)?);
        }
        if !kind.is_file() {
            let cause = "it is not a file; name one, such as an export's conversations.json";
            return Err(session_core::Error::unreadable(&path, cause).into());
        }
        Ok(Self { name: path.clone(), path, _spool: None })
    }

    /// A stream. It waits in a private temporary file, as a ZIP and an agent's session cannot be read in one pass.
    pub fn stream(env: &Env, name: &str, input: impl Read) -> Result<Self> {
        let folder = temporary_folder(env);
        let mut spool =
            tempfile::Builder::new().prefix("segue-").tempfile_in(&folder).at("write to", &folder)?;
        let mut input = Bounded::new(input, MOST_SESSION_BYTES, "it is over 8 GB");
        io::copy(&mut input, spool.as_file_mut()).at("read", name.as_ref())?;
        let path = spool.path().to_string_lossy().as_ref().into();
        Ok(Self { path, name: name.into(), _spool: Some(spool.into_temp_path()) })
    }

    /// The chats in it, in its own order. Anything but an account export has one.
    pub fn chats(&self, segue: &Segue) -> Result<Vec<ChatRow>> {
        if let Form::Chats(bundle) = self.form(segue)?
            && let rows @ [_, ..] = bundle.survey()?.rows.as_slice()
        {
            return Ok(rows.into());
        }
        let transcript = self.read(segue, None)?.transcript;
        let id = Some(transcript.session.id.to_string());
        Ok(vec![ChatRow { number: 1, id, title: transcript.title(), updated: transcript.last_time() }])
    }

    /// Its conversation. Of several, `chat` picks one by its number, id or title.
    pub fn read(&self, segue: &Segue, chat: Option<&str>) -> Result<Snapshot> {
        let name = &self.name;
        let chat = match self.form(segue)? {
            Form::Export { is_compact } => return self.read_export(segue, is_compact),
            Form::Session(session) => return Ok(segue.read(&session)?.into()),
            Form::Chats(bundle) => bundle.read(chat)?,
            Form::Page => page::read(&self.text()?, name)?,
            Form::Text => text::read(&self.text()?, name)?,
        };
        Ok(chat.into_snapshot(segue, name)?)
    }

    /// All its text as one prompt, whatever that looks like.
    pub fn read_as_note(&self, segue: &Segue) -> Result<Snapshot> {
        Ok(text::as_note(&self.text()?).into_snapshot(segue, &self.name)?)
    }

    fn read_export(&self, segue: &Segue, is_compact: bool) -> Result<Snapshot> {
        let read = if is_compact { format::read_lines } else { format::read_items };
        let mut snapshot = read(self.open()?, &self.name)?;
        // A call whose input was edited has lost its effects.
        for entry in &mut snapshot.transcript.entries {
            if let Some(author) = segue.find_agent(entry.trace.agent.as_str()) {
                let calls = entry.calls_mut().iter_mut().filter(|call| call.effects.is_empty());
                calls.for_each(|call| author.agent.tools(&author.env).interpret(call));
            }
        }
        Ok(snapshot)
    }

    fn form(&self, segue: &Segue) -> Result<Form> {
        let mut head = Vec::new();
        self.open()?.take(HEAD_BYTES).read_to_end(&mut head).at("read", &self.name)?;
        let bundle = |is_zip| Bundle {
            path: self.path.clone(),
            name: self.name.clone(),
            is_zip,
            temporary_folder: temporary_folder(segue.env()),
        };
        let mut signs = head.iter().filter(|byte| !byte.is_ascii_whitespace());
        Ok(match (signs.next(), signs.next()) {
            _ if head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06") => {
                Form::Chats(bundle(true))
            }
            _ if head.starts_with(ZSTD_MAGIC) => Form::Session(segue.open(&self.path)?),
            (Some(b'{'), _) | (Some(b'['), Some(b'{' | b'[' | b']' | b'"')) => {
                let start = serde_json::from_slice::<serde_json::Value>(&head);
                if start.is_err_and(|error| error.to_string().starts_with("recursion limit")) {
                    return Err(past(&self.name, "its JSON is nested over 128 deep").into());
                } else if let Some(is_compact) = self.export_layout(&head)? {
                    Form::Export { is_compact }
                } else {
                    segue.open(&self.path).map_or_else(|_| Form::Chats(bundle(false)), Form::Session)
                }
            }
            (Some(b'<'), _) => Form::Page,
            _ => Form::Text,
        })
    }

    /// Whether it is an export, and if so whether its first record is a line.
    fn export_layout(&self, head: &[u8]) -> Result<Option<bool>> {
        let mut layout = None;
        let _ = crate::items::for_each(self.open()?, &self.name, |json| {
            let is_compact = head.trim_ascii_start().starts_with(b"{") && !json.contains('\n');
            layout = format::is_record(json).then_some(is_compact);
            Ok(std::ops::ControlFlow::Break(()))
        });
        Ok(layout)
    }

    fn open(&self) -> Result<impl Read + Send + use<>> {
        Ok(decoded(files::open(&self.path)?))
    }

    fn text(&self) -> Result<String> {
        let (mut bytes, name) = (Vec::new(), &self.name);
        let mut input = Bounded::new(self.open()?, MOST_TEXT_BYTES, "a text or a page may be 32 MB at most");
        input.read_to_end(&mut bytes).at("read", name)?;
        let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
        Ok(text.ok_or_else(|| {
            session_core::Error::unreadable(name, "it is not text in UTF-8; save it as UTF-8")
        })?)
    }
}

fn temporary_folder(env: &Env) -> Utf8PathBuf {
    env.path_var("TMPDIR").unwrap_or_else(|| std::env::temp_dir().to_string_lossy().as_ref().into())
}

/// The input as UTF-8, without a byte-order mark.
pub(crate) fn decoded<R: Read>(input: R) -> impl Read + use<R> {
    encoding_rs_io::DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(input)
}
