//! What reviewers and the catalogue have said of a product.

use std::sync::Arc;

use compact_str::format_compact;
use waybill_blackboard::{Setup, SetupError};
use waybill_schemas::{DangerSource, Issue, Item, Text};
use waybill_shared_facts::review::{self, CONFIRMED_DANGEROUS_GOODS};
use waybill_shared_facts::{Index, Needs, Replica, ValueRef};

use super::declared::{Statement, read};
use crate::commodity::Tariff;

pub struct Products {
    /// None without a store.
    confirmed: Option<Index>,
    tariff: Arc<Tariff>,
}

impl Products {
    pub fn new(setup: &mut Setup) -> Result<Self, SetupError> {
        let needs = setup.shared::<Needs>();
        Ok(Self {
            confirmed: needs.index(CONFIRMED_DANGEROUS_GOODS, &["account", "product"]),
            tariff: Tariff::shared(setup)?,
        })
    }

    /// `at` is the item's place.
    pub fn statement(
        &self,
        account: Option<&str>,
        at: usize,
        item: &Item,
        shared: Option<&Replica>,
        issues: &mut Vec<Issue>,
    ) -> Option<Statement> {
        let path = || format_compact!("items[{at}]");
        if let Some(confirmed) = self.confirmed(account, item, shared) {
            return Some((read(confirmed, path, issues)?, DangerSource::Reviewer));
        }
        let catalogued = self.catalogued(account, item)?;
        Some((read(&catalogued, path, issues)?, DangerSource::Catalogue))
    }

    fn catalogued(&self, account: Option<&str>, item: &Item) -> Option<Text> {
        let catalogue = self.tariff.catalogue.get()?;
        catalogue
            .product(account, item.sku.as_deref(), item.description.as_deref())?
            .dangerous_goods
    }

    fn confirmed<'a>(
        &self,
        account: Option<&str>,
        item: &Item,
        shared: Option<&'a Replica>,
    ) -> Option<&'a str> {
        let index = self.confirmed.as_ref()?;
        let shared = shared.filter(|shared| shared.has_any(CONFIRMED_DANGEROUS_GOODS))?;
        let account = account.unwrap_or_default();
        let find = |product: &str| {
            let key = [ValueRef::Text(account), ValueRef::Text(product)];
            let fact = shared.probe(index, &key).ok()?.next()?;
            fact.fields.get("dangerous_goods").as_text()
        };
        let by_sku = item.sku.as_deref().and_then(find);
        by_sku.or_else(|| find(&review::plain(item.description.as_deref()?)))
    }
}
