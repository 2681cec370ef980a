//! Which holds wait for which product's commodity code, so that confirming it once clears them all.

use waybill_schemas::Text;

use super::Hold;
use super::answers::QUESTION;
use crate::encoding::{key, last_part, parts};
use crate::store::{Bytes, Range, Space};
use crate::{Case, Error, Memory, Product, Result, Transaction};

const HOLDS_A_COMMIT: usize = 500;

/// A product that holds wait for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Waiting {
    /// Its [key](Product::key).
    pub product: Text,
    pub holds: usize,
    /// The id of one of those holds.
    pub example: Text,
}

fn index_keys(case: &Case, hold: &str) -> impl Iterator<Item = Bytes> {
    let account = case.account.as_deref().unwrap_or_default();
    let products = case.products.iter().filter_map(|one| one.key(account));
    let awaited = products.chain(case.questions());
    awaited.map(move |awaited| key(&[&awaited, hold]))
}

impl Transaction<'_> {
    pub(super) fn start_waiting(&mut self, case: &Case, hold: &str) {
        for key in index_keys(case, hold) {
            self.reindex(Space::Waiting, None, Some(key));
        }
    }

    pub(super) fn stop_waiting(&mut self, case: &Case, hold: &str) {
        for key in index_keys(case, hold) {
            self.reindex(Space::Waiting, Some(key), None);
        }
    }

    /// Whether one of its products has been confirmed, as happens while an event is on its way.
    pub(super) fn has_confirmed_product(&mut self, case: &Case) -> Result<bool> {
        for (kind, id) in self.confirming_facts(case) {
            if self.fact(&kind, &id)?.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The type and id of each fact that would confirm one of its products.
    pub(crate) fn confirming_facts(&self, case: &Case) -> Vec<(Text, Text)> {
        let account = case.account.as_deref().unwrap_or_default();
        let products = case.products.iter();
        let codes = products.filter_map(|product| product.confirmation(account, "0"));
        let wanted = codes.chain(case.wanted_answers());
        let facts = wanted.filter_map(|fact| self.prepare(fact).ok());
        facts.map(|fact| (fact.kind, fact.id)).collect()
    }

    /// Those that are still open.
    fn holds_among(&mut self, ids: &[Text]) -> Result<Vec<Hold>> {
        self.prefetch_messages(ids.iter().map(Text::as_str))?;
        let mut holds = Vec::new();
        for id in ids {
            holds.extend(self.message_at(id)?.map(Hold::of).transpose()?.flatten());
        }
        Ok(holds)
    }
}

impl Memory {
    /// The products that holds wait for, the commonest first.
    pub fn waiting_products(&self) -> Result<Vec<Waiting>> {
        let mut products: Vec<Waiting> = Vec::new();
        for entry in self.walk(Space::Waiting, Range::all())? {
            let (key, _) = entry?;
            let product = parts(&key).next().unwrap_or_default();
            match products.last_mut() {
                _ if product.starts_with(QUESTION) => {}
                Some(last) if last.product == product => last.holds += 1,
                _ => products.push(Waiting {
                    product: product.into(),
                    holds: 1,
                    example: last_part(&key).into(),
                }),
            }
        }
        products.sort_by_key(|waiting| std::cmp::Reverse(waiting.holds));
        Ok(products)
    }

    /// Gives an account's product its code from now on. Returns how many holds were resubmitted.
    pub fn confirm_product(&self, account: &str, product: &Product, code: &str) -> Result<usize> {
        let fact = product.confirmation(account, code).ok_or_else(|| {
            Error::Invalid("a product needs a SKU or a description to be known by".into())
        })?;
        self.transaction(|tx| tx.add(fact.clone()))?;
        self.resubmit_waiting_for(account, product)
    }

    pub(super) fn resubmit_waiting_for(&self, account: &str, product: &Product) -> Result<usize> {
        let awaited = product.key(account);
        awaited.map_or(Ok(0), |awaited| self.resubmit_waiting_under(&awaited))
    }

    /// If this is cut short, the rest of the holds stay open as they were.
    pub(super) fn resubmit_waiting_under(&self, awaited: &str) -> Result<usize> {
        let entries = self.walk(Space::Waiting, Range::prefix(key(&[awaited])))?;
        let ids = entries.map(|entry| Ok(Text::from(last_part(&entry?.0))));
        let ids = ids.collect::<Result<Vec<_>>>()?;
        let resubmit = |ids: &[Text]| {
            self.transaction(|tx| {
                let holds = tx.holds_among(ids)?;
                tx.prefetch_rows(holds.iter().map(|hold| hold.name().key()).collect())?;
                for hold in &holds {
                    tx.change(&hold.name(), |state| state.confirm_product())?;
                }
                Ok::<_, Error>(holds.len())
            })
        };
        ids.chunks(HOLDS_A_COMMIT).map(resubmit).sum()
    }
}
