//! Makes the calls that boards wait for, and holds the two contributors that ask the network.

mod breaker;
mod cache;
mod caller;
mod counts;
mod http;
mod nominatim;
mod pace;
mod selector;
mod settings;
mod stall;

use std::sync::Arc;

use futures_util::future::{BoxFuture, try_join_all};
use waybill_blackboard::{Board, Call, CallError, Declaration, Reply, Wiring};
use waybill_schemas::{Issue, Reason, Rejection};

pub use caller::{Caller, Patience, within};
pub use http::AskOverHttp;
pub use http::Settings as HttpSettings;

/// What a parked record waits for. It never ends while that is down, which is what pauses consumption.
pub type Wait = BoxFuture<'static, Woken>;

/// Replies to add before the record is tried again, or why it never can be.
pub type Woken = Result<Vec<Replied>, Rejection>;

/// The providers of one wiring, by the index of their contributor.
#[derive(Default)]
pub struct Providers(Vec<Option<Arc<Caller>>>);

/// What a provider replied to one question. It names the provider, since reloading rules moves indexes.
#[derive(Clone)]
pub struct Replied {
    caller: Arc<Caller>,
    question: String,
    reply: Reply,
}

impl Providers {
    /// The providers of `wiring`. Those that are here already keep their caches, breakers and rates.
    pub fn rewired(&self, wiring: &Wiring) -> Self {
        let caller = |(index, contributor): (_, &Declaration)| {
            let provider = wiring.provider(index)?;
            let known = self
                .0
                .iter()
                .flatten()
                .find(|known| known.name() == contributor.name);
            Some(
                known
                    .cloned()
                    .unwrap_or_else(|| Caller::new(&contributor.name, provider)),
            )
        };
        Self(wiring.contributors().enumerate().map(caller).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.iter().all(Option::is_none)
    }

    pub fn ask(&self, calls: Vec<Call>, patience: Patience) -> Wait {
        let replies = calls.into_iter().map(
            |Call {
                 contributor,
                 question,
             }| {
                let caller = self.0[contributor].clone();
                async move {
                    let caller = caller.ok_or_else(|| {
                        failed("a contributor waits for a reply, but has no provider".into())
                    })?;
                    let reply = caller.ask(&question, patience).await;
                    Ok(Replied {
                        caller,
                        question,
                        reply,
                    })
                }
            },
        );
        Box::pin(try_join_all(replies))
    }

    /// Tells a board the replies, and notes an issue for each provider that gave no answer.
    pub fn tell(&self, board: &mut Board, replies: &[Replied], issues: &mut Vec<Issue>) {
        for Replied {
            caller,
            question,
            reply,
        } in replies
        {
            let is_same = |other: &Option<Arc<Caller>>| {
                other
                    .as_ref()
                    .is_some_and(|other| other.name() == caller.name())
            };
            if let Some(contributor) = self.0.iter().position(is_same) {
                board.reply(
                    Call {
                        contributor,
                        question: question.clone(),
                    },
                    reply.clone(),
                );
            }
            let issue = reply
                .as_ref()
                .err()
                .map(|cause| unavailable(caller.name(), cause));
            issues.extend(issue.filter(|issue| !issues.contains(issue)));
        }
    }
}

impl Replied {
    /// Whether a required provider was down, which is no fault of the record.
    pub fn is_outage(&self) -> bool {
        self.caller.is_required() && !matches!(self.reply, Ok(_) | Err(CallError::Refused(_)))
    }

    /// Why the record can have no event, if a required provider gave no answer.
    pub fn rejection(&self) -> Option<Rejection> {
        let cause = self
            .reply
            .as_ref()
            .err()
            .filter(|_| self.caller.is_required())?;
        Some(failed(format!("{} failed: {cause}", self.caller.name())))
    }
}

fn failed(message: String) -> Rejection {
    Rejection::new(Reason::ContributorFailed, message)
}

fn unavailable(provider: &str, cause: impl std::fmt::Display) -> Issue {
    Issue::partial(
        "provider_unavailable",
        "",
        format!("{provider} gave no answer: {cause}"),
    )
}
