//! A reviewer's verdict, stored in one transaction with the intent to resubmit its consignment.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use waybill_schemas::{Consignment, Issue, Text, json};
use waybill_shared_facts::Fields;
use waybill_shared_facts::review::{self, Correction, Decision, Verdict};

use crate::encoding::{from_json, to_json};
use crate::{Case, Error, Memory, Name, NewFact, Overtaken, Product, Result, Transaction};

#[derive(Clone, Debug)]
pub struct Resolution {
    pub decision: Decision,
    /// Commodity codes, by the item's place in the input.
    pub codes: BTreeMap<usize, Text>,
    pub corrections: Vec<Correction>,
    pub reviewer: Option<Text>,
    pub note: Option<Text>,
}

impl Resolution {
    pub fn new(decision: Decision) -> Self {
        Self {
            decision,
            codes: BTreeMap::new(),
            corrections: Vec::new(),
            reviewer: None,
            note: None,
        }
    }

    /// A release cannot make up what a parcel needs in order to leave.
    fn check_release(&self, case: &Case) -> Result<()> {
        let is_uncoded =
            |product: &&Product| !product.is_coded && !self.codes.contains_key(&product.item);
        if let Some(Product { item, .. }) = case.products.iter().find(is_uncoded) {
            return Err(Error::Invalid(format!(
                "items[{item}] has no commodity code, and the declaration needs one; give it with --code {item}=CODE"
            )));
        }
        let is_coded =
            |issue: &Issue| item_of_code(issue).is_some_and(|item| self.codes.contains_key(&item));
        let mut issues = case.issues.iter();
        match issues.find(|issue| issue.needs_correction() && !is_coded(issue)) {
            Some(issue) if self.corrections.is_empty() => Err(Error::Invalid(format!(
                "it cannot leave as it is ({}: {}); correct it with --set PATH=VALUE, or reject it",
                issue.code, issue.message
            ))),
            _ => Ok(()),
        }
    }
}

impl Memory {
    /// Ends a hold. The other holds that wait for a product which this confirms are resubmitted too.
    pub fn resolve(&self, id: &str, resolution: &Resolution) -> Result<Verdict> {
        let (verdict, confirmed) = self.transaction(|tx| tx.resolve(id, resolution))?;
        let account = verdict.account.as_deref().unwrap_or_default();
        for product in &confirmed {
            self.resubmit_waiting_for(account, product)?;
        }
        Ok(verdict)
    }

    /// Takes back the verdict on a consignment's newest version, which is then held again if it
    /// needs to be. Codes that it confirmed for products stay. Returns what the verdict was.
    pub fn reverse(&self, name: &Name) -> Result<Verdict> {
        let nothing_to_reverse =
            || Error::Invalid("no verdict stands on that consignment as it was last sent".into());
        let version = self.begin()?.subject(name)?.row.state.version;
        let input = self.last_event_of(name, Some(&version), |event| {
            event.consignment.as_deref().map(decode)
        })?;
        let consignment = input.flatten().ok_or_else(nothing_to_reverse)??;
        self.transaction(|tx| {
            let mut subject = tx.subject(name)?;
            if subject.row.state.version != version {
                return Err(nothing_to_reverse());
            }
            let removed = tx.remove(review::VERDICT, &review::fingerprint(&consignment))?;
            let verdict = removed.and_then(|fact| Verdict::from_fields(&fact.fields));
            let verdict = verdict.ok_or_else(nothing_to_reverse)?;
            tx.set_rejection(&consignment, verdict.follows_rejection)?;
            let steps = subject.row.state.reverse(verdict.follows_rejection);
            tx.finish(subject, &steps).map(|()| verdict)
        })
    }
}

/// The place of the item, for an issue with a commodity code.
pub(super) fn item_of_code(issue: &Issue) -> Option<usize> {
    let path = issue.path.as_deref()?.strip_prefix("items[")?;
    path.strip_suffix("].hs_code")?.parse().ok()
}

pub(super) fn decode(input: &RawValue) -> Result<Consignment> {
    let decoded = json::decode(input.get().as_bytes());
    Ok(decoded
        .map_err(|why| Error::Invalid(why.message))?
        .consignment)
}

