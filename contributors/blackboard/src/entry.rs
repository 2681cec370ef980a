//! What came of one contribution.

use serde::Serialize;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Outcome {
    /// The claim stands: it came first, beat a rival, or was left when a better one went.
    Accepted,
    /// A rival's claim is better.
    Rejected,
    /// It replaces the contributor's own earlier claim, and stands.
    Revised,
    Withdrawn,
    Failed,
}

impl Outcome {
    pub const ALL: [Self; 5] = [
        Self::Accepted,
        Self::Rejected,
        Self::Revised,
        Self::Withdrawn,
        Self::Failed,
    ];

    pub fn as_str(self) -> &'static str {
        ["accepted", "rejected", "revised", "withdrawn", "failed"][self as usize]
    }
}

impl Serialize for Outcome {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(self.as_str())
    }
}

pub(crate) struct Entry {
    pub pass: u32,
    pub contributor: usize,
    /// None for a failure.
    pub claim: Option<usize>,
    pub outcome: Outcome,
    /// Whether this is the entry that made the claim.
    pub is_new: bool,
}
