//! How a contributor asks the network without the board ever waiting.
//!
//! The contributor puts a question to [`Replies`](crate::Replies). If it has no reply yet, settling halts with the
//! calls to make. Whoever owns the board makes them, and later settles a fresh board that has been
//! told the replies. So a fact that comes late is the same as one that was there from the start.

use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

pub type Calling<'a> = Pin<Box<dyn Future<Output = Result<String, CallError>> + Send + 'a>>;

/// The asynchronous half of a contributor. Equal questions have equal answers, so they can be cached.
pub trait Provider: Send + Sync {
    fn call<'a>(&'a self, question: &'a str) -> Calling<'a>;

    fn policy(&self) -> Policy {
        Policy::default()
    }

    /// A question that it always answers when it is well, which tells an outage from a bad question.
    /// Without one, the last question that it answered serves.
    fn probe(&self) -> Option<String> {
        None
    }
}

/// How a provider is to be called.
#[derive(Debug, Clone, PartialEq)]
pub struct Policy {
    /// Whether boards wait while it is down. If not, its contributor is given the error as a reply.
    pub required: bool,
    /// For one call.
    pub timeout: Duration,
    /// Further tries of a call that failed.
    pub retries: u32,
    /// The most calls at once.
    pub concurrency: usize,
    /// The least time between the starts of two calls.
    pub spacing: Duration,
    pub cache_bytes: usize,
    pub cache_for: Duration,
}

impl Default for Policy {
    fn default() -> Self {
        Self {
            required: false,
            timeout: Duration::from_secs(2),
            retries: 3,
            concurrency: 16,
            spacing: Duration::ZERO,
            cache_bytes: 16 << 20,
            cache_for: Duration::from_secs(3_600),
        }
    }
}

/// The text reaches logs, so it quotes neither the question nor a secret.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum CallError {
    /// Worth trying again.
    #[error("{0}")]
    Unavailable(String),
    /// The provider is overloaded or out of reach, and wants no call for this long. That says nothing of the question.
    #[error("{0}")]
    Busy(String, Duration),
    /// The provider is well, and will never answer this question.
    #[error("{0}")]
    Refused(String),
}

/// A question for the provider of the contributor at this index of the wiring.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Call {
    pub contributor: usize,
    pub question: String,
}

pub type Reply = Result<Arc<str>, CallError>;
