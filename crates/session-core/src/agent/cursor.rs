use std::any::Any;
use std::fmt::Debug;
use std::sync::Arc;

/// Where a session ended when it was read, and so where more entries would go.
///
/// The value inside is of the adapter's own type. Its reader makes one, and segue gives it back unopened to the
/// same adapter's writer or editor.
///
/// ```
/// #[derive(Debug, PartialEq)]
/// struct LastRow(i64);
///
/// let cursor = session_core::Cursor::new(LastRow(7));
/// assert_eq!((cursor.get(), cursor.get::<String>()), (Some(&LastRow(7)), None));
/// ```
#[derive(Debug, Clone)]
pub struct Cursor(Arc<dyn Place>);

trait Place: Any + Debug + Send + Sync {}

impl<T: Any + Debug + Send + Sync> Place for T {}

impl Cursor {
    /// Wraps an adapter's own value.
    pub fn new(place: impl Any + Debug + Send + Sync) -> Self {
        Self(Arc::new(place))
    }

    /// The value inside, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

/// The cursor of a session that is one file of records, each of which names its parent.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LogEnd {
    /// The file's length. An append fails if the length has changed since.
    pub length: u64,
    /// The id of the record that the next one names as its parent.
    pub leaf: Option<String>,
}
