//! Reads from an event what it is held for.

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
    /// Nothing is held if a reviewer has seen all that there is to see.
    pub(super) fn read_hold(
        &mut self,
        issues: Option<&RawValue>,
        customs: Option<&RawValue>,
        risk: Option<i64>,
    ) -> serde_json::Result<()> {
        let needs_review = self.status == "needs_review";
        let posts = || self.effects.iter().filter(|effect| effect.is_review());
        let consignment = self.consignment.as_ref();
        let Some(consignment) = consignment.filter(|_| needs_review || posts().next().is_some())
        else {
            return Ok(());
        };
        let mut issues: Vec<Issue> = serde_json::from_str(issues.map_or("", RawValue::get))?;
        let has = |code| issues.iter().any(|issue| issue.code == code);
        self.tells_of_rejection = has(REJECTED) || has(PREVIOUSLY_REJECTED);
        if has(REJECTED) || has(RELEASED) && !needs_review {
            return Ok(());
        }
        issues.retain(|issue| issue.status == Status::NeedsReview);
        let priorities = posts().filter_map(|post| post.priority);
        self.held = Some(Box::new(Held {
            priority: priorities.chain(risk).max().unwrap_or(0),
            case: Case {
                id: self.id.clone(),
                account: self.account.clone(),
                risk,
                issues,
                held_by_rule: posts().next().is_some(),
                posts: posts().map(|post: &Effect| post.body.clone()).collect(),
                products: products(customs, consignment)?,
                overtaken_verdict: None,
                source: self.source.clone(),
                consignment: consignment.clone(),
            },
        }));
        Ok(())
    }
}

fn products(
    customs: Option<&RawValue>,
    consignment: &RawValue,
) -> serde_json::Result<Vec<Product>> {
    let Some(customs) = customs else {
        return Ok(Vec::new());
    };
    let codes = serde_json::from_str::<Customs>(customs.get())?.items;
    let doubtful = codes
        .iter()
        .enumerate()
        .filter(|(_, code)| code.needs_review);
    let doubtful =
        doubtful.map(|(place, code)| (place, code.hs_code.is_some(), code.hs_code.clone()));
    Ok(Product::among(consignment, doubtful))
}
