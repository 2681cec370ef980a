//! What an event is held for.

use serde::Deserialize;
use serde_json::value::RawValue;
use waybill_schemas::{Issue, Status, Text};
use waybill_shared_facts::review::{PREVIOUSLY_REJECTED, REJECTED, RELEASED};

use super::{Effect, Outcome};
use crate::{Case, Product};

#[derive(Clone)]
pub(crate) struct Held {
    pub case: Case,
    pub priority: i64,
}

#[derive(Deserialize)]
struct Customs {
    items: Vec<Code>,
}

#[derive(Deserialize)]
struct Code {
    hs_code: Option<Text>,
    needs_review: bool,
}

impl Outcome {
    pub(super) fn read_hold(
        &mut self,
        issues: Option<&RawValue>,
        customs: Option<&RawValue>,
        risk: Option<i64>,
    ) -> serde_json::Result<()> {
        let is_held = self.status == "needs_review" || self.posts().next().is_some();
        let Some(consignment) = self.consignment.as_ref().filter(|_| is_held) else {
            return Ok(());
        };
        let issues = serde_json::from_str(issues.map_or("", RawValue::get))?;
        let customs = customs.map(|customs| serde_json::from_str::<Customs>(customs.get()));
        let codes = customs
            .transpose()?
            .into_iter()
            .flat_map(|customs| customs.items);
        let doubtful = codes.enumerate().filter(|(_, code)| code.needs_review);
        let doubtful = doubtful.map(|(place, code)| (place, code.hs_code.is_some(), code.hs_code));
        self.hold_for(issues, Product::among(consignment, doubtful), risk);
        Ok(())
    }

    /// Nothing is held if a reviewer has seen all that there is to see.
    pub(super) fn hold_for(
        &mut self,
        mut issues: Vec<Issue>,
        products: Vec<Product>,
        risk: Option<i64>,
    ) {
        let has = |code| issues.iter().any(|issue| issue.code == code);
        self.tells_of_rejection = has(REJECTED) || has(PREVIOUSLY_REJECTED);
        let is_decided = has(REJECTED) || has(RELEASED) && self.status != "needs_review";
        let Some(consignment) = self.consignment.as_ref().filter(|_| !is_decided) else {
            return;
        };
        issues.retain(|issue| issue.status == Status::NeedsReview);
        let priorities = self.posts().filter_map(|post| post.priority);
        let priority = priorities.chain(risk).max().unwrap_or(0);
        let posts: Vec<_> = self.posts().map(|post| post.body.clone()).collect();
        self.held = Some(Box::new(Held {
            priority,
            case: Case {
                id: self.id.clone(),
                account: self.account.clone(),
                risk,
                issues,
                held_by_rule: !posts.is_empty(),
                posts,
                products,
                overtaken_verdict: None,
                source: self.source.clone(),
                consignment: consignment.clone(),
            },
        }));
    }

    fn posts(&self) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(|effect| effect.is_review())
    }
}
