//! An MCP server that lets a coding agent search, read and hand over past sessions.
//!
//! Its caller is a model, which the history that it reads may have misled. So no argument can lift the
//! masking or a `share_with`, name a file to read, delete or launch.
//!
//! ```no_run
//! let segue = segue::Segue::new(segue::Env::from_process()?);
//! mcp::serve(segue, mcp::Options { read_only: true, ..Default::default() })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answers;
mod arguments;
mod history;
mod server;
mod tools;

use rmcp::ServiceExt;
use segue::Segue;
use segue::core::AgentId;

/// What the person who starts the server allows.
#[derive(Debug, Clone, Copy, Default)]
pub struct Options {
    /// Leave out the tools that write.
    pub read_only: bool,
    /// Do not mask credentials in transcripts and copies.
    pub allow_secrets: bool,
    /// The agent or named root that is calling. Without it, the name that the client gives decides.
    pub client: Option<AgentId>,
}

/// Why the server stopped early.
#[derive(Debug, thiserror::Error)]
#[error("the MCP server stopped: {0}; it is meant to be started by an agent, see `segue setup`")]
pub struct Error(Box<dyn std::error::Error + Send + Sync>);

/// Serves one client on stdin and stdout, until it closes stdin.
pub fn serve(segue: Segue, options: Options) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build();
    let runtime = runtime.map_err(|cause| Error(cause.into()))?;
    let served = runtime.block_on(async {
        match server::Server::new(segue, options).serve(rmcp::transport::stdio()).await {
            Ok(running) => running.waiting().await.map(drop).map_err(Into::into),
            Err(rmcp::service::ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(cause) => Err(cause.into()),
        }
    });
    // A read of stdin cannot be cancelled.
    runtime.shutdown_background();
    served.map_err(Error)
}
