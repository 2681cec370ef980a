//! A reviewer's answers that reach beyond one hold: a product's dangerous goods, and a false match of a customer.
//!
//! Holds are indexed by the questions that they ask, so that one answer resubmits all that ask the same.

use waybill_schemas::{Consignment, Item, PartyMatch, Text};
use waybill_shared_facts::review::{self, CONFIRMED_DANGEROUS_GOODS, Verdict};
use waybill_shared_facts::{Fields, cleared_party};

use super::Resolution;
use super::verdict::decode;
use crate::encoding::{digest, key};
use crate::{Act, Case, Error, Memory, NewFact, Result};

/// Begins a question's key, which sets it apart from a product's.
pub(super) const QUESTION: &str = "?";
const UNDECLARED: &str = "dangerous_goods_undeclared";
const DENIED: &str = "denied_party";

#[derive(Clone, Debug)]
pub struct Answer {
    fact: NewFact,
    question: Text,
}

impl Answer {
    /// `None` for an item that nothing names.
    pub fn on_dangerous_goods(account: &str, item: &Item, statement: &str) -> Option<Self> {
        let product = names_of(item).next()?;
        Some(Self::on_product(account, &product, statement))
    }

    /// `product` is a SKU, or a description as [`review::plain`] leaves it.
    pub fn on_product(account: &str, product: &str, statement: &str) -> Self {
        let fields = [
            ("account", account),
            ("product", product),
            ("dangerous_goods", statement),
        ];
        Self {
            fact: NewFact::new(CONFIRMED_DANGEROUS_GOODS, Fields::from_iter(fields)),
            question: question(account, UNDECLARED, product),
        }
    }

    /// That the customer is not the party of this entry, as it stood.
    pub fn on_false_match(account: &str, found: &PartyMatch) -> Self {
        let fields = cleared_party::fields(Some(account), found);
        Self {
            fact: NewFact::new(cleared_party::KIND, fields),
            question: question(account, DENIED, &review::plain(&found.screened)),
        }
    }
}

fn question(account: &str, code: &str, subject: &str) -> Text {
    [QUESTION, &digest(&key(&[account, code, subject]))]
        .into_iter()
        .collect()
}

/// Those under which a board looks for an answer, the most exact first.
fn names_of(item: &Item) -> impl Iterator<Item = Text> + use<> {
    let description = item.description.as_deref().map(review::plain);
    item.sku.clone().into_iter().chain(description)
}

fn name_at<'a>(consignment: &'a Consignment, path: &str) -> Option<&'a Text> {
    let (party, field) = path.split_once('.')?;
    let party = match party {
        "to" => &consignment.to,
        "from" => &consignment.from,
        _ => consignment.billing.as_ref()?,
    };
    match field {
        "name" => party.name.as_ref(),
        _ => party.company.as_ref(),
    }
}

impl Case {
    fn paths_of(&self, code: &str) -> Vec<&str> {
        let issues = self.issues.iter().filter(|issue| issue.code == code);
        issues.filter_map(|issue| issue.path.as_deref()).collect()
    }

    /// The names of the products that may be dangerous.
    fn suspects(&self) -> Vec<Text> {
        let paths = self.paths_of(UNDECLARED);
        let Some(Ok(consignment)) = paths.first().map(|_| decode(&self.consignment)) else {
            return Vec::new();
        };
        let item_at = |path: &&str| {
            let place = path.strip_prefix("items[")?.strip_suffix(']')?;
            consignment.items.get(place.parse::<usize>().ok()?)
        };
        let items = paths.iter().filter_map(item_at);
        items.flat_map(names_of).collect()
    }

    /// The names that resemble a denied party.
    fn matched_names(&self) -> Vec<Text> {
        let paths = self.paths_of(DENIED);
        let Some(Ok(consignment)) = paths.first().map(|_| decode(&self.consignment)) else {
            return Vec::new();
        };
        let names = paths.iter().filter_map(|path| name_at(&consignment, path));
        names.map(|name| review::plain(name)).collect()
    }

    pub(super) fn questions(&self) -> Vec<Text> {
        let account = self.account.as_deref().unwrap_or_default();
        let of_goods = self.suspects().into_iter().map(|name| (UNDECLARED, name));
        let of_parties = self.matched_names().into_iter().map(|name| (DENIED, name));
        let all = of_goods.chain(of_parties);
        all.map(|(code, name)| question(account, code, &name))
            .collect()
    }

    /// Facts with the keys of those that would say whether its goods are dangerous.
    pub(super) fn wanted_answers(&self) -> Vec<NewFact> {
        let account = self.account.as_deref().unwrap_or_default();
        let fact = |product: Text| Answer::on_product(account, &product, "none").fact;
        self.suspects().into_iter().map(fact).collect()
    }
}

impl Memory {
    /// As [`resolve`](Self::resolve). The answers, and `act` about the consignment, are kept with the verdict or not at all.
    pub fn resolve_and_answer(
        &self,
        id: &str,
        resolution: &Resolution,
        answers: &[Answer],
        act: &Act,
    ) -> Result<Verdict> {
        let (verdict, confirmed) = self.transaction(|tx| {
            let (verdict, confirmed) = tx.resolve(id, resolution)?;
            tx.add_all(answers.iter().map(|answer| answer.fact.clone()))?;
            tx.acted(Act {
                consignment: Some(verdict.id.to_string()),
                ..act.clone()
            });
            Ok::<_, Error>((verdict, confirmed))
        })?;
        let account = verdict.account.as_deref().unwrap_or_default();
        for product in &confirmed {
            self.resubmit_waiting_for(account, product)?;
        }
        for answer in answers {
            self.resubmit_waiting_under(&answer.question)?;
        }
        Ok(verdict)
    }

    /// Returns how many holds were resubmitted.
    pub fn answer(&self, answer: &Answer) -> Result<usize> {
        self.transaction(|tx| tx.add(answer.fact.clone()))?;
        self.resubmit_waiting_under(&answer.question)
    }
}
