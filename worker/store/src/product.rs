//! An item whose commodity code needs review, and the fact that would confirm it.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use waybill_schemas::{Item, Text, json};
use waybill_shared_facts::Fields;
use waybill_shared_facts::review::{self, CONFIRMED_DESCRIPTION, CONFIRMED_SKU};

use crate::NewFact;
use crate::encoding::{digest, key};

/// An item whose commodity code needs review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Product {
    /// Its place in `items`.
    pub item: usize,
    pub sku: Option<Text>,
    pub description: Option<Text>,
    /// It has a code, if a doubtful one, and could be declared under that.
    pub is_coded: bool,
    /// That code, where the hold was opened with it.
    pub hs_code: Option<Text>,
}

impl Product {
    pub fn of(place: usize, item: &Item) -> Self {
        Self {
            item: place,
            sku: item.sku.clone(),
            description: item.description.clone(),
            is_coded: false,
            hs_code: None,
        }
    }

    /// Some of a consignment's items, each by its place, whether it has a code, and the code.
    pub(crate) fn among(
        consignment: &RawValue,
        items: impl Iterator<Item = (usize, bool, Option<Text>)>,
    ) -> Vec<Self> {
        let decoded = LazyCell::new(|| json::decode(consignment.get().as_bytes()).ok());
        let product = |(place, is_coded, hs_code)| {
            let item = decoded
                .as_ref()
                .and_then(|input| input.consignment.items.get(place));
            Self {
                is_coded,
                hs_code,
                ..Self::of(place, item.unwrap_or(&Item::default()))
            }
        };
        items.map(product).collect()
    }

    /// The type of fact that confirms it, that type's field, and the field's value.
    /// Only the SKU where there is one: two SKUs can share a description and differ in their code.
    fn name(&self) -> Option<(&'static str, &'static str, Text)> {
        match (&self.sku, &self.description) {
            (Some(sku), _) => Some((CONFIRMED_SKU, "sku", sku.clone())),
            (None, Some(text)) => Some((CONFIRMED_DESCRIPTION, "description", review::plain(text))),
            (None, None) => None,
        }
    }

    /// The same for the same goods of one account. `None` for an item that nothing names.
    pub fn key(&self, account: &str) -> Option<Text> {
        let (kind, _, goods) = self.name()?;
        Some(digest(&key(&[account, kind, &goods])))
    }

    /// It is a fact about the shipper's goods, so it outlives the consignment and its erasure.
    pub(crate) fn confirmation(&self, account: &str, code: &str) -> Option<NewFact> {
        let (kind, field, goods) = self.name()?;
        let fields = [("account", account), (field, &goods), ("hs_code", code)];
        Some(NewFact::new(kind, Fields::from_iter(fields)))
    }
}