impl Transaction<'_> {
    pub(super) fn resolve(
        &mut self,
        id: &str,
        resolution: &Resolution,
    ) -> Result<(Verdict, Vec<Product>)> {
        let hold = self.open_hold(id)?;
        if resolution.decision == Decision::Release {
            resolution.check_release(&hold.case)?;
        }
        let name = hold.name();
        let mut subject = self.subject(&name)?;
        let consignment = decode(&hold.case.consignment)?;
        let mut verdict = Verdict::on(&consignment, resolution.decision, &hold.case.issues);
        if resolution.decision == Decision::Release && resolution.corrections.is_empty() {
            // The codes that the reviewer saw are this parcel's, though no product's.
            let seen = hold.case.products.iter();
            verdict
                .codes
                .extend(seen.filter_map(|seen| Some((seen.item, seen.hs_code.clone()?))));
        }
        verdict.codes.extend(resolution.codes.clone());
        verdict.corrections = resolution.corrections.clone();
        verdict.reviewer = resolution.reviewer.clone();
        verdict.note = resolution.note.clone();
        verdict.covers_rules = hold.case.held_by_rule;
        verdict.follows_rejection = subject.row.state.rejected;
        self.store_verdict(&consignment, &mut verdict)?;
        let corrected = verdict.corrected(&consignment);
        let corrected = corrected.map_err(|why| Error::Invalid(why.message))?;
        let confirmed =
            self.confirm_codes(corrected.as_ref().unwrap_or(&consignment), resolution)?;

        let steps = subject.row.state.decide(resolution.decision);
        let steps = steps.ok_or_else(|| Error::Damaged("a hold that nothing leads to".into()))?;
        self.set_rejection(&consignment, subject.row.state.rejected)?;
        subject.verdict = Some(Overtaken {
            decision: resolution.decision,
            reviewer: resolution.reviewer.clone(),
        });
        self.finish(subject, &steps)?;
        Ok((verdict, confirmed))
    }

    fn store_verdict(&mut self, consignment: &Consignment, verdict: &mut Verdict) -> Result<()> {
        let old = self.fact(review::VERDICT, &verdict.input)?;
        if let Some(earlier) = old
            .as_ref()
            .and_then(|old| Verdict::from_fields(&old.fields))
        {
            verdict.follow(earlier);
        }
        let fields = from_json(&to_json(verdict))?;
        let mut fact = self.prepare(self.about(&consignment.id, review::VERDICT, fields))?;
        fact.id = verdict.input.clone();
        self.put(old, fact).map(drop)
    }

    /// A rejection also withdraws a `release` that was added by hand.
    fn set_rejection(&mut self, consignment: &Consignment, is_rejected: bool) -> Result<()> {
        let account = consignment.account.as_deref().unwrap_or_default();
        self.keep_rejection(account, &consignment.id, is_rejected)?;
        if !is_rejected {
            return Ok(());
        }
        let fields = review::account_and_id(account, &consignment.id);
        match self.retract(NewFact::new(review::RELEASE, fields)) {
            // Rules may have declared a type of that name with other fields.
            Err(Error::Misfit(_)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Boards hold every version of a consignment that has this fact.
    pub(super) fn keep_rejection(
        &mut self,
        account: &str,
        id: &str,
        is_rejected: bool,
    ) -> Result<()> {
        let rejection = self.about(id, review::REJECTION, review::account_and_id(account, id));
        match is_rejected {
            true => self.add(rejection).map(drop),
            false => self.retract(rejection),
        }
    }

    fn confirm_codes(
        &mut self,
        consignment: &Consignment,
        resolution: &Resolution,
    ) -> Result<Vec<Product>> {
        let account = consignment.account.as_deref().unwrap_or_default();
        let mut products = Vec::new();
        let mut facts = Vec::new();
        for (&place, code) in &resolution.codes {
            let item = consignment.items.get(place).ok_or_else(|| {
                let count = consignment.items.len();
                Error::Invalid(format!(
                    "there is no items[{place}]: the consignment has {count}, counted from 0"
                ))
            })?;
            let product = Product::of(place, item);
            // A description can be longer than a key. Its code is then this consignment's alone.
            let fact = product.confirmation(account, code);
            facts.extend(fact.filter(|fact| self.has_room_for(fact)));
            products.push(product);
        }
        self.add_all(facts).map(|()| products)
    }

    /// A fact that is erased with `consignment`, and lives no longer than its type says or the retention period.
    fn about(&self, consignment: &str, kind: &str, fields: Fields) -> NewFact {
        let declared = self.header.shapes.get(kind).and_then(|shape| shape.ttl);
        NewFact {
            ttl: declared.or(Some(self.header.retention)),
            consignment: Some(consignment.into()),
            ..NewFact::new(kind, fields)
        }
    }
}
