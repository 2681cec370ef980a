//! Something that a reader of an enriched event should know, and what it does to the status.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Text, words};

/// The codes of issues that say that something is absent, which no reviewer's word supplies.
const ABSENCES: [&str; 9] = [
    "code_invalid",
    "code_missing",
    "declaration_incomplete",
    "postcode_incomplete",
    "postcode_missing",
    "street_missing",
    "value_missing",
    "value_zero",
    "weight_missing",
];

words! {
    pub enum Status as "a status" {
        /// Nothing that we know of stands in the parcel's way.
        Complete = "complete",
        /// Something could not be worked out.
        Partial = "partial",
        /// It must not or cannot leave until a person acts.
        NeedsReview = "needs_review",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Issue {
    /// Stable, and listed in the manual.
    pub code: Text,
    /// Into the input, as in `parcels[0].size`.
    pub path: Option<Text>,
    pub message: Text,
    /// The best status that an event with this issue can have.
    pub status: Status,
}

impl Issue {
    /// Worth knowing, but the event is still complete. An empty `path` means the whole input.
    pub fn note(code: &'static str, path: impl Into<Text>, message: impl Into<Text>) -> Self {
        let path = Some(path.into()).filter(|path| !path.is_empty());
        Self {
            code: Text::const_new(code),
            path,
            message: message.into(),
            status: Status::Complete,
        }
    }

    pub fn partial(code: &'static str, path: impl Into<Text>, message: impl Into<Text>) -> Self {
        Self {
            status: Status::Partial,
            ..Self::note(code, path, message)
        }
    }

    /// A field was passed over whose name is close to one of ours.
    pub(crate) fn unknown_field(path: &str, typed: &str, meant: &str) -> Self {
        let typed = crate::spelling::quoted(typed);
        let message = format!("the field {typed} was ignored; did you mean `{meant}`?");
        Self::partial("unknown_field", path.trim_start_matches('.'), message)
    }

    pub fn review(code: &'static str, path: impl Into<Text>, message: impl Into<Text>) -> Self {
        Self {
            status: Status::NeedsReview,
            ..Self::note(code, path, message)
        }
    }

    /// Whether the parcel cannot ship until its data is corrected, even if a reviewer releases it.
    pub fn needs_correction(&self) -> bool {
        ABSENCES.contains(&self.code.as_str())
    }
}
