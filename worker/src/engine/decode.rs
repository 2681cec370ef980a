//! Reads a record's bytes as a consignment, and writes an event's, in the chosen format.

use serde::Serialize;
use waybill_schemas::{Consignment, Enriched, Issue, Reason, Rejection, json};

use super::{Job, Verdict};

pub enum Codec {
    Json,
}

/// A valid consignment, and what was odd about the way in which it was written.
pub struct Input<'a> {
    pub consignment: Consignment,
    /// The JSON that it was read from, which a JSON event carries as it is.
    pub text: Option<&'a str>,
    pub issues: Vec<Issue>,
}

impl Codec {
    /// The error is what becomes of a record that gives no consignment, for now or for good.
    pub fn decode<'a>(&self, job: &Job<'a>) -> Result<Input<'a>, Verdict> {
        match self {
            Self::Json => {
                let json::Decoded {
                    consignment,
                    text,
                    issues,
                } = json::decode(job.value)?;
                Ok(Input {
                    consignment,
                    text: Some(text),
                    issues,
                })
            }
        }
    }

    pub fn encode(
        &self,
        event: Enriched<'_, impl Serialize, impl Serialize>,
        text: Option<&str>,
        out: &mut Vec<u8>,
    ) -> Result<(), Rejection> {
        let unwritable = |cause| {
            Rejection::new(
                Reason::ContributorFailed,
                format!("a fact cannot be written: {cause}"),
            )
        };
        match self {
            Self::Json => event.write_json(text, out).map_err(unwritable),
        }
    }
}
