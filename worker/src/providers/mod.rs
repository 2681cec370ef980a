//! Makes the calls that boards wait for, and holds the two contributors that ask the network.

mod breaker;
mod cache;
mod caller;
mod counts;
mod http;
mod nominatim;
mod selector;
mod settings;

use std::sync::Arc;

use futures_util::future::try_join_all;
use waybill_blackboard::{Call, Reply, Wiring};
use waybill_schemas::{Issue, Reason, Rejection};

pub use caller::{Caller, Patience, within};
pub use http::AskOverHttp;

use crate::engine::Wait;

/// The providers of one wiring, by the index of their contributor.
pub struct Providers(Vec<Option<Arc<Caller>>>);

impl Providers {
    pub fn new(wiring: &Wiring) -> Self {
        let caller = |(index, contributor): (_, &waybill_blackboard::Declaration)| {
            Some(Caller::new(&contributor.name, wiring.provider(index)?))
        };
        Self(wiring.contributors().enumerate().map(caller).collect())
    }

    /// An optional provider's failure is a reply like any other. A required one's is a dead letter.
    pub fn ask(&self, calls: Vec<Call>, patience: Patience) -> Wait {
        let replies = calls.into_iter().map(|call| {
            let caller = self.0[call.contributor].clone();
            async move {
                let failed = |message| Rejection::new(Reason::ContributorFailed, message);
                let caller = caller.ok_or_else(|| {
                    failed("a contributor waits for a reply, but has no provider".into())
                })?;
                match caller.ask(&call.question, patience).await {
                    Err(cause) if caller.is_required() => {
                        Err(failed(format!("{} failed: {cause}", caller.name())))
                    }
                    reply => Ok((call, reply)),
                }
            }
        });
        Box::pin(try_join_all(replies))
    }

    /// Makes an event partial for each provider that gave it no answer.
    pub fn note_failures(&self, replies: &[(Call, Reply)], issues: &mut Vec<Issue>) {
        for (call, reply) in replies {
            if let (Err(cause), Some(caller)) = (reply, &self.0[call.contributor]) {
                let issue = unavailable(caller.name(), cause);
                if !issues.contains(&issue) {
                    issues.push(issue);
                }
            }
        }
    }
}

fn unavailable(provider: &str, cause: impl std::fmt::Display) -> Issue {
    Issue::partial(
        "provider_unavailable",
        "",
        format!("{provider} gave no answer: {cause}"),
    )
}
