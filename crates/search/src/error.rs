/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a search could not be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The query is past a limit.
    #[error("the query has more than {0} words; use fewer")]
    TooManyWords(usize),
    /// The index failed. The next update builds it afresh.
    #[error("the search index cannot be used: {0}; search again to rebuild it")]
    Index(#[from] std::io::Error),
}
