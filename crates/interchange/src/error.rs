use camino::Utf8PathBuf;
use session_core::SessionRef;

use crate::import::ChatRow;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a conversation could not be imported or kept.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message says what its fields are")]
pub enum Error {
    #[error(transparent)]
    Segue(#[from] segue::Error),
    #[error("{} chats in {name} could be meant; pick one with --chat NUMBER", chats.len())]
    ManyChats { name: Utf8PathBuf, chats: Vec<ChatRow> },
    #[error("no chat in {name} has {wanted:?} as its number, id or title; see them with --list")]
    NoSuchChat { name: Utf8PathBuf, wanted: String },
    #[error("{session} is not kept; there is nothing to remove")]
    NotKept { session: SessionRef },
    #[error(
        "{link:?} is not a public share link; give https://chatgpt.com/share/ID or https://claude.ai/share/ID, \
         which the chat's Share button makes"
    )]
    NotAShareLink { link: String },
    #[error(
        "{link} asks for a browser check; open it in a browser, save the page, and import that with --file"
    )]
    BrowserCheck { link: String },
    #[error("cannot fetch {link}: {cause}; check the link, or save the page from a browser and use --file")]
    Fetch { link: String, cause: String },
}

impl From<session_core::Error> for Error {
    fn from(error: session_core::Error) -> Self {
        Self::Segue(error.into())
    }
}
