//! What a session of oh-my-pi has beyond one of Pi's: a title line, and images in other files.

use session_core::kit::*;

use super::settings::data_folder;
use super::title::title_in;
use super::tools;
use crate::{Omp, read};

/// `env` says where the large images are. A bare stream has none.
pub fn decode(mut source: Source<'_>, env: Option<&Env>) -> Result<Transcript> {
    let title = title_in(&source.head()?);
    let mut transcript = read::decode(Omp, source)?;
    transcript.meta.title = title.filter(|title| !title.is_empty());
    transcript.entries.iter_mut().flat_map(Entry::calls_mut).for_each(tools::finish);
    files::load_images(&mut transcript, "blob:sha256:", |hash| {
        Some(data_folder(env?).join("blobs").join(hash))
    });
    Ok(transcript)
}

pub fn load(env: &Env, session: &Locator) -> Result<Transcript> {
    decode(Source::open(Omp.agent().id, session)?, Some(env))
}

pub fn peek(session: &Locator) -> Result<Row> {
    let mut row = linked::row(Omp.agent().id, session, Omp.parser(), None)?;
    if let Some(title) =
        title_in(&files::read_text(&session.path, 8 << 10)?).filter(|title| !title.is_empty())
    {
        row.title = text::one_line(&title, Row::TITLE_CHARS);
    }
    Ok(row)
}
