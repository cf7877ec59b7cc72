//! The one file that holds a session: the document that the agent's `export` prints and its `import` takes.

use std::io;

use session_core::kit::*;

use crate::settings::Model;
use crate::{Flavor, Kilo, MimoCode, OpenCode, ids, read, source, v1};

/// The format of the flavor `$flavor`, whose name on the command line is `$id`.
macro_rules! export_format {
    ($flavor:expr, $id:literal) => {
        Format {
            agent: AgentId::new($id),
            recognise: |_, head| recognise($flavor, head),
            decode: |source| decode($flavor, source),
            encoder: Some(Encoder {
                profile: || $flavor.abilities(Profile::for_model(None)),
                new_id: |seed| ids::session($flavor, seed),
                write: |batch, out| write($flavor, batch, out),
            }),
        }
    };
}

pub const OPENCODE: Format = export_format!(OpenCode, "opencode");
pub const MIMOCODE: Format = export_format!(MimoCode, "mimocode");
pub const KILO: Format = export_format!(Kilo, "kilo");

/// The id at the start of an export, or of a session's file from before SQLite.
fn recognise(flavor: Flavor, head: &str) -> Option<SessionId> {
    let compact = files::compact(head);
    let is_session = compact.starts_with(r#"{"info":{"#) || compact.starts_with(r#"{"id":"ses_"#);
    let is_own = author(&compact) == flavor;
    let (rest, _) =
        compact.split_once(r#""id":"ses_"#).filter(|_| is_session && is_own)?.1.split_once('"')?;
    format!("ses_{rest}").parse().ok()
}

/// The agent whose export starts with this text, which has no white space.
fn author(head: &str) -> Flavor {
    // The session's own fields and those of its first message come before any part.
    let fields = head.split(r#""parts":["#).next().unwrap_or_default();
    // What segue writes has no `titleSource`, but it has MiMoCode's kind of ids. Kilo numbers its releases from 7.
    if head.contains("\"titleSource\"") || head.contains(r#""id":"prt_g"#) {
        MimoCode
    } else if fields.contains(r#""version":"7."#) || fields.contains(r#""agent":"code""#) {
        Kilo
    } else {
        OpenCode
    }
}

fn decode(flavor: Flavor, source: Source<'_>) -> Result<Transcript> {
    let text = files::document_in(source.bytes, source.name)?;
    let parse = |header: &source::Header, stored| read::parse(flavor, header, stored);
    let (header, messages) = source::parse_document(&text, source.name, Vec::new, parse)?;
    Ok(read::translate(flavor, History::new(source.session), header, messages, |_| false))
}

/// Version 1 resumes on the model that a session names. A real one could send the conversation to a provider that
/// the user never chose, whereas the agent's interface replaces this one with the user's own.
fn write(flavor: Flavor, batch: Batch<'_>, out: Sink<'_>) -> io::Result<()> {
    v1::write(flavor, batch, &Model { provider: "segue".into(), name: "none".into() }, out)
}
