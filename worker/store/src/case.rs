//! What a hold puts before a reviewer: the consignment, and every reason that it is held for.

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use serde_json::value::{RawValue, to_raw_value};
use waybill_schemas::{Issue, Source, Text};
use waybill_shared_facts::review::Decision;

use crate::Product;
use crate::encoding::{digest, from_json, to_json};

/// The queue of the holds.
pub const REVIEW: &str = "review";

/// A hold's body. The fields of what rules posted are also copied in beside these.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Case {
    pub id: Text,
    pub account: Option<Text>,
    pub risk: Option<i64>,
    /// Those that need review.
    pub issues: Vec<Issue>,
    /// What rules posted to the review queue about it.
    pub posts: Vec<Box<RawValue>>,
    /// The items whose commodity codes need review.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub products: Vec<Product>,
    /// A rule is among the reasons.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub held_by_rule: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overtaken_verdict: Option<Overtaken>,
    pub source: Option<Source>,
    pub consignment: Box<RawValue>,
}

/// A verdict on an earlier version that was dropped, because this one came before it was published.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Overtaken {
    pub decision: Decision,
    pub reviewer: Option<Text>,
}

impl Case {
    /// Whether it has a reason that a reviewer of `earlier` did not see.
    pub(crate) fn adds_to(&self, earlier: &Self) -> bool {
        let seen = earlier.reasons();
        !self.reasons().is_subset(&seen)
    }

    fn reasons(&self) -> HashSet<(&str, Option<&str>)> {
        let issues = self.issues.iter().map(name_of);
        let posts = self.posts.iter().map(|post| (post.get(), None));
        issues.chain(posts).collect()
    }

    /// Keeps the reasons that the same content was held for before.
    pub(crate) fn absorb(&mut self, mut earlier: Self) {
        let own = self.reasons();
        earlier
            .issues
            .retain(|issue| !own.contains(&name_of(issue)));
        earlier
            .posts
            .retain(|post| !own.contains(&(post.get(), None)));
        self.issues.extend(earlier.issues);
        self.posts.extend(earlier.posts);
        self.held_by_rule |= earlier.held_by_rule;
        self.overtaken_verdict = self.overtaken_verdict.take().or(earlier.overtaken_verdict);
    }

    /// Ends the hold's id.
    pub(crate) fn edition(&self) -> Text {
        let seen = (&self.consignment, &self.issues, &self.posts);
        digest(&to_json(&seen))[..8].into()
    }

    pub(crate) fn body(&self) -> Box<RawValue> {
        let own = to_raw_value(self).expect("a case is plain data");
        if self.posts.is_empty() {
            return own;
        }
        let fields_of =
            |object| from_json::<BTreeMap<String, &RawValue>>(RawValue::get(object).as_bytes());
        let posted = self.posts.iter().rev();
        let mut fields: BTreeMap<_, _> = posted
            .flat_map(|post| fields_of(post).unwrap_or_default())
            .collect();
        // Those of ours that are left out when empty must not be read back from a post.
        for ours in ["products", "held_by_rule", "overtaken_verdict"] {
            fields.remove(ours);
        }
        fields.extend(fields_of(&own).unwrap_or_default());
        to_raw_value(&fields).expect("fields are valid JSON")
    }
}

fn name_of(issue: &Issue) -> (&str, Option<&str>) {
    (&issue.code, issue.path.as_deref())
}
